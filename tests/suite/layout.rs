//! The shape of the project: which layer may import which, and what its manifest promises.

use std::fs;
use std::path::{Path, PathBuf};

use crate::ca::project;

/// Each may import only from those of a lower rank.
const LAYERS: [(&str, u8); 10] = [
    ("base", 0),
    ("grid", 1),
    ("ir", 2),
    ("lang", 3),
    ("engine", 3),
    ("run", 4),
    ("formats", 5),
    ("api", 6),
    ("tools", 7),
    ("cli", 8),
];

fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The names at the crate's root that a module `depth` levels down mentions, outside its comments and tests.
fn imports(text: &str, depth: usize) -> Vec<String> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let name = |path: &str| path.trim().chars().take_while(|&c| c.is_alphanumeric() || c == '*').collect();
    let root = "super::".repeat(depth);
    let paths = code.split("crate::").skip(1).chain(code.split(&root).skip(1));
    let names = paths.flat_map(|path| {
        let Some(group) = path.strip_prefix('{') else { return vec![name(path)] };
        let mut open = 1;
        let items = group.split(';').next().unwrap().split(|c| {
            open += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && open == 1
        });
        items.map(name).collect()
    });
    names.filter(|name: &String| !name.is_empty()).collect()
}

/// A name that is no layer's is one that `lib.rs` exports, which hides where it comes from.
fn may_import(layer: &str, name: &str) -> bool {
    let rank = |name| LAYERS.iter().find(|layer| layer.0 == name).map_or(u8::MAX, |layer| layer.1);
    name == layer || rank(name) < rank(layer)
}

fn offences(layer: &str, path: &Path, depth: usize) -> Vec<String> {
    let stem = path.file_stem().unwrap();
    if stem == "tests" || stem == "differential" {
        return Vec::new();
    } else if path.is_dir() {
        return entries(path).iter().flat_map(|entry| offences(layer, entry, depth + 1)).collect();
    } else if path.extension().is_none_or(|ending| ending != "rs") {
        return Vec::new();
    }
    let names = imports(&fs::read_to_string(path).unwrap(), depth - usize::from(stem == "mod"));
    let wrong = names.iter().filter(|name| !may_import(layer, name));
    wrong.map(|name| format!("{} imports `{name}`", path.display())).collect()
}

#[test]
fn each_layer_imports_only_from_those_below_it() {
    let all = LAYERS.map(|(layer, _)| offences(layer, Path::new(&project(&format!("src/{layer}"))), 1));
    assert_eq!(all.concat(), Vec::<String>::new());
}

#[test]
fn an_import_is_seen_however_it_is_written() {
    let text = "use crate::{\n base::{a, b},\n Rules,\n};\n// crate::cli\nlet a = crate::engine::f();\n\
                use super::super::run::X;\nuse super::Y;\n#[cfg(test)]\nmod tests {\nuse crate::api;";
    let names = imports(text, 2);
    assert_eq!(names, ["base", "Rules", "engine", "run"]);
    assert_eq!(names.iter().filter(|name| may_import("lang", name)).collect::<Vec<_>>(), ["base"]);
}

#[test]
fn nothing_lies_loose_in_src() {
    let is_expected = |path: &PathBuf| match path.file_name().unwrap().to_str().unwrap() {
        "lib.rs" | "main.rs" => true,
        name => name.starts_with('.') || LAYERS.iter().any(|layer| layer.0 == name),
    };
    assert_eq!(entries(project("src")).into_iter().find(|path| !is_expected(path)), None);
}

#[test]
fn every_lower_bound_is_the_version_that_is_tested() {
    let [manifest, lock] =
        ["Cargo.toml", "Cargo.lock"].map(|name| fs::read_to_string(project(name)).unwrap());
    let tables =
        manifest.split("\n[").filter(|table| table.lines().next().unwrap().ends_with("dependencies]"));
    let lines = tables.flat_map(|table| table.lines().skip(1)).filter(|line| !line.starts_with('#'));
    let bounds: Vec<_> = lines.filter_map(|line| line.split_once(" = ")).collect();
    assert!(bounds.iter().any(|&(name, _)| name == "clap"));
    for (name, requirement) in bounds {
        let version = requirement.split('"').nth(1).unwrap();
        let entry = format!("name = \"{name}\"\nversion = \"{version}");
        assert!(
            lock.contains(&format!("{entry}\"")) || lock.contains(&format!("{entry}+")),
            "{name} {version}"
        );
    }
}
