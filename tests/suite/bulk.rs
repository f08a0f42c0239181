//! The library's arrays in and out, and cancellation.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cellrule::{Array, Engine, ErrorKind, Options, Rules, Value, Window, World};

const HEIGHTS: &str = "grid torus
layer h: -500..70000
layer wet
layer kind: { rock, sand, clay }
legend { \".\" blank, \"~\" wet }
let high = h > 100
rule slide { h = h@W }
report total = sum(h)";

fn flat(x: i64, y: i64, width: usize, height: usize) -> Window {
    Window::flat(x, y, width, height).unwrap()
}

fn array(width: usize, values: &[i64]) -> Array {
    Array::new(flat(0, 0, width, values.len() / width), values).unwrap()
}

fn all(world: &World, layer: &str) -> Vec<i64> {
    world.read(layer, world.bounds().unwrap()).unwrap()
}

fn engines() -> [Options; 2] {
    [Options::default(), Options::default().engine(Engine::Reference)]
}

/// Asks from its `calls`th call on.
fn after(calls: u64) -> impl Fn() -> bool + Send + Sync {
    let made = Arc::new(AtomicU64::new(0));
    move || made.fetch_add(1, Ordering::Relaxed) >= calls
}

#[test]
fn an_array_sizes_the_grid_before_the_set_up_and_comes_back_stepped() {
    for (options, width) in
        engines().iter().flat_map(|options| [1, 63, 65, 130].map(|width| (options, width)))
    {
        let mut values: Vec<i64> = (0..66 * width as i64).map(|n| n * 7919 % 70500 - 500).collect();
        let mut world = Rules::parse(HEIGHTS).unwrap().world_from(array(width, &values), options).unwrap();
        assert!(all(&world, "high").into_iter().eq(values.iter().map(|&h| i64::from(h > 100))));
        world.step(1).unwrap();
        values.chunks_mut(width).for_each(|row| row.rotate_right(1));
        assert_eq!(all(&world, "h"), values);
        assert_eq!(world.run().unwrap()[0].1, Value::Int(values.iter().sum()));
    }
}

#[test]
fn a_write_changes_its_window_alone_and_beyond_the_grid_is_blank() {
    for options in engines() {
        let rules = Rules::parse("layer a: 3..9").unwrap();
        let mut world = rules.world_from(array(3, &[4, 5, 6, 7, 8, 9]), &options).unwrap();
        world.write("a", &Array::new(flat(1, 1, 2, 1), &[3.0f32, 4.0]).unwrap()).unwrap();
        assert_eq!(world.read::<u8>("a", flat(-1, 0, 5, 2)).unwrap(), [3, 4, 5, 6, 3, 3, 7, 3, 4, 3]);
    }
}

#[test]
fn a_plane_is_read_and_written_anywhere_also_as_a_tree() {
    let options = Options::default().engine(Engine::HashLife);
    let glider = [0, 1, 0, 0, 0, 1, 1, 1, 1];
    let mut world = Rules::shipped("life").unwrap().world_from(array(3, &glider), &options).unwrap();
    let mut far = world.clone();
    far.step(4 << 40).unwrap();
    assert_eq!((far.bounds().unwrap(), all(&far, "alive")), (flat(1 << 40, 1 << 40, 3, 3), glider.into()));
    world.step(400).unwrap();
    world.write("alive", &Array::new(flat(-70, -9, 2, 2), &[true; 4]).unwrap()).unwrap();
    world.step(4).unwrap();
    assert_eq!((world.bounds().unwrap(), world.population().unwrap()), (flat(-70, -9, 174, 113), Some(9)));
}

#[test]
fn a_background_that_is_not_blank_is_read_and_written_through() {
    let rules = Rules::parse("grid plane\nlayer a\nrule flash { a = not a }").unwrap();
    let mut world = rules.world_from(array(2, &[1, 0]), &Options::default()).unwrap();
    world.step(1).unwrap();
    world.write("a", &Array::new(flat(62, 0, 3, 1), &[0, 1, 0]).unwrap()).unwrap();
    let expected: Vec<bool> = (-70..200).map(|x| ![0, 62, 64].contains(&x)).collect();
    assert_eq!(world.read::<bool>("a", flat(-70, 0, 270, 1)).unwrap(), expected);
}

#[test]
fn arrays_of_one_and_three_dimensions_size_their_grids_and_survive_a_save() {
    let line = Rules::parse("grid torus in 1d\nlayer a: 0..9").unwrap();
    for width in [1, 3] {
        let world = line.world_from(array(width, &[1, 2, 3]), &Options::default()).unwrap();
        assert_eq!((world.bounds().unwrap().size(), all(&world, "a")), (vec![3], vec![1, 2, 3]));
    }
    let (rules, values) = (Rules::parse("grid box in 3d\nlayer a: 0..99").unwrap(), Vec::from_iter(0..24));
    let cube = Array::new(Window::new(&[], &[4, 3, 2]).unwrap(), &values).unwrap();
    let world = rules.world(&rules.world_from(cube, &Options::default()).unwrap().save().unwrap()).unwrap();
    assert_eq!((world.bounds().unwrap().size(), all(&world, "a")), (vec![4, 3, 2], values));
}

#[test]
fn a_layer_joins_an_input_and_displaces_an_input_block_of_another_size() {
    let rules = Rules::parse(&format!("input {{ \"~.\" }}\n{HEIGHTS}")).unwrap();
    let wet = |text, values: &[i64]| {
        let world =
            rules.world_with(text, &Options::default().layer("h", array(values.len(), values))).unwrap();
        assert_eq!(all(&world, "h"), values);
        all(&world, "wet")
    };
    assert_eq!(wet(Some(".~~"), &[5, 6, 7]), [0, 1, 1]);
    assert_eq!(wet(None, &[5, 6]), [1, 0]);
    assert_eq!(wet(None, &[5, 6, 7]), [0, 0, 0]);
}

#[test]
fn what_does_not_fit_is_refused_with_its_cell_and_changes_nothing() {
    let rules = Rules::parse(HEIGHTS).unwrap();
    let mut world =
        rules.world_from(array(2, &[1, 2, 3, 4]), &Options::default().max_memory(1 << 20)).unwrap();
    let start = |array| rules.world_with(Some("..\n.."), &Options::default().layer("h", array)).unwrap_err();
    let cases = [
        (
            world.write("h", &array(2, &[0, 0, -501, 0])).unwrap_err(),
            "-501 at cell 0,1, and `h` holds -500..70000",
        ),
        (world.write("wet", &array(2, &[0, 2])).unwrap_err(), "2 at cell 1,0, and `wet` holds 0 or 1"),
        (world.write("kind", &array(1, &[3])).unwrap_err(), "holds 0 for `rock` to 2 for `clay`"),
        (world.write("h", &array(3, &[0; 3])).unwrap_err(), "cell 2,0, which is not on the grid"),
        (world.write("high", &array(1, &[0])).unwrap_err(), "`high` is a `let`"),
        (world.write("wat", &array(1, &[0])).unwrap_err(), "did you mean `wet`?"),
        (world.read::<i16>("h", flat(0, 0, 1, 1)).unwrap_err(), "does not fit in `i16`"),
        (world.read::<i64>("h", flat(0, 0, 1 << 40, 1 << 40)).unwrap_err(), "of memory"),
        (start(array(2, &[0; 2])), "is 2 by 1 cells and the grid is 2 by 2, so cell 0,1 has no value"),
        (start(array(2, &[0; 6])), "so cell 0,2 is not on the grid"),
        (Array::new(flat(0, 0, 2, 1), &[0.0, 0.5]).unwrap_err(), "0.5 at cell 1,0"),
        (Array::new(flat(0, 0, 1, 1), &[f64::NAN]).unwrap_err(), "NaN at cell 0,0"),
        (Array::new(flat(0, 0, 1, 1), &[1u64 << 63]).unwrap_err(), "9223372036854775808 at cell 0,0"),
        (Array::new(flat(0, 0, 2, 2), &[0; 3]).unwrap_err(), "2 by 2 cells cannot take 3 values"),
        (Window::flat(i64::MAX, 0, 1, 1).unwrap_err(), "past coordinate"),
    ];
    cases.iter().for_each(|(error, message)| assert!(error.to_string().contains(message), "{error}"));
    assert_eq!(all(&world, "h"), [1, 2, 3, 4]);
    assert_eq!(
        rules.layers().iter().map(|layer| layer.dtype()).collect::<Vec<_>>(),
        ["int32", "bool", "int8"]
    );
}

#[test]
fn a_cancelled_world_keeps_its_whole_steps_and_goes_on_from_them() {
    for (name, options) in
        ["forest", "ant"].into_iter().flat_map(|name| engines().map(|options| (name, options)))
    {
        let mut plain = Rules::shipped(name).unwrap().world_with(None, &options).unwrap();
        let mut world = plain.clone();
        world.cancel_when(after(5));
        assert_eq!(world.step(1 << 50).unwrap_err().kind(), ErrorKind::Cancelled);
        assert!(world.steps() > 0);
        world.cancel_when(|| false);
        world.step(1).unwrap();
        plain.step(world.steps()).unwrap();
        assert_eq!(world.save().unwrap(), plain.save().unwrap());
    }
}

#[test]
fn a_cancelled_run_or_endless_step_goes_back_to_where_it_began() {
    let text = "grid box(2, 1)\nlayer a\nvar n = 0\nrule tick { a = not a\nwhile step > 2 { n = n + 1 } }\nrun tick 9 times";
    for options in engines() {
        let mut world =
            Rules::parse(text).unwrap().world_with(None, &options.cancel_when(after(50))).unwrap();
        world.step(1).unwrap();
        let before = world.save().unwrap();
        assert_eq!(world.step(9).unwrap_err().kind(), ErrorKind::Cancelled);
        assert_eq!(world.save().unwrap(), before);
        world.cancel_when(after(1));
        assert_eq!(world.run().unwrap_err().kind(), ErrorKind::Cancelled);
        assert_eq!(world.save().unwrap(), before);
    }
}
