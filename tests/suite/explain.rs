//! `ca explain`.

use insta::assert_snapshot;

use crate::ca::{Ca, Ran};

const ELVES: &str = ".....\n..##.\n..#..\n.....\n..##.\n.....\n";
const VALLEY: &str = "#.######\n#>>.<^<#\n#.<..<<#\n#>v.><>#\n#<^v^^>#\n######.#\n";
const PIPES: &str = "..F7.\n.FJ|.\nSJ.L7\n|F--J\nLJ...\n";

fn explain(arguments: &str, input: &str) -> Ran {
    Ca::new().stdin(input).run(&format!("explain {arguments}"))
}

fn explain_file(rules: &str, flags: &str, input: &str) -> Ran {
    Ca::new().file("a.rules", rules).stdin(input).run(&format!("explain a.rules - {flags}"))
}

#[test]
fn an_elf_is_blocked_then_proposes_and_collides() {
    assert_snapshot!(explain("day23 - --step 1 --cell 2,2", ELVES).succeeds());
}

#[test]
fn a_later_step_tries_the_rotated_order_and_an_empty_cell_names_its_arrivals() {
    let later = explain("day23 - --step 2 --cell 2,0", ELVES).succeeds();
    assert_snapshot!(later + &explain("day23 - --step 1 --cell 2,3", ELVES).succeeds());
}

#[test]
fn a_birth_names_the_live_neighbours() {
    assert_snapshot!(explain("life - --step 1 --cell 1,-1", "###\n").succeeds());
}

#[test]
fn a_blizzard_wraps_as_it_leaves_and_as_it_arrives() {
    let leaving = explain("day24 - --step 1 --cell 6,3", VALLEY).succeeds();
    assert_snapshot!(leaving + &explain("day24 - --step 1 --cell 1,3", VALLEY).succeeds());
}

#[test]
fn a_distance_comes_with_its_path() {
    let told = explain("day10 - --step 1 --cell 3,1", PIPES).succeeds();
    assert_eq!(told, explain("day10 - --step 0 --cell 3,1", PIPES).succeeds());
    assert_snapshot!(told);
}

#[test]
fn a_loop_tells_only_its_first_pass_and_those_that_change_the_cell() {
    let rules = "grid box\nlayer sand, rock\nlegend { \".\" blank, \"o\" sand, \"#\" rock }\n\
                 rule fall { settle { move sand by S into not rock } }";
    assert_snapshot!(explain_file(rules, "--cell 0,3", "o\n.\n.\n.\n#\n").succeeds());
}

#[test]
fn branches_that_were_not_taken_are_left_out() {
    let rules = "grid box\nlayer h: 0..9, top\nlegend { \"0\"..\"9\" h = 0..9 }\nrule r {\n\
                 where h > 5 { h = 0 } else { h = if h@W > h then h@W else h + 1 }\n\
                 top = all(h < here(h) around cardinal) # \u{1b}[31m\n}";
    assert_snapshot!(explain_file(rules, "--cell 1,0", "4271\n").succeeds());
}

#[test]
fn a_value_from_elsewhere_is_not_blamed_on_this_cell() {
    let rules = "grid box\nlayer n: 0..9\nlegend { \"0\"..\"9\" n = 0..9 }\nrule r { n = sample(n, 2, 0) }";
    let told = explain_file(rules, "--cell 0,0", "123\n").succeeds();
    assert!(told.contains("`n` goes from 1 to 3, as `sample(n, 2, 0)` is 3\n"), "{told}");
}

#[test]
fn a_ray_names_its_cells_and_an_idle_family_takes_one_line() {
    let rules = "grid box\nlayer rock, view: int, f[cardinal]\nlegend { \".\" blank, \"#\" rock }\nrule r {\n\
                 view = count(true along E until rock)\nf[d] = rock@d for d in cardinal\n}";
    assert_snapshot!(explain_file(rules, "--cell 0,0", "...#.\n").succeeds());
}

#[test]
fn a_failing_step_is_explained_before_its_error() {
    let rules = "grid box\nlayer n: 0..3\nlegend { \"0\"..\"3\" n = 0..3 }\nrule grow { n += count(n > 0 around moore) }";
    assert_snapshot!(explain_file(rules, "--step 2 --cell 1,0", "111\n").fails(1, "in step 2"));
}

#[test]
fn both_engines_and_a_rulestring_give_one_account() {
    let told =
        |engine| explain(&format!("B3/S23 - --step 1001 --cell 1,-1 --engine {engine}"), "x = 3, y = 1\n3o!");
    let account = told("planes").succeeds();
    assert!(account.contains("Step 1001"), "{account}");
    told("reference").prints(&account);
}

#[test]
fn a_question_that_cannot_be_answered_is_refused() {
    explain("day24 - --cell 8,0", VALLEY).fails(2, "`x` runs from 0 to 7");
    explain("life - --cell 0,0,1", "#").fails(2, "cell 0,0,1 is not on the grid");
    explain("life - --cell 3", "#").fails(2, "give 2 whole numbers");
    explain("life - --cell 0,0 --rule tock", "#").fails(2, "did you mean `tick`?");
    explain("day10 - --cell 0,0 --step 2", PIPES).fails(2, "has no rule to step");
}

#[test]
fn a_rewrite_names_the_match_that_takes_a_cell_or_the_nearest_miss() {
    let rules = r#"layer s: { none, a, b }, wet
legend { "." none, "a" a, "b" b, "~" wet }
wet = true where at(5, 0)
rule grow {
  rewrite one ["ab", "ba"] => ["bb", "bb"]
  else all { "a." => "?a" where x != 2 weight x + 1, "[ab]." => "?b" facing E }
}"#;
    let told = ["0,0", "2,0", "4,1", "6,0"].map(|cell| {
        let whole = explain_file(rules, &format!("--cell {cell}"), ".a.~.a.\n...a...\n").succeeds();
        format!("{cell}: {}", &whole[whole.find("line").unwrap()..])
    });
    assert_snapshot!(told.join("\n") + &explain("maze --step 2 --cell 4,1", "").succeeds());
}
