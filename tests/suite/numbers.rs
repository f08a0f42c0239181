//! `--layer`, `--export`, and pictures as inputs. The Python package's tests compare the files with NumPy's own.

use std::io::Read;

use crate::ca::{Ca, GLIDER};

const RULES: &str = "layer h: -300..300
layer wet
legend { \".\" blank \"#ffffff\", \"~\" wet \"#0000ff\" }
let total = sum(h)
rule rise { h = h + 1 }
run rise 2 times
report start = total";
const CLEAN: &str = "1,-2,300\n40,0,6\n";

fn ca() -> Ca {
    Ca::new().file("a.rules", RULES).file("h.csv", "1,-2,30\n40,0,6\n")
}

fn echo(file: impl AsRef<[u8]>) -> crate::ca::Ran {
    ca().file("in", file).run("run a.rules --layer h=in --steps 0 --export h=-")
}

fn npy(descr: &str, is_fortran: bool, shape: &str, values: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes(), values].concat()
}

fn png(width: u32, height: u32, colour: png::ColorType, pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(colour);
    let mut writer = encoder.write_header().unwrap();
    if pixels.is_empty() {
        writer.write_chunk(png::chunk::IDAT, &[])
    } else {
        writer.write_image_data(pixels)
    }
    .unwrap();
    drop(writer);
    bytes
}

#[test]
fn a_layer_is_loaded_before_the_set_up_and_exported_after_the_run() {
    let ca = ca().file("wet.txt", "~..\n..~");
    ca.run("run a.rules wet.txt --layer h=h.csv --export h=out.csv --export wet=wet.csv")
        .prints("start: 75\n");
    assert_eq!([ca.read("out.csv"), ca.read("wet.csv")], ["3,0,32\n42,2,8\n", "1,0,0\n0,0,1\n"]);
    ca.run("run a.rules --layer h=h.csv --steps 1 --export h=out.npy").prints("");
    let values: Vec<u8> = [2i16, -1, 31, 41, 1, 7].iter().flat_map(|value| value.to_le_bytes()).collect();
    assert_eq!(std::fs::read(ca.path("out.npy")).unwrap(), npy("<i2", false, "(2, 3)", &values));
    ca.run("run a.rules out.npy --steps 0 --window 1,1,3,1 --export h=-").prints("1,7,0\n");
}

#[test]
fn an_archive_has_every_layer() {
    let ca = ca();
    ca.run("run a.rules --layer h=h.csv --export all.npz --export h=h.npy --export wet=wet.npy").succeeds();
    let archive = rawzip::ZipArchive::from_slice(std::fs::read(ca.path("all.npz")).unwrap()).unwrap();
    let mut entries = archive.entries();
    for name in ["h.npy", "wet.npy"] {
        let (entry, mut bytes) = (entries.next_entry().unwrap().unwrap(), Vec::new());
        let packed = archive.get_entry(entry.wayfinder()).unwrap();
        flate2::read::DeflateDecoder::new(packed.data()).read_to_end(&mut bytes).unwrap();
        assert_eq!(
            (entry.file_path().as_ref(), bytes),
            (name.as_bytes(), std::fs::read(ca.path(name)).unwrap())
        );
    }
    assert!(entries.next_entry().unwrap().is_none());
}

#[test]
fn a_plane_exports_its_array_and_whatever_has_left_it() {
    let ca = Ca::new().file("a.csv", "1,1,1,0\n0,0,0,0\n");
    ca.run("run life --layer alive=a.csv --steps 2 --export alive=-").prints("1,1,1,0\n0,0,0,0\n");
    let ran =
        ca.run("run life --layer alive=a.csv --steps 1 --export alive=-").fails(0, "starts at cell 0,-1");
    assert_eq!(ran.stdout, "0,1,0,0\n".repeat(3));
}

