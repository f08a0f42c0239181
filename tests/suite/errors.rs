//! One small broken file for each error, filed by the stage that finds it, and the limits of a rule file.

use cellrule::{Engine, Error, ErrorKind, Options, Rules};

fn run(rules: &Rules, engine: Engine) -> Error {
    let mut world = rules.world_with(None, &Options::default().engine(engine));
    world
        .as_mut()
        .map_err(|error| error.clone())
        .and_then(|world| world.run())
        .expect_err("the run must fail")
}

/// Snapshots each file of a folder above its message.
fn snapshot(folder: &str, message: impl Fn(&str) -> String) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(format!("../errors/{folder}"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| {
        insta::glob!("../errors", &format!("{folder}/*.rules"), |path| {
            let text = std::fs::read_to_string(path).unwrap();
            insta::assert_snapshot!("message", format!("{}\n{}", text.replace('\x1b', "␛"), message(&text)));
        });
    });
}

fn refusal(text: &str) -> String {
    let error = Rules::parse(text).expect_err("the file must be refused");
    assert_eq!(error.kind(), ErrorKind::Rules);
    error.to_string()
}

#[test]
fn syntax_errors_say_what_was_expected() {
    snapshot("parse", refusal);
}

#[test]
fn errors_of_meaning_are_found_before_the_run() {
    snapshot("check", refusal);
}

#[test]
fn errors_in_a_run_read_the_same_on_both_engines() {
    snapshot("run", |text| {
        let rules = Rules::parse(text).unwrap();
        let message = run(&rules, Engine::Reference).to_string();
        assert_eq!(run(&rules, Engine::Planes).to_string(), message);
        message
    });
}

#[test]
fn a_bad_setting_names_the_param_and_what_it_takes() {
    let rules = Rules::parse("param rounds = 10").unwrap();
    let message = |name, value| rules.with_param(name, value).unwrap_err().to_string();
    assert!(message("ronuds", "3").contains("did you mean `rounds`?"));
    for value in ["0.5", "true", "ten", "[1]", "1 / 0", "3; 4", "(", ""] {
        assert!(message("rounds", value).contains("`rounds` takes a number"), "{value}");
    }
}

fn numbered(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|k| line(k, k + 1) + "\n").collect()
}

#[test]
fn a_file_past_a_limit_gets_one_short_error() {
    let (depth, nodes) = ("the most is 2,000", "the most is 1,000,000");
    let cases = [
        (format!("let n = {}1{}", "(".repeat(5000), ")".repeat(5000)), "nest 5,000 deep; the most is 200"),
        (format!("let n = {}true", "if ".repeat(5000)), "the most is 200"),
        (format!("let n = 1{}", " + 1".repeat(9000)), depth),
        (format!("let n = 1{}", " ^ 1".repeat(9000)), depth),
        (format!("let n = {}true", "not ".repeat(9000)), depth),
        (format!("let n = true{}", "@N".repeat(9000)), depth),
        (format!("let n = {}0", "if true then 1 else ".repeat(9000)), depth),
        (format!("if true {{ }}{}", " else if true { }".repeat(9000)), depth),
        (numbered(9000, |k, next| format!("def f{next} = f{k}")) + "def f0 = 1; let n = f9000", depth),
        (
            numbered(20, |k, next| format!("def f{next}(v) = f{k}(f{k}(v))"))
                + "def f0(v) = v@N; let n = f20(x)",
            depth,
        ),
        (numbered(9000, |k, next| format!("let l{next} = [l{k}]")).replacen("l0", "1", 1), depth),
        (
            numbered(60, |k, next| format!("def f{next} = f{k} and f{k}")) + "def f0 = true; let n = f60",
            nodes,
        ),
        (numbered(60, |k, next| format!("def f{next} {{ f{k}; f{k} }}")) + "def f0 { }; f60", nodes),
        ("for i in 1..30, j in 1..30, k in 1..30, l in 1..30, m in 1..30 { }".into(), nodes),
        (
            numbered(60, |k, next| format!("let l{next} = [l{k}, l{k}]")).replacen("l0", "1", 2),
            "131,072 entries",
        ),
        ("graph g[k in 1..65536] { }; let n = reach(g, true)".into(), nodes),
        ("graph g[i in 1..256, j in 0..256] { }".into(), "65,537 states; the most is 65,536"),
        (
            "graph g { edge moore(128) - moore(15); edge moore(15) }".into(),
            "66,048 edges; the most is 65,536",
        ),
        (
            format!(
                "for k in 1..30, j in 1..30, i in 1..10 {{ require x < 9 else \"{}\" }}",
                "m".repeat(9000)
            ),
            nodes,
        ),
        (
            "layer a; legend { \"\u{20000}\"..\"\u{2ffff}\" a, \"a\"..\"c\" a, \"d\" a }".into(),
            "65,539 characters; the most is 65,536",
        ),
        ("grid plane in 4d; let n = moore(500)".into(), "1,003,003,001 rows; the most is 65,536"),
    ];
    for (text, wanted) in cases {
        let message = refusal(&text);
        assert!(
            message.contains(wanted) && message.matches("error:").count() == 1 && message.len() < 600,
            "{message}"
        );
    }
}

