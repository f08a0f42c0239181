//! Pictures and animations, decoded and compared with the rows that `ca` prints.

use std::fs::File;
use std::io::BufReader;

use crate::ca::{Ca, GLIDER};

type Colour = [u8; 3];
/// Rows of pixels.
type Picture = Vec<Vec<Colour>>;

pub fn png(ca: &Ca, name: &str) -> Picture {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(ca.path(name)).unwrap()));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let line = reader.next_frame(&mut bytes).unwrap().line_size;
    bytes.chunks(line).map(|row| row.as_chunks().0.to_vec()).collect()
}

fn gif(ca: &Ca, name: &str) -> Vec<Picture> {
    let mut decoder = gif::DecodeOptions::new().read_info(File::open(ca.path(name)).unwrap()).unwrap();
    let palette: Vec<Colour> = decoder.global_palette().unwrap().as_chunks().0.to_vec();
    let mut picture = vec![vec![[1, 2, 3]; decoder.width().into()]; decoder.height().into()];
    let mut frames = Vec::new();
    while let Some(patch) = decoder.read_next_frame().unwrap() {
        for (row, entries) in
            picture[patch.top.into()..].iter_mut().zip(patch.buffer.chunks(patch.width.into()))
        {
            row[patch.left.into()..]
                .iter_mut()
                .zip(entries)
                .for_each(|(pixel, &entry)| *pixel = palette[usize::from(entry)]);
        }
        frames.push(picture.clone());
    }
    frames
}

/// Rows as they should look under [`coloured_life`].
fn painted(rows: &str, scale: usize) -> Picture {
    let pixels = |cell| vec![if cell == '#' { [255, 128, 0] } else { [0, 0, 64] }; scale];
    rows.lines().flat_map(|row| vec![row.chars().flat_map(pixels).collect(); scale]).collect()
}

fn coloured_life() -> Ca {
    let ca = Ca::new().file("glider", GLIDER);
    let life = ca.run("show life").succeeds();
    ca.file(
        "a.rules",
        life.replace("blank", "blank \"#000040\"").replace("\"#\" alive", "\"#\" alive \"#ff8000\""),
    )
}

#[test]
fn a_picture_has_the_colours_of_the_legend_at_the_scale_asked_for() {
    let ca = coloured_life();
    ca.run("run a.rules glider --steps 4 -o a.png").prints("");
    assert_eq!(png(&ca, "a.png"), painted(GLIDER, 16));
    ca.run("run a.rules glider --steps 0 --window -1,1,3,2 --scale 2 -o b.PNG").prints("");
    assert_eq!(png(&ca, "b.PNG"), painted("...\n.##", 2));
}

#[test]
fn every_frame_of_an_animation_has_the_size_of_all_that_is_ever_occupied() {
    let ca = coloured_life();
    ca.run("run a.rules glider --steps 8 --every 3 --scale 2 -o a.gif").prints("");
    let rows = |steps| ca.run(&format!("run life glider --steps {steps} --window 0,0,5,5")).succeeds();
    assert_eq!(gif(&ca, "a.gif"), [0, 3, 6, 8].map(|steps| painted(&rows(steps), 2)));
}

#[test]
fn a_world_that_is_still_or_empty_is_painted_too() {
    let ca = coloured_life().stdin("#");
    ca.run("run a.rules - --steps 2 --scale 1 -o a.gif").prints("");
    assert_eq!(gif(&ca, "a.gif"), ["#", ".", "."].map(|rows| painted(rows, 1)));
    ca.run("run a.rules - --steps 2 --scale 1 -o a.png").prints("");
    assert_eq!(png(&ca, "a.png"), painted(".", 1));
}

#[test]
fn characters_without_a_colour_each_get_their_own() {
    let rules = r##"grid box
layer kind: 0..36
legend { "." blank, "a".."z" kind = 1..26, "0".."9" kind = 27..36 }"##;
    let ca = Ca::new().file("a.rules", rules).stdin(".abcdefghijklmnopqrstuvwxyz0123456789");
    ca.run("run a.rules - --steps 0 --scale 1 -o a.png").prints("");
    assert_eq!(png(&ca, "a.png")[0].iter().collect::<std::collections::HashSet<_>>().len(), 37);
}

