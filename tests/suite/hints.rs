//! A hint, when followed, must work.

use cellrule::Rules;

const WORLD: &str = "layer a, n: 0..9; input { \".#\", \"#.\" }; order look = [N, S]\n";

/// What is wrong, words of its hint, and the file as the hint has it.
const CASES: &[(&str, &str, &str)] = &[
    ("a = any(a around moor)", "did you mean `moore`?", "a = any(a around moore)"),
    ("a = a@lok[0]", "did you mean `look`?", "a = a@look[0]"),
    ("layer coun; n = cont(a around moore)", "did you mean `count`?", "n = count(a around moore)"),
    ("a = any(a around von_neumann)", "write `cardinal`", "a = any(a around cardinal)"),
    ("a = a@North", "write `N`", "a = a@N"),
    ("a = a@opposite(E)", "write `-`", "a = a@-(E)"),
    ("a = a@left", "`W` is to the left", "a = a@W"),
    ("for k in range(3) { }", "`0..n - 1`", "for k in 0..3 - 1 { }"),
    ("report r = 6 & 2", "`n / 2 ^ k % 2`", "report r = 6 / 2 ^ 1 % 2"),
    ("n = n | 1", "no operators on bits", "n = n - n % 2 + 1"),
    ("n = n << 1", "`n * 2 ^ k`", "n = n * 2 ^ 1"),
    ("a = a & a@N", "bools join with `and`", "a = a and a@N"),
    ("a = n <> 1", "write `!=`", "a = n != 1"),
    ("report r = max(sum(n per x, y))", "`per y * width + x`", "report r = max(sum(n per y * width + x))"),
    ("n = count(a around N, S)", "`around [N, S]`", "n = count(a around [N, S])"),
    ("n = count(a along N, S)", "for d in [N, S]", "n = sum(count(a along d) for d in [N, S])"),
    ("n = count(a along d for d in [N, S])", "nest two", "n = sum(count(a along d) for d in [N, S])"),
    ("n = sum(n where a, x > 0)", "join conditions with `and`", "n = sum(n where a and x > 0)"),
    ("move a where a around moore by N", "inside a reduction", "move a where any(a around moore) by N"),
    ("a = (a around moore)", "inside a reduction", "a = any(a around moore)"),
    ("where a along E { n = 1 }", "inside a reduction", "where any(a along E) { n = 1 }"),
    ("a = a around moore", "inside a reduction", "a = any(a around moore)"),
    ("move a by first d in look where not a@d", "write `with`", "move a by first d in look with not a@d"),
    ("move a with x > 0 by N", "write `where`", "move a where x > 0 by N"),
    ("let l = [d for d in moore if d != N]", "write `where`", "let l = [d for d in moore where d != N]"),
    ("move a by N where x > 0", "where, by", "move a where x > 0 by N"),
    (
        "rule r { report c = count(a) }",
        "top-level `var`",
        "var c = 0; rule r { c = count(a) }; run r; report c = c",
    ),
    ("rule r { show }", "{ run r; show }", "rule r { }; for k in 1..10 { run r; show }"),
    ("rule t { }; rule r { t; t() }", "`def t { … }`", "def t { }; rule r { t; t() }; run r"),
    ("rule t { }; rule r { run t }", "`def name { … }`", "def t { }; rule r { t }; run r"),
    ("rule t { }; where a { t }", "`def t { … }`", "def t { }; where a { t }"),
    ("rule t { }; t", "write `run t`", "rule t { }; run t"),
    ("rule t(k) { n = k }", "a `def` may", "def t(k) { n = k }; t(1)"),
    ("loop { }", "`while k < 10", "var k = 0; while k < 3 { k += 1; if k == 2 { break } }"),
    ("const k = 1", "`param` or `let`", "param k = 1"),
    ("if step > 0: show", "between `{` and `}`", "if step > 0 { show }"),
];

#[test]
fn each_hint_leads_to_a_file_that_runs() {
    for (wrong, hint, right) in CASES {
        let message = Rules::parse(&format!("{WORLD}{wrong}")).expect_err(wrong).to_string();
        let hints: Vec<&str> = message.lines().filter(|line| line.contains("= hint:")).collect();
        assert!(!hints.is_empty() && hints.iter().all(|line| line.contains(hint)), "{message}");
        let rules = Rules::parse(&format!("{WORLD}{right}")).unwrap_or_else(|error| panic!("{error}"));
        rules.world_with(None, &Default::default()).and_then(|mut world| world.run()).expect(right);
    }
}

#[test]
fn a_name_that_is_far_off_or_could_not_stand_there_is_not_offered() {
    for text in ["a = bread", "a = cont", "let first = latre; let later = 1", "a = loo_k(1)"] {
        let message = Rules::parse(&format!("{WORLD}{text}")).unwrap_err().to_string();
        assert!(message.contains("unknown name") && !message.contains("hint"), "{message}");
    }
}
