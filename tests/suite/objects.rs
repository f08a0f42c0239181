//! `ca identify` and `ca census`.

use serde_json::{Value, json};

use crate::ca::Ca;
use crate::hashlife::GUN;

/// The JSON of a command on a picture, whose rows `/` separates.
fn ask(command: &str, picture: &str) -> Value {
    let ca = Ca::new().stdin(picture.replace('/', "\n"));
    serde_json::from_str(&ca.run(&format!("{command} - --json")).succeeds()).unwrap()
}

#[test]
fn a_pattern_dies_is_still_oscillates_or_moves() {
    for (picture, kind, period, shift, transient, apgcode) in [
        ("......#./##....../.#...###", "dies", 1, [0, 0], 130, "xs0_0"),
        ("##/#.", "still", 1, [0, 0], 1, "xs4_33"),
        ("###", "oscillates", 2, [0, 0], 0, "xp2_7"),
        ("##########", "oscillates", 15, [0, 0], 2, "xp15_4r4z4r4"),
        (".#./..#/###", "moves", 4, [1, 1], 0, "xq4_153"),
        (".#..#/#..../#...#/####.", "moves", 4, [-2, 0], 0, "xq4_6frc"),
    ] {
        let expected = json!({ "kind": kind, "period": period, "shift": shift, "transient": transient, "apgcode": apgcode });
        assert_eq!(ask("identify life", picture), expected, "{picture}");
    }
}

#[test]
fn an_apgcode_has_gaps_states_and_a_largest_size() {
    let blocks = |gap: usize| vec![format!("##{}##", ".".repeat(gap)); 2].join("/");
    for (rules, picture, apgcode) in [
        ("life", blocks(2), "xs8_33w33"),
        ("life", blocks(20), "xs8_33yg33"),
        ("life", blocks(12_000), "ov_s8"),
        ("/2/3", "2#/2#".into(), "xq1_03_3"),
        ("/2/4", "32#/32#".into(), "xq1_11_66_22"),
    ] {
        assert_eq!(ask(&format!("identify {rules}"), &picture)["apgcode"], apgcode);
    }
}

#[test]
fn an_object_is_turned_only_as_its_rule_allows() {
    let rules = "grid plane\nlayer a\nlegend { \".\" blank, \"#\" a }\nrule tick { a = a@N }";
    let ca = Ca::new().file("fall.rules", rules).stdin("###");
    ca.run("identify fall.rules -").prints("the pattern moves by 0,1 every 1 step\napgcode: xq1_111\n");
}

#[test]
fn any_rule_that_can_repeat_is_identified() {
    let elves = ask("identify day23", "##");
    assert_eq!([&elves["kind"], &elves["period"]], [&json!("still"), &json!(1)]);
    let wrapped = ask("identify B3/S23:T8,8", ".#./..#/###");
    assert_eq!(
        [&wrapped["period"], &wrapped["shift"], &wrapped["apgcode"]],
        [&json!(32), &json!([0, 0]), &Value::Null]
    );
    Ca::new().run("identify forest").fails(2, "draws on chance");
}

#[test]
fn the_r_pentomino_leaves_25_objects() {
    let text = Ca::new().run("census life").succeeds();
    let (heading, objects) = text.split_once('\n').unwrap();
    assert!(heading.starts_with("25 objects, settled by step "), "{heading}");
    let expected = "8 block (xs4_33)\n6 glider (xq4_153)\n4 blinker (xp2_7)\n4 beehive (xs6_696)\n\
                    1 boat (xs5_253)\n1 ship (xs6_356)\n1 loaf (xs7_2596)\n";
    assert_eq!(objects, expected);
}

#[test]
fn neighbours_are_one_object_only_if_they_need_each_other() {
    for (picture, objects) in [
        ("##.##/##.##", json!({ "xs4_33": 2 })),
        ("###/.#.", json!({ "xp2_7": 4 })),
        ("##../#..#/..##", json!({ "xs6_39c": 1 })),
        ("##../#.../...#/..##", json!({ "xp2_318c": 1 })),
        ("#.#.#/#...#/#...#/#...#/#.#.#", json!({ "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401": 1 })),
        ("#", json!({})),
    ] {
        assert_eq!(ask("census life", picture)["objects"], objects, "{picture}");
    }
}

#[test]
fn a_glider_that_is_going_to_hit_a_far_block_has_not_escaped() {
    let world = |x: u32| format!("x = 0, y = 0\nbo$2bo$3o400${x}b2o${x}b2o!");
    assert_eq!(ask("census life", &world(380))["objects"], json!({ "xq4_153": 1, "xs4_33": 1 }));
    let hit = ask("census life", &world(402));
    assert!(hit["step"].as_u64() > Some(1600) && hit["objects"]["xq4_153"].is_null(), "{hit}");
}

#[test]
fn both_stop_at_a_limit() {
    let ca = Ca::new();
    ca.run("identify life --max-steps 50").fails(1, "has not repeated after 50 steps");
    let ran = ca.run("census life --max-steps 500 --json").fails(1, "has not settled after 500 steps");
    assert!(ran.stdout.starts_with(r#"{"error":{"kind":"limit""#));
    Ca::new().stdin(GUN).run("census life -").fails(1, "has not settled after 1000000 steps");
    ca.stdin("###").run("census B3/S23:T8,8 -").fails(2, "is not a plane");
}