#[test]
fn slices_lie_side_by_side() {
    let ca = coloured_life();
    ca.write("a.rules", ca.read("a.rules").replace("grid plane", "grid plane in 3d"));
    ca.run("run a.rules glider --steps 1 --scale 1 -o a.png").prints("");
    let text = ca.run("run a.rules glider --steps 1").succeeds();
    let slices: Vec<_> =
        text.split("\n\n").map(|slice| painted(slice.split_once('\n').unwrap().1, 1)).collect();
    let (picture, width) = (png(&ca, "a.png"), slices[0][0].len());
    assert_eq!((slices.len(), picture[0].len()), (3, 3 * width + 2));
    for (z, slice) in slices.iter().enumerate() {
        assert!(picture.iter().map(|row| &row[z * (width + 1)..][..width]).eq(slice));
    }
}

#[test]
fn a_picture_that_is_too_large_is_refused_before_the_run() {
    let ca = coloured_life();
    let refusals = [
        ("--steps 9 --window 0,0,2000000000,2000000000 --scale 4000000000 -o a.png", "65535 a side"),
        ("--steps 10001 -o a.gif", "`--every 2` would fit"),
        ("--steps 9000 --window 0,0,4000,4000 -o a.gif", "the animation would have"),
    ];
    for (flags, message) in refusals {
        ca.run(&format!("run a.rules glider --max-steps 0 {flags}")).fails(1, message);
    }
}

#[test]
fn a_gradient_is_smooth_over_any_range() {
    let painted = |layer: &str, value: &str| {
        let text =
            format!("grid box(256, 1); layer v: {layer}; v = {value}; draw {{ v \"black\" \"white\" }}");
        let ca = Ca::new().file("a.rules", text);
        let rows = ca.run("run a.rules --steps 0").succeeds();
        ca.run("run a.rules --steps 0 --scale 1 -o a.png").succeeds();
        (rows, png(&ca, "a.png").remove(0).iter().map(|colour| i32::from(colour[0])).collect::<Vec<_>>())
    };
    for (layer, value) in
        [("0..255", "x"), ("int", "x"), ("int", "1000 * x - 7000"), ("-510..510", "4 * x - 510")]
    {
        let greys = painted(layer, value).1;
        assert!(greys.iter().zip(0..).all(|(grey, x)| (grey - x).abs() <= 2), "{layer}: {greys:?}");
    }
    assert_eq!(painted("0..255", "x").0, format!("0123456789{}\n", "+".repeat(246)));
    // Digits keep their ten colours.
    let digits = painted("0..9", "x % 10");
    assert_eq!((digits.1[9], painted("int", "x % 10")), (255, digits));
}

#[test]
fn hexagons_touch_exactly_their_hex_neighbours() {
    let rules = "layer n: 0..2\nlegend { \".\" blank \"black\", \"o\" n = 1 \"#ff0000\", \"x\" n = 2 \"#0000ff\" }\n\
                 rule stay { n = n }\n";
    let (red, blue) = ([255, 0, 0], [0, 0, 255]);
    for (at, is_neighbour) in
        [(0, true), (1, true), (2, false), (4, true), (6, true), (8, false), (9, true), (10, true)]
    {
        let mut grid = "...\n.o.\n...".to_owned();
        grid.replace_range(at..=at, "x");
        let ca = Ca::new().file("a.rules", rules).file("a.txt", grid);
        for file in ["a.png", "a.gif"] {
            ca.run(&format!("run a.rules a.txt --steps 0 --hexagons --scale 20 -o {file}")).prints("");
        }
        let picture = png(&ca, "a.png");
        assert_eq!((picture[0].len(), picture.len()), (80, 58));
        assert!(gif(&ca, "a.gif") == [picture.clone()]);
        // A regular hexagon 20 across has an area of 346.
        assert!(picture.iter().flatten().filter(|&&pixel| pixel == red).count().abs_diff(346) < 10);
        let mut pairs = picture.iter().flat_map(|row| row.windows(2));
        assert_eq!(pairs.any(|pair| pair.contains(&red) && pair.contains(&blue)), is_neighbour, "{at}");
    }
    Ca::new().run("run life --steps 0 --hexagons").fails(2, "`--hexagons` needs");
}

