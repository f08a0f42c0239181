//! A save continues exactly, and anything else that claims to be one is refused.

use serde_json::{Value, json};

use crate::ca::{Ca, GLIDER};

const RULES: &str = "tests/saves/everything.rules";
/// What wrote `format-1.json`.
const FIRST_SEVEN: &str = "--seed 5 --set warmth=2 --steps 7";

fn ca() -> Ca {
    Ca::new().copy(RULES).copy("tests/saves/format-1.json")
}

#[test]
fn seven_steps_and_then_thirteen_equal_twenty_on_either_engine() {
    let ca = ca();
    ca.run(&format!("run {RULES} {FIRST_SEVEN} -o 7.json --engine reference")).prints("");
    ca.run(&format!("run {RULES} --seed 5 --set warmth=2 --steps 20 -o 20.json")).prints("");
    for save in ["7.json", "tests/saves/format-1.json"] {
        ca.run(&format!("run {RULES} {save} --steps 13 -o 7+13.json")).prints("");
        assert_eq!(ca.read("7+13.json"), ca.read("20.json"));
    }
    for other in ["--seed 0", "--set warmth=1"] {
        ca.run(&format!("run {RULES} 7.json --steps 13 {other} -o other.json")).prints("");
        let layers = |name| serde_json::from_str::<Value>(&ca.read(name)).unwrap()["layers"].take();
        assert_ne!(layers("other.json"), layers("20.json"));
    }
}

#[test]
fn a_save_goes_on_with_the_rule_that_was_chosen() {
    let ca =
        Ca::new().file("a.rules", "grid box(1, 1)\nlayer n: 0..9\nrule one { n += 1 }\nrule two { n += 2 }");
    ca.run("run a.rules --rule two --steps 1 -o save.json").prints("");
    ca.run("run a.rules save.json --steps 2").prints("6\n");
    ca.run("run a.rules save.json --steps 2 --rule one").prints("4\n");
    assert!(ca.run("explain a.rules save.json --cell 0,0").succeeds().starts_with("Step 2 of `two`"));
}

#[test]
fn a_library_user_saves_and_continues() {
    let rules = cellrule::Rules::shipped("day23").unwrap();
    let mut world = rules.read_world(&b"###\r\n###\r\n"[..], &Default::default()).unwrap();
    world.step(1).unwrap();
    let mut twin = rules.world(&world.save().unwrap()).unwrap();
    world.step(2).and_then(|()| twin.step(2)).unwrap();
    assert_eq!((twin.steps(), twin.to_string()), (3, world.to_string()));
}

#[test]
fn a_save_is_known_by_its_content_and_keeps_cells_in_place() {
    let ca = ca().file("glider", GLIDER);
    ca.run("run life glider --steps 400 -o save.json").prints("");
    let save = ca.read("save.json");
    assert!(save.len() < 700, "{save}");
    ca.stdin(format!("\u{feff}{}", save.replace('\n', "\r\n")))
        .run("run life - --steps 0 --window 100,100,3,3")
        .prints(GLIDER);
}

#[test]
fn a_save_that_is_cut_anywhere_is_refused() {
    let ca = ca();
    let save = ca.read("tests/saves/format-1.json");
    for length in (1..save.trim_end().len()).step_by(37) {
        ca.write("cut", &save[..length]);
        ca.run(&format!("run {RULES} cut")).fails(2, if length < 30 { "error" } else { "cut short" });
    }
}

#[test]
fn a_save_that_is_damaged_or_from_other_rules_is_refused() {
    let ca = ca();
    let save: Value = serde_json::from_str(&ca.read("tests/saves/format-1.json")).unwrap();
    let heat = &save["layers"]["heat"];
    let edits = [
        ("/version", json!(3)),
        ("/step", json!(u64::MAX)),
        ("/seed", json!("\u{1b}[31m")),
        ("/grid/size", json!([12, 1u64 << 62])),
        ("/grid/size", json!([12])),
        ("/grid/shape", json!("wall wall")),
        ("/params/warmth", json!("hot")),
        ("/variables/look/value", json!(4)),
        ("/variables", json!({})),
        ("/layers", json!({ "wind": heat })),
        ("/layers/soil/type", json!("{ clay, sand, loam }")),
        (
            "/layers/ant",
            json!({ "type": "bool", "background": 0, "squares": heat["squares"], "tiles": heat["tiles"] }),
        ),
        ("/layers/ant/background", json!(1)),
        ("/layers/ant/tiles", json!("AAAA")),
        ("/layers/ant/squares", json!(1u64 << 40)),
    ];
    let transcript = edits.map(|(pointer, value)| {
        let mut save = save.clone();
        *save.pointer_mut(pointer).unwrap() = value;
        ca.write("save.json", format!("{save:#}"));
        format!("{pointer}\n{}", ca.run(&format!("run {RULES} save.json --max-memory 64M")))
    });
    insta::assert_snapshot!(transcript.join("\n"));
    ca.run("run tests/saves/format-1.json").fails(2, "needs the rules that wrote it");
}

