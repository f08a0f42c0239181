//! The shape of what the checker lowers, and its warnings. The meanings are tested in tests/suite/language.rs.

use super::*;
use crate::ir::NodeId;
use crate::ir::{Node, Role, Stmt};

fn checked(text: &str, settings: &[(&str, &str)]) -> Result<Checked, Vec<Diagnostic>> {
    let source = Source { name: "test".into(), text: text.into() };
    let settings = settings.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    check(&source, &syntax::parse(&source)?, &Options { settings, lint: true, ..Options::default() })
}

fn accepted(text: &str) -> Checked {
    checked(text, &[]).unwrap_or_else(|errors| panic!("{}", errors[0]))
}

/// The first rule's statements, with each batch's actions in brackets.
fn outline(text: &str) -> String {
    let program = accepted(text).program;
    let kind = |debug: String| debug.chars().take_while(char::is_ascii_alphabetic).collect::<String>();
    let statement = |statement: &Stmt| match statement {
        Stmt::Act(batch) => {
            let actions = program.batches[batch.index()].iter().map(|action| kind(format!("{action:?}")));
            format!("[{}]", actions.collect::<Vec<_>>().join(" "))
        }
        other => kind(format!("{other:?}")),
    };
    program.rules[0].body.iter().map(statement).collect::<Vec<_>>().join(" ")
}

/// Each warning's line and message.
fn warnings(text: &str) -> Vec<String> {
    let warnings = accepted(text).warnings;
    warnings.iter().map(|warning| format!("{}: {}", warning.places[0].line, warning.message)).collect()
}

#[test]
fn consecutive_field_actions_form_one_batch() {
    assert_eq!(outline(include_str!("../../../rules/life.rules")), "[Assign Assign Drop]");
    assert_eq!(outline(include_str!("../../../rules/day23.rules")), "[Move] Set");
    assert_eq!(outline(include_str!("../../../rules/day24.rules")), "[Move Move Move Move Assign]");
}

#[test]
fn a_scratch_slot_is_dropped_in_the_batch_that_last_reads_it() {
    let rule = "layer a; var n = 0; rule r { let b = a@N; a = b; n = count(a); a = not a }";
    assert_eq!(outline(rule), "[Assign Assign Drop] Set [Assign]");
    assert_eq!(outline(&rule.replace("count(a)", "count(b)")), "[Assign Assign] Set [Assign Drop]");
}

#[test]
fn a_mask_is_stored_only_if_it_is_read_after_a_change() {
    assert_eq!(outline("layer a, b; rule r { where a { b = true; a = false } }"), "[Assign Assign]");
    assert_eq!(
        outline("layer a, b; rule r { where a { a = false; b = true } }"),
        "[Assign Assign Assign Drop]"
    );
}

#[test]
fn a_check_that_cannot_fail_is_left_out() {
    let rule = "layer age: 0..3; rule r { age = if age < 3 then age + 1 else 0 }";
    assert_eq!(outline(rule), "[Assign]");
    assert_eq!(outline(&rule.replace("< 3", "> 0")), "[Check Assign]");
}

#[test]
fn a_wide_neighbourhood_stays_in_runs() {
    let text = "layer a; a = any(a around offsets(moore(500) where x * x + y * y <= 250_000))";
    let nodes = accepted(text).program.nodes;
    let window = (0..nodes.count() as u32).find_map(|id| match &nodes[NodeId(id)] {
        Node::Window { neighbourhood, .. } => Some((neighbourhood.runs.len(), neighbourhood.count())),
        _ => None,
    });
    // Gauss's circle problem has 785,349 points at radius 500, one of which is the centre.
    assert_eq!(window, Some((1002, 785_348)));
}

#[test]
fn params_are_listed_as_they_would_be_set() {
    let text =
        "param p = 0.5; param born = [3]; param d = N; param on = true; layer e: { u, v }; param k = u";
    let settings = [("p", "1"), ("born", "[3,6..8]"), ("d", "(2,-1)"), ("k", "v")];
    let params = checked(text, &settings).ok().unwrap().program.params;
    let values: Vec<&str> = params.iter().map(|(_, value)| value.as_str()).collect();
    assert_eq!(values, ["1.0", "[3, 6..8]", "(2, -1)", "true", "v"]);
}