#[test]
fn an_animation_has_a_first_step_and_a_frame_rate() {
    let ca = coloured_life();
    ca.run("run a.rules glider --steps 9 --window 0,0,6,6 --scale 1 -o all.gif").prints("");
    ca.run("run a.rules glider --steps 9 --window 0,0,6,6 --scale 1 --from 4 --every 2 --fps 30 -o a.gif")
        .prints("");
    let all = gif(&ca, "all.gif");
    assert_eq!(gif(&ca, "a.gif"), [4, 6, 8, 9].map(|step| all[step].clone()));
    let delays = |name| {
        let decoder = gif::DecodeOptions::new().read_info(File::open(ca.path(name)).unwrap()).unwrap();
        decoder.into_iter().map(|frame| frame.unwrap().delay).collect::<Vec<_>>()
    };
    assert_eq!((delays("all.gif"), delays("a.gif")), (vec![10; 10], vec![3, 4, 3, 3]));
    ca.run("run a.rules glider --steps 3 --from 3 --trace --summary").prints("step: 3\npopulation: 5\n");
}

#[test]
fn grid_lines_go_around_every_cell() {
    let ca = coloured_life();
    ca.run("run a.rules glider --steps 0 --scale 3 --grid-lines -o a.png").prints("");
    let (lined, plain) = (png(&ca, "a.png"), painted(GLIDER, 3));
    let line = lined[0][0];
    let pixel =
        |x: usize, y: usize| if x.is_multiple_of(3) || y.is_multiple_of(3) { line } else { plain[y][x] };
    assert_eq!(lined, (0..10).map(|y| (0..10).map(|x| pixel(x, y)).collect()).collect::<Picture>());
    assert!(!plain.concat().contains(&line));
}

#[test]
fn a_space_time_diagram_has_a_row_for_each_step() {
    let rules = |grid, rule| {
        format!(
            "grid {grid}\nlayer on\nlegend {{ \".\" blank \"#000040\", \"#\" on \"#ff8000\" }}\ninput {{ \"#\" }}\nrule r {{ on = {rule} }}"
        )
    };
    for (grid, rule, flags, rows) in [
        ("plane in 1d", "on@W xor on@E", "--steps 3", "...#...\n..#.#..\n.#...#.\n#.#.#.#"),
        ("plane in 1d", "not (on@W or on@E)", "--steps 2", ".#.\n.#.\n.#."),
        ("plane in 1d", "on@W", "--steps 5 --from 2 --every 2", "#...\n..#.\n...#"),
        ("plane in 1d", "not on@W", "--steps 2", "#..\n#.#\n..#"),
        ("plane in 1d", "false", "--steps 2", "#\n.\n."),
        ("torus(3, 1)", "on@E", "--steps 2 --window 1,0,3,1", "...\n.#.\n#.."),
        ("torus(2, 2)", "on@N", "--steps 2 --window 0,1,2,1", "..\n#.\n.."),
    ] {
        let ca = Ca::new().file("a.rules", rules(grid, rule));
        ca.run(&format!("run a.rules --space-time --scale 2 -o a.png {flags}")).prints("");
        assert_eq!(png(&ca, "a.png"), painted(rows, 2), "{rule}");
    }
    Ca::new().run("run life --steps 1 --space-time -o a.png").fails(2, "`--window X,Y,W,1`");
    Ca::new().run("run rule30 --steps 100000 --space-time -o a.png").fails(1, "`--every 2` would fit");
}

#[test]
fn a_dot_among_numbers_is_painted_much_as_the_background() {
    let rules =
        "grid box(3, 1)\nlayer n: int\nn = x\ndraw { \"#\" \"red\" where n == 2, n where n == 0, \".\" }";
    let ca = Ca::new().file("a.rules", rules);
    ca.run("run a.rules -o a.png --scale 1").succeeds();
    let [blank, dot, _] = png(&ca, "a.png")[0][..] else { panic!("there are three cells") };
    assert!(blank != dot && (0..3).all(|channel| blank[channel].abs_diff(dot[channel]) < 20), "{dot:?}");
}
