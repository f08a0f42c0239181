//! Links a release build of `ca` for a quick start, on GNU/Linux where the system allows it.
//!
//! A puzzle runs in about a millisecond, and loading shared libraries would add a third to that. Rust's own switch,
//! `crt-static`, cannot be set by a package. So this puts stand-ins for the system's libraries first on the search
//! path, each of which names the static archive. It also gathers the functions of `link/order.txt`, which most runs
//! call, so that fewer pages are mapped; a name that is out of date does no harm.
//!
//! If a trial program does not link and run that way, or if `CA_DYNAMIC` is set, nothing is changed. Only the binary
//! is affected, never a user of the library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Each library that Rust asks for, and the archives that serve in its place.
const STAND_INS: [(&str, &[&str]); 7] = [
    ("c", &["c", "gcc", "gcc_eh"]),
    ("gcc_s", &["gcc", "gcc_eh"]),
    ("m", &["m"]),
    ("dl", &["dl"]),
    ("pthread", &["pthread"]),
    ("rt", &["rt"]),
    ("util", &["util"]),
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=CA_DYNAMIC");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let is_plain =
        ["CA_DYNAMIC", "CARGO_ENCODED_RUSTFLAGS", "RUSTC_LINKER"].map(variable).iter().all(String::is_empty);
    let is_native = variable("TARGET") == variable("HOST") && variable("TARGET").ends_with("-linux-gnu");
    if is_plain && is_native && variable("PROFILE") == "release" && !variable("CARGO_FEATURE_CLI").is_empty()
    {
        for argument in static_arguments(Path::new(&variable("OUT_DIR"))).unwrap_or_default() {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}

/// The linker's arguments, once they have been shown to work.
fn static_arguments(folder: &Path) -> Option<Vec<String>> {
    for (name, archives) in STAND_INS {
        let paths: Option<Vec<String>> =
            archives.iter().map(|name| Some(format!("{:?}", archive(name)?))).collect();
        fs::write(folder.join(format!("lib{name}.a")), format!("GROUP({})", paths?.join(" "))).ok()?;
    }
    let script = folder.join("order.ld");
    fs::write(&script, ordering_script()).ok()?;
    let arguments = vec![
        format!("-L{}", folder.to_str()?),
        "-static".into(),
        "-no-pie".into(),
        format!("-T{}", script.to_str()?),
    ];

    let (source, program) = (folder.join("trial.rs"), folder.join("trial"));
    fs::write(&source, "fn main() { std::thread::spawn(|| println!(\"linked\")).join().unwrap() }").ok()?;
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc
        .arg(&source)
        .arg("-o")
        .arg(&program)
        .args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    let works =
        rustc.output().ok()?.status.success() && Command::new(program).output().ok()?.stdout == b"linked\n";
    works.then_some(arguments)
}

fn ordering_script() -> String {
    let names = include_str!("link/order.txt").lines();
    let rules: String = names.map(|name| format!("*(.text.{name} .text.unlikely.{name})\n")).collect();
    format!("SECTIONS {{ .text.common : {{\n{rules}}} }} INSERT BEFORE .text;\n")
}

fn archive(name: &str) -> Option<PathBuf> {
    let output = Command::new("cc").arg(format!("-print-file-name=lib{name}.a")).output().ok()?;
    Some(PathBuf::from(String::from_utf8(output.stdout).ok()?.trim())).filter(|path| path.is_absolute())
}