/// The names that a save has for the `let` named `v`: its fields, and after a `|` its scalars.
fn kept(value: &str) -> String {
    let world = "layer a, n: 0..9, f[[N, (2, 0)]]; order o = [N, S]; graph g[d in [E, W]] { edge d }";
    let program = accepted(&format!("{world}; let earlier = a; let v = {value}")).program;
    let slots = program.slots.iter().filter(|slot| slot.role == Role::Kept).map(|slot| &*slot.name).skip(1);
    let vars = program.vars.iter().filter(|var| var.role == Role::Kept).map(|var| &*var.name);
    format!("{} | {}", slots.collect::<Vec<_>>().join("; "), vars.collect::<Vec<_>>().join("; "))
}

#[test]
fn the_names_that_a_save_keeps_never_change() {
    let cases = [
        ("n + 1", "v | "),
        ("earlier", "v | "),
        ("cells(a)", "v | "),
        ("count(a)", " | v"),
        ("[3, N, 0.5, n > 9]", " | "),
        ("min(n where a)", " | known(v); v"),
        ("f", "v[N]; v[(2, 0)] | "),
        ("distance(g, a)", "known(v[E]); v[E]; known(v[W]); v[W] | "),
        ("[1, n, [n > 9, step], 0..n]", "v[1]; v[3].high | v[2][1]"),
        ("bounds(a)", " | v.x.low; v.x.high; v.y.low; v.y.high"),
        ("if a then N else if n > 2 then (2, 1) else N", "v is N; v is (2, 1) | "),
        ("o", " | v is [N, S]; v is [S, N]"),
        ("if a then [n] else [\"s\"]", "v is case 0; v.case0[0]; v is [\"s\"] | "),
    ];
    for (value, names) in cases {
        assert_eq!(kept(value), names, "{value}");
    }
}

#[test]
fn the_shipped_rules_have_no_warnings() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rules")).unwrap() {
        let path = entry.unwrap().path();
        assert_eq!(warnings(&std::fs::read_to_string(&path).unwrap()), [""; 0], "{}", path.display());
    }
}

#[test]
fn an_unused_name_is_a_warning_unless_it_starts_with_an_underscore() {
    let text =
        "layer a, b\nparam p = 1\ndef f(n, _m) = a\nrule r { let c = f(1, 2)\nfor i in 1..2 { a = not a } }";
    let unused = ["1: `b`", "2: `p`", "3: `n`", "4: `c`"];
    assert_eq!(warnings(text), unused.map(|name| format!("{name} is never used")));
}

#[test]
fn a_branch_that_cannot_hold_is_a_warning() {
    let text = "layer a, k: 0..3; let n = count(a around moore)
        a = n == 3 or (a and n == 9)
        where n == 2 and n == 3 { a = true }
        k = if n > 1 then 1 else if n > 2 then 2 else 3
        k = match k { 0..1 => 1, 1 => 2, _ => 0 }";
    let (never, covered) =
        ("this can never hold", "this branch is never taken, as those before it cover its cases");
    let expected = [(2, never), (3, never), (4, covered), (5, covered)];
    assert_eq!(warnings(text), expected.map(|(line, message)| format!("{line}: {message}")));
}

#[test]
fn a_branch_that_is_dead_for_one_direction_or_one_setting_is_no_warning() {
    let text = "layer a, k: 0..most; param most = 3; param wraps = false
        def far = most > 5
        let limit = most * 3
        def pick(n) = if n == 1 then a else not a
        for d in cardinal { a = if d == N then a else a@d }
        if wraps { a = pick(2) }
        where far or k > 4 or count(a around moore) > limit { a = pick(3) }";
    assert_eq!(warnings(text), [""; 0]);
}

#[test]
fn a_hidden_draw_entry_is_a_warning() {
    let text = "layer a, n: 0..9\ndraw {\n\"+\" where n > 1\n\"*\" where a and n > 4\n\"a\" where a\n}";
    assert_eq!(warnings(text), ["4: this entry is always hidden by those before it"]);
}

#[test]
fn a_fix_mends_its_error() {
    let slips = [
        "a = a&&a||!a",
        "a = any(a arond moor) or a@north or a@opposite(E) or any(a around vonneumann)",
        "reprot n = cont(a with x > col)",
        "move a with a by first d in [d for d in moore if d != N] where a@d",
        "rule tick { }; run tikc len(moore) times",
    ];
    for slip in slips {
        let (mut text, mut fixes) = (format!("layer a\n{slip}"), 0);
        while let Err(errors) = checked(&text, &[]) {
            let fix = errors[0].fix.as_ref().unwrap_or_else(|| panic!("{}", errors[0]));
            text.replace_range(fix.span.range(), &fix.text);
            fixes += 1;
            assert!(fixes < 9, "{text}");
        }
        assert!(fixes > 1, "{slip}");
    }
}
