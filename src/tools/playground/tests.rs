//! The session as a worker drives it. `web/tests` drives the page.

use serde_json::{Value, json};

use super::{Reply, Session};
use crate::api::shipped;

const COUNTER: &str = "grid box\nlayer on\nlegend { \".\" blank, \"#\" on }\nrule east { on = on@W }\n";

fn ask(session: &mut Session, request: Value, bytes: &str) -> Result<Reply, String> {
    session.ask(&request.to_string(), bytes.as_bytes(), drop)
}

fn open(session: &mut Session, project: Value, input: &str) -> Result<Value, String> {
    ask(session, json!({ "open": { "project": project } }), input).map(|reply| reply.json)
}

fn scene(session: &mut Session, step: u64, pixels: i64) -> Reply {
    let view = json!({ "cells": null, "pixels": [pixels, pixels], "slice": [0, 0] });
    ask(session, json!({ "seek": { "step": step, "patience": 1 << 30, "view": view } }), "").unwrap()
}

/// The raster's glyphs, as characters.
fn seen(session: &mut Session, step: u64, pixels: i64) -> String {
    let Reply { json, bytes } = scene(session, step, pixels);
    let characters = json["characters"].as_str().unwrap();
    bytes.chunks(4).map(|glyph| characters.chars().nth(glyph[0].into()).unwrap()).collect()
}

fn stroke(step: u64, x: i64) -> Value {
    json!({ "step": step, "character": "#", "cells": [[x, 0, 0, 0], [99, 0, 0, 0]] })
}

#[test]
fn strokes_are_met_again_at_their_steps() {
    let session = &mut Session::default();
    open(session, json!({ "rules": COUNTER }), "#.......").unwrap();
    assert_eq!(seen(session, 5, 99), ".....#..");
    open(session, json!({ "rules": COUNTER, "strokes": [stroke(3, 0)] }), "#.......").unwrap();
    let rows = [5, 2, 3, 6].map(|step| seen(session, step, 99));
    assert_eq!(rows, ["..#..#..", "..#.....", "#..#....", "...#..#."]);
    open(session, json!({ "rules": COUNTER }), "#.......").unwrap();
    assert_eq!(seen(session, 5, 99), ".....#..");
}

#[test]
fn the_set_up_sees_the_first_strokes_unless_it_would_paint_over_them() {
    let session = &mut Session::default();
    let mut start = |set_up: &str| {
        open(session, json!({ "rules": format!("{COUNTER}{set_up}"), "strokes": [stroke(0, 2)] }), "....")
            .unwrap();
        seen(session, 0, 99)
    };
    assert_eq!(start("require on[(2, 0)] else \"no\""), "..#.");
    assert_eq!(start("on = x == 0"), "#.#.");
}

#[test]
fn a_broken_project_leaves_the_last_good_world_and_a_lost_param_is_no_error() {
    let session = &mut Session::default();
    open(session, json!({ "rules": COUNTER, "params": { "gone": "1" } }), "#..").unwrap();
    assert!(open(session, json!({ "rules": "layer (" }), "#..").is_err());
    assert!(
        open(session, json!({ "rules": COUNTER, "seed": "-1" }), "#..")
            .unwrap_err()
            .contains("the seed is `-1`")
    );
    assert_eq!(seen(session, 1, 99), ".#.");
}

#[test]
fn a_failing_step_is_approached_as_far_as_it_can_be() {
    let session = &mut Session::default();
    open(session, json!({ "rules": "grid box(1, 1)\nlayer n: 0..700\nrule up { n = n + 1 }" }), "").unwrap();
    let scene = scene(session, 100_000, 99).json;
    assert_eq!(scene["step"], 700);
    assert!(scene["failure"].as_str().unwrap().contains("in step 701"));
}

#[test]
fn a_raster_is_halved_to_fit_and_loses_no_cell() {
    let session = &mut Session::default();
    open(session, json!({ "rules": COUNTER }), ".#....#.").unwrap();
    assert_eq!(seen(session, 0, 4), "#..#");
    let gun = "x = 36, y = 9\n24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o!";
    open(session, json!({ "rules": shipped::ALL[0].text }), gun).unwrap();
    let stream = seen(session, 1 << 30, 16);
    assert!((8..=32).contains(&stream.matches('#').count()), "{stream}");
}

#[test]
fn a_line_has_its_last_steps_above_it() {
    let session = &mut Session::default();
    let rules = COUNTER.replace("grid box", "grid torus(3) in 1d");
    open(session, json!({ "rules": rules }), "#..").unwrap();
    assert_eq!(seen(session, 2, 999), "#...#...#");
    let cycle = "#...#...#".repeat(67);
    assert_eq!(seen(session, 3200, 999), cycle);
    assert_eq!(seen(session, 3197, 999), cycle);
}

#[test]
fn measures_are_sampled_on_the_way() {
    let session = &mut Session::default();
    let described =
        open(session, json!({ "rules": format!("{COUNTER}measure share = mean(on)") }), "..##").unwrap();
    assert_eq!(described["measures"], json!(["share"]));
    assert_eq!(scene(session, 2, 99).json["samples"], json!([[0.0, 0.5], [1.0, 0.25], [2.0, 0.0]]));
}

#[test]
fn every_shipped_rule_opens_from_the_gallery() {
    let session = &mut Session::default();
    let groups = ask(session, json!({ "gallery": {} }), "").unwrap().json;
    let rules: Vec<_> =
        groups.as_array().unwrap().iter().flat_map(|group| group["rules"].as_array().unwrap()).collect();
    assert_eq!(rules.len(), shipped::ALL.len());
    for rule in rules {
        let project = ask(session, json!({ "shipped": { "name": rule["name"] } }), "").unwrap().json;
        assert_eq!(open(session, project.clone(), project["input"].as_str().unwrap()).err(), None);
    }
}
