use proptest::prelude::*;

use super::*;
use crate::api::shipped;

/// Every construct, already laid out.
const TOUR: &str = include_str!("tour.rules");

fn source(text: &str) -> Source {
    Source { name: "test".into(), text: text.into() }
}

fn formatted(text: &str) -> String {
    format(&source(text)).unwrap_or_else(|errors| panic!("{}\n{text}", errors[0]))
}

/// The tour, the shipped rules, and each fenced block of the manual that parses.
fn corpus() -> Vec<String> {
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let mut pages: Vec<_> = pages.map(|page| page.unwrap().path()).collect();
    pages.sort();
    let mut texts: Vec<String> =
        shipped::ALL.iter().map(|rule| rule.text.into()).chain([TOUR.into()]).collect();
    for page in pages.iter().filter_map(|page| std::fs::read_to_string(page).ok()) {
        let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
        texts.extend(
            blocks.map(|(_, block)| block.to_owned()).filter(|block| syntax::parse(&source(block)).is_ok()),
        );
    }
    texts
}

/// Changes each space, indent and blank line of a text that is laid out, except those that place comments.
fn disturbed(text: &str, noise: &[u8]) -> String {
    let (tokens, mut noise) =
        (token::split(text).collect::<Vec<_>>(), noise.iter().cycle().map(|&choice| usize::from(choice)));
    let mut pick = |choices: &[&'static str]| choices[noise.next().unwrap() % choices.len()];
    let mut result = String::from(pick(&["", "\n", " \n\n"]));
    let mut keeps_line = false;
    for (at, token) in tokens.iter().enumerate() {
        let before = at.checked_sub(1).map_or("", |at| tokens[at].text);
        if token.breaks > 0 {
            result += pick(&["\n", " \n", "\t \n"]);
            if token.breaks > 1 {
                result += pick(&["\n", "  \n\n", "\n\n\n"]);
            } else if token.is_closer() || matches!(before, "{" | "(" | "[") {
                result += pick(&["", "\n"]);
            }
        }
        if at == 0 || token.breaks > 0 {
            keeps_line = token.is_comment()
                || tokens[at + 1..].iter().take_while(|t| t.breaks == 0).any(Token::is_comment);
        }
        let is_sign =
            |text: &str| matches!(text, "," | ";" | ":" | "{" | "}" | "+" | "*" | "==" | "=" | "..");
        if keeps_line {
            result += &" ".repeat(token.gap);
        } else if at == 0 || token.breaks > 0 || is_sign(before) || is_sign(token.text) || token.is_closer() {
            result += pick(&["", " ", "   ", "\t"]);
        } else if token.gap > 0 || matches!(before, "(" | "[" | "@") || token.text == "@" {
            result += pick(&[" ", "  ", " \t"]);
        }
        result += token.text;
    }
    result + pick(&["", "\n", "  \n\n"])
}

#[test]
fn the_tour_is_already_laid_out() {
    assert_eq!(formatted(TOUR), TOUR);
}

#[test]
fn disturbed_whitespace_comes_back_to_the_same_layout() {
    let corpus: Vec<String> = corpus().iter().map(|text| formatted(text)).collect();
    proptest!(ProptestConfig::with_cases(16), |(noise in prop::collection::vec(any::<u8>(), 1..200))| {
        for text in &corpus {
            prop_assert_eq!(&formatted(&disturbed(text, &noise)), text);
        }
    });
}

#[test]
fn breaks_comments_and_spaces_anywhere_keep_the_meaning_and_settle_in_one_pass() {
    let tokens: Vec<_> = token::split(TOUR).collect();
    let inserts =
        prop::sample::select(&["\n", "\n\n", " ", " # a\n", "\n     # b\n", "# c\n  # d\n", ";"][..]);
    proptest!(ProptestConfig::with_cases(64), |(changes in prop::collection::btree_map(0..tokens.len(), inserts, 12))| {
        let mut text = TOUR.to_owned();
        for (&at, insert) in changes.iter().rev() {
            let changed = [&text[..tokens[at].start], insert, &text[tokens[at].start..]].concat();
            if syntax::parse(&source(&changed)).is_ok() {
                text = changed;
            }
        }
        let once = formatted(&text);
        prop_assert_eq!(formatted(&once), once);
    });
}

#[test]
fn a_bracket_touches_only_the_name_that_it_belongs_to() {
    assert_eq!(
        formatted("grid box (8,4)\ndef f (a)=not(a)and a in[1]"),
        "grid box(8, 4)\ndef f(a) = not (a) and a in [1]\n"
    );
}

#[test]
fn a_sign_touches_its_value_even_after_a_word_that_could_be_a_name() {
    assert_eq!(formatted("move by by - by\nby=by -by- - 1"), "move by by -by\nby = by - by - -1\n");
}

#[test]
fn comments_that_were_lined_up_stay_so() {
    let text = "a=1      # one\nb  =  22 # two\n         # more\nc = 3 #three  \n";
    assert_eq!(formatted(text), "a = 1   # one\nb = 22  # two\n        # more\nc = 3  #three\n");
}

#[test]
fn a_file_without_statements_keeps_its_comments() {
    assert_eq!([formatted(""), formatted(" \n\n"), formatted("\n  # a\n\n\n # b")], ["", "", "# a\n\n# b\n"]);
}

#[test]
fn the_guard_notices_a_lost_comment_and_a_change_of_grouping() {
    let are_like = |a, b| Reading::of(&source(a)).unwrap().is_like(&Reading::of(&source(b)).unwrap());
    assert!(are_like("a=b # c", "a = b  # c\n"));
    assert!(!are_like("a = b # c", "a = b"));
    assert!(!are_like("a = b - c", "a = b\n- c"));
    assert!(!are_like("move a by N\ninto(b)", "move a by N\ninto (b)"));
}