#[test]
fn a_csv_is_read_as_people_save_it() {
    let texts = [
        "\u{feff}1,-2,300\r\n40,0,6",
        "sep=;\n1,0;-2,0;300,00\n40;0;6\n",
        "\"1\",\"-2\",\"300\"\n\n\"40\", \"0\", 6.0\n",
        "# heights\n1.000e+00 -2.0e+00  3e2\n 40 0 6 \n",
        ",,\nTRUE,−2,+300\n40,false,6\n,,\n",
        "1\t-2\t300\n40\t0\t6\n",
    ];
    texts.iter().for_each(|text| echo(text).prints(CLEAN));
    echo(format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .prints(CLEAN);
    assert_eq!(echo("0,1,2,3\n9,9,9,9").fails(0, "may be a header").stdout, "0,1,2,3\n9,9,9,9\n");
    assert_eq!(echo(",1,-2,300,\n,40,0,6,").fails(0, "an empty column beside").stdout, CLEAN);
    echo("0,1,2,3\n4,5,6,7").prints("0,1,2,3\n4,5,6,7\n");
}

#[test]
fn a_wrong_csv_names_the_cell() {
    for (text, message) in [
        ("1,2\n3,4.5", "cell 1,1 is `4.5`, which is not a whole number\n --> in:2:3"),
        ("1,2\nnan,4", "cell 0,1 is `nan`, which is not a number"),
        ("1,2\n3,301", "in has 301 at cell 1,1, and `h` holds -300..300"),
        ("a,b\n1,2", "cell 0,0 is `a`, which is not a number"),
        (",0,1\n0,5,5", "cell 0,0 is empty"),
        ("1,,3", "cell 1,0 is empty"),
        ("1,2\n,4", "cell 0,1 is empty"),
        ("1,2\n,\n3,4", "row 1 is empty"),
        ("1\n\"\"\n3", "row 1 is empty"),
        ("1,2\n3", "so cell 1,1 has no value"),
        ("1,2\n3,4,5", "so cell 2,1 is one too many"),
        ("1;1.000", "may have thousands or a fraction"),
        ("1,\"1,000\"", "may have thousands or a fraction"),
        ("1,9007199254740993.0", "too large"),
        ("\n", "in has no numbers"),
        ("PK\x03\x04\0\0", "a layer is read from a `.csv` file"),
    ] {
        echo(text).fails(2, message);
    }
}

#[test]
fn an_array_is_read_in_any_type_and_order() {
    let (rows, columns) = ([1i16, -2, 300, 40, 0, 6], [1i16, 40, -2, 0, 300, 6]);
    let halves = [0x3c00u16, 0xc000, 0x5cb0, 0x5100, 0x8000, 0x4600];
    echo(npy(">i2", false, "(2, 3)", rows.map(i16::to_be_bytes).as_flattened())).prints(CLEAN);
    echo(npy("<i8", true, "(2, 3)", columns.map(|n| i64::from(n).to_le_bytes()).as_flattened()))
        .prints(CLEAN);
    echo(npy(">f4", true, "(1, 2, 3)", columns.map(|n| f32::from(n).to_be_bytes()).as_flattened()))
        .prints(CLEAN);
    echo(npy("<f2", false, "(2, 3)", halves.map(u16::to_le_bytes).as_flattened())).prints(CLEAN);
    echo(npy("|b1", false, "(3,)", &[1, 0, 1])).prints("1,0,1\n");
    // These bytes would pass for UTF-16.
    echo(npy(">u2", false, "(900,)", &[0, 65].repeat(900))).prints(&(vec!["65"; 900].join(",") + "\n"));
}

#[test]
fn a_wrong_or_lying_array_is_refused() {
    for (file, message) in [
        (npy("<f8", false, "(1, 2)", [1.0, 0.5].map(f64::to_le_bytes).as_flattened()), "0.5 at cell 1,0"),
        (npy("<f2", false, "(1,)", &[0, 0x7c]), "inf at cell 0,0"),
        (npy("<u8", false, "(1,)", &[255; 8]), "18446744073709551615 at cell 0,0"),
        (npy("|u1", false, "(2, 1, 1)", &[0, 0]), "so cell 0,0,1 is not on the grid"),
        (
            npy("<i8", false, "(2000000000, 2000000000, 2000000000, 2000000000)", &[0]),
            "has 1 bytes of values",
        ),
        (npy("|u1", false, "(2,)", &[0; 3]), "takes 2"),
        (npy("|u1", false, "(0, 3)", &[]), "a grid's side lies between"),
        (npy("|u1", false, "()", &[0]), "1 to 4 dimensions"),
        (npy("|O", false, "(1,)", &[0]), "holds `|O`"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff{".into(), "no NumPy header"),
    ] {
        echo(file).fails(2, message);
    }
}

#[test]
fn a_mistaken_request_is_refused_before_the_run() {
    let ca = ca().file("b.txt", "..\n..").file("cube.rules", "grid box(2, 2, 2)\nlayer a");
    for (line, message) in [
        ("a.rules b.txt --layer h=h.csv", "h.csv is 3 by 2 cells and the grid is 2 by 2, so cell 2,0 is not"),
        ("a.rules --layer wat=h.csv", "did you mean `wet`?"),
        ("a.rules --layer h=h.csv --layer h=h.csv", "`h` is given twice"),
        ("a.rules --layer h.csv", "give a layer and a file"),
        ("a.rules - --layer h=-", "only one of the files"),
        ("a.rules b.txt --export wat=o.csv", "did you mean `wet`?"),
        ("a.rules b.txt --export o.csv", "can hold one layer"),
        ("a.rules b.txt --export h=o.xlsx", "NAME=FILE.csv"),
        ("a.rules b.txt --export h=o.csv --export wet=./o.csv", "named for two outputs"),
        ("a.rules b.txt --export h=no/o.csv", "cannot write"),
        ("cube.rules --export a=o.csv", "a CSV file is flat"),
    ] {
        assert_eq!(ca.run(&format!("run {line}")).fails(2, message).stdout, "");
    }
    assert!(!ca.path("o.csv").exists());
}

#[test]
fn rows_written_to_a_csv_come_with_a_warning() {
    let ca = Ca::new().file("a.txt", GLIDER);
    ca.run("run life a.txt --steps 0 -o o.csv").fails(0, "`--export LAYER=FILE` writes a layer's numbers");
    assert_eq!(ca.read("o.csv"), GLIDER);
}

#[test]
fn a_pixel_is_a_cell_of_the_nearest_colour() {
    let pixels = [[250, 240, 255, 255], [20, 30, 200, 255], [0, 0, 255, 0], [0, 0, 0, 255]];
    let ca = ca().file("a.png", png(2, 2, png::ColorType::Rgba, pixels.as_flattened()));
    ca.run("run a.rules a.png --steps 0").prints(".~\n.~\n");
    ca.write("grey", png(3, 1, png::ColorType::Grayscale, &[255, 0, 220]));
    ca.run("run a.rules grey --steps 0").prints(".~.\n");
    for rules in ["life", "wireworld"] {
        ca.run(&format!("run {rules} --steps 9 --scale 1 -o b.png")).succeeds();
        ca.run(&format!("run {rules} b.png --steps 0 --scale 1 -o c.png")).succeeds();
        let is_same = std::fs::read(ca.path("b.png")).unwrap() == std::fs::read(ca.path("c.png")).unwrap();
        assert!(is_same, "{rules}");
    }
}

#[test]
fn a_vast_or_damaged_picture_is_refused() {
    let ca = ca().file("vast.png", png(60_000, 60_000, png::ColorType::Rgb, &[]));
    ca.run("run a.rules vast.png").fails(1, "is 60000 by 60000 pixels, and the maximum is");
    ca.write("cut.png", png(16_000, 16_000, png::ColorType::Rgb, &[]));
    ca.run("run a.rules cut.png").fails(2, "cannot read the picture cut.png");
}