#[test]
fn cells_beyond_the_saved_grid_are_refused() {
    let ca =
        ca().file("a.rules", "grid box\nlayer on\nlegend { \".\" blank, \"#\" on }").file("glider", GLIDER);
    ca.run("run a.rules glider --steps 0 -o save.json").prints("");
    let mut save: Value = serde_json::from_str(&ca.read("save.json")).unwrap();
    save["grid"]["size"] = json!([3, 2]);
    ca.file("save.json", save.to_string()).run("run a.rules save.json").fails(2, "not all on its grid");
}

/// What a tool does that holds numbers as doubles, and sorts keys.
fn through_doubles(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64().unwrap() as i128),
        Value::Object(members) => {
            let mut members: Vec<_> =
                members.iter().map(|(key, it)| (key.clone(), through_doubles(it))).collect();
            members.sort_by(|a, b| a.0.cmp(&b.0));
            Value::Object(members.into_iter().collect())
        }
        other => other.clone(),
    }
}

#[test]
fn wide_integers_survive_a_tool_that_rounds_numbers() {
    const WIDE: &str = "9007199254740993";
    let rules =
        |var, fill| format!("grid plane\nlayer n: 0..{WIDE}\nvar v = -{var}\nn = {fill}\nrule r {{ n = n }}");
    let cases = [
        ("1", "0", "0", "1"),
        (WIDE, "0", "0", "1"),
        ("1", WIDE, "0", "1"),
        ("1", "0", WIDE, "1"),
        ("1", "0", "0", WIDE),
    ];
    for (index, (var, fill, seed, steps)) in cases.into_iter().enumerate() {
        let ca = Ca::new().file("a.rules", rules(var, fill));
        ca.run(&format!("run a.rules --seed {seed} --steps {steps} -o a.json")).prints("");
        let save: Value = serde_json::from_str(&ca.read("a.json")).unwrap();
        assert_eq!(save["version"], if index == 0 { 1 } else { 2 });
        ca.write("b.json", through_doubles(&save).to_string());
        ca.run("run a.rules b.json --steps 0 -o b.json").prints("");
        assert_eq!(ca.read("a.json"), ca.read("b.json"));
    }
}

#[test]
fn format_1_with_a_wide_seed_opens() {
    let ca = ca();
    let save = ca.read("tests/saves/format-1.json").replace("\"seed\": 5", "\"seed\": 18446744073709551615");
    ca.write("a.json", save);
    ca.run(&format!("run {RULES} a.json --steps 0 -o a.json")).prints("");
    assert!(ca.read("a.json").contains("\"seed\": \"18446744073709551615\""));
}

#[test]
fn no_flipped_bit_changes_a_saved_world_unnoticed() {
    let text = "grid box\nlayer on\nparam by = 2\nvar v = 3\nrule r { v += by }";
    let rules = cellrule::Rules::parse(text).unwrap();
    let mut world = rules.world(GLIDER).unwrap();
    world.step(6).unwrap();
    let save = world.save().unwrap();
    for (at, bit) in (0..save.len()).flat_map(|at| (0..7).map(move |bit| (at, bit))) {
        let mut bytes = save.clone().into_bytes();
        bytes[at] ^= 1 << bit;
        if let Ok(world) = rules.read_world(&bytes[..], &Default::default()) {
            assert_eq!(world.save().unwrap(), save, "bit {bit} of byte {at}");
        }
    }
    let edited = save.replace("\"step\": 6", "\"step\": 7");
    assert!(rules.world(&edited).unwrap_err().to_string().contains("remove its `checksum`"));
    let mut edited: Value = serde_json::from_str(&edited).unwrap();
    edited.as_object_mut().unwrap().remove("checksum");
    assert_eq!(rules.world(&edited.to_string()).unwrap().steps(), 7);
}