#[test]
fn syntax_errors_stop_at_fifty_and_at_one_for_each_line() {
    for line in ["a = = 1", "a = )", "let n = 1e9", "a = “", "rule r { a = ? }", "a = \"", "a = b"] {
        let message = refusal(&format!("layer a; let n = ?\n{}", format!("{line}\n").repeat(2000)));
        assert!(message.matches("error:").count() == 50, "{line}: {message}");
    }
    assert_eq!(refusal(&"a = “ ] ; ".repeat(20_000)).matches("error:").count(), 1);
}

#[test]
fn a_file_cut_short_or_with_any_character_missing_is_read_without_giving_up() {
    let text = include_str!("../../src/lang/fmt/tour.rules");
    for (at, character) in
        text.char_indices().filter(|(_, character)| character.is_ascii_punctuation()).step_by(3)
    {
        for broken in [text[..at].to_owned(), [&text[..at], &text[at + character.len_utf8()..]].concat()] {
            let message = Rules::parse(&broken).err().map(|error| error.to_string()).unwrap_or_default();
            assert!(!message.contains("gave up"), "{broken}");
        }
    }
}

#[test]
fn a_decimal_is_the_nearest_that_a_float_can_hold() {
    let text = "report same = 0.9007199254740993 == 0.900_719_925_474_099_300_000_000
        report above = 0.9007199254740993 > 0.9007199254740992";
    let reports = Rules::parse(&format!("layer a\n{text}")).unwrap().world(".").unwrap().run().unwrap();
    assert_eq!(reports.iter().map(|report| report.1.to_string()).collect::<Vec<_>>(), ["true", "true"]);
}

#[test]
fn a_chain_of_unused_defs_is_expanded_once_and_still_checked() {
    let chain = numbered(900, |k, next| format!("def f{next} = f{k} + 1"));
    Rules::parse(&format!("def f0 = x\n{chain}")).unwrap();
    assert!(refusal(&format!("def f0 = x + N\n{chain}")).contains("expected a number, found a direction"));
}

#[test]
fn an_else_that_stands_for_a_value_does_not_hide_nesting() {
    for head in ["if else + ", "match a@else + ", "trial seed else + "] {
        assert!(refusal(&format!("let n = {}1", head.repeat(50_000))).contains("found `else`"), "{head}");
    }
}

#[test]
fn a_file_at_the_limits_runs_on_a_small_stack() {
    let cases = [
        format!("report n = {}1{}", "abs(".repeat(200), ")".repeat(200)),
        format!("report n = {}1{}", "trial { ".repeat(200), " }".repeat(200)),
        format!("report n = sum(x{}) / 1991", " + x".repeat(1990)),
        format!("report n = max({}1)", numbered(1900, |k, _| format!("if x == {} then 0 else", k + 2))),
        format!("if step == 1 {{ }}{} else {{ report n = 1 }}", " else if step == 2 { }".repeat(1900)),
        "report n = max(k for k in 1..65536) / 65536".into(),
    ];
    let run_all = move || {
        for text in cases {
            let mut world = Rules::parse(&format!("layer a\n{text}")).unwrap().world("..").unwrap();
            assert_eq!(world.run().unwrap()[0].1.as_int(), Some(1));
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run_all).unwrap().join().unwrap();
}
