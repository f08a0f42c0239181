//! The viewer with its real player, on a screen in memory.

use std::sync::mpsc::{self, Receiver};

use clap::Parser;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect as Area;
use ratatui::style::Color;
use tempfile::TempDir;

use super::origin::Origin;
use super::screen;
use super::viewer::{Message, Viewer};
use crate::api::shipped::Shipped;
use crate::cli::{Cli, Command};

const GLIDER: &str = ".#.\n..#\n###\n";
const COUNTER: &str = r##"grid box
layer level: 0..3
legend { "0".."3" level = 0..3 }
rule tick { level += 1 }
"##;

struct Sitting {
    viewer: Viewer,
    messages: Receiver<Message>,
    folder: TempDir,
}

fn shipped(name: &str) -> &'static str {
    Shipped::named(name).unwrap().text
}

impl Sitting {
    fn new(rules: &str, input: &str) -> Self {
        Self::opening(rules, input, false)
    }

    fn opening(rules: &str, input: &str, names_only_input: bool) -> Self {
        let folder = TempDir::new().unwrap();
        let [rules, input] = [("mine.rules", rules), ("input", input)].map(|(name, text)| {
            std::fs::write(folder.path().join(name), text).unwrap();
            folder.path().join(name)
        });
        let files = [rules, input].into_iter().skip(names_only_input.into());
        let line = ["ca".into(), "watch".into()].into_iter().chain(files);
        let Command::Watch(arguments) = Cli::parse_from(line).command else { unreachable!() };
        let (sender, messages) = mpsc::channel();
        let viewer = Viewer::open(Origin::new(&arguments).unwrap(), false, sender).unwrap();
        let mut sitting = Self { viewer, messages, folder };
        sitting.draw(80, 20);
        sitting
    }

    fn wait_until(&mut self, is_ready: impl Fn(&Viewer) -> bool) {
        for _ in 0..2000 {
            if is_ready(&self.viewer) {
                return;
            }
            if let Ok(message) = self.messages.recv_timeout(self.viewer.patience()) {
                self.viewer.receive(message);
            }
            self.viewer.tick();
        }
        panic!("the viewer is stuck:\n{}", self.screen());
    }

    /// Presses each key, and waits for what it asks for.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let modifiers = if key.is_uppercase() { KeyModifiers::SHIFT } else { KeyModifiers::NONE };
            self.viewer.receive(Message::Key(KeyEvent::new(KeyCode::Char(key), modifiers)));
            self.wait_until(|viewer| viewer.is_playing || !viewer.is_behind());
        }
        self
    }

    fn save(&self, rules: &str) {
        std::fs::write(self.folder.path().join("mine.rules"), rules).unwrap();
    }

    fn draw(&mut self, columns: u16, rows: u16) -> Buffer {
        let mut buffer = Buffer::empty(Area::new(0, 0, columns, rows));
        screen::draw(&mut self.viewer, &mut buffer);
        buffer
    }

    fn screen(&mut self) -> String {
        let buffer = self.draw(80, 20);
        let rows =
            buffer.content.chunks(80).map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
        rows.map(|row| row.trim_end().to_owned() + "\n").collect()
    }

    fn world(&self) -> (u64, String) {
        (self.viewer.scene.world.steps(), self.viewer.scene.world.to_string())
    }
}

#[test]
fn the_screen_shows_the_world_the_cell_the_legend_and_the_plot() {
    let valley = "#.######\n#>>.<^<#\n#.<..<<#\n#>v.><>#\n#<^v^^>#\n######.#\n";
    insta::assert_snapshot!(Sitting::new(shipped("day24"), valley).press(".....hk").screen());
}

#[test]
fn measures_are_listed_and_plotted_in_place_of_the_population() {
    let rules = format!("{COUNTER}measure third = sum(level) / 3.0\nmeasure low = min(x where level < 2)");
    insta::assert_snapshot!(Sitting::new(&rules, "0").press("...,").screen());
}

#[test]
fn zooming_out_draws_halves_of_characters() {
    insta::assert_snapshot!(Sitting::new(shipped("life"), GLIDER).press("--LL").screen());
}

#[test]
fn a_sparse_world_is_fitted_to_the_screen() {
    let mut sitting = Sitting::new(shipped("life"), "x = 9001, y = 1\no8999bo!");
    let screen = sitting.screen();
    assert!(screen.contains("1:256") && screen.matches(['▀', '▄']).count() == 2, "{screen}");
}

#[test]
fn a_tree_is_fitted_to_the_screen_and_stepped() {
    // A block in each of two opposite corners of a square of side 2^40.
    let corners = |level: u32| format!("{level} {} 0 0 0\n{level} 0 0 0 {}\n", 2 * level - 7, 2 * level - 6);
    let nodes: String = (4..40).map(corners).collect();
    let mut sitting = Sitting::new(shipped("life"), &format!("[M2]\n**$**$\n**$**$\n{nodes}40 73 0 0 74\n"));
    let screen = sitting.press(".").screen();
    assert!(screen.contains("step 1   population 8") && screen.matches(['▀', '▄']).count() == 2, "{screen}");
}

#[test]
fn stepping_back_returns_to_the_same_worlds() {
    let mut sitting = Sitting::new(shipped("life"), GLIDER);
    let third = sitting.press("...").world();
    assert_eq!(sitting.press("....,,,,").world(), third);
    assert_eq!(sitting.press(",,,,,").world(), (0, GLIDER.into()));
    sitting.press("]]]]] ").wait_until(|viewer| viewer.scene.world.steps() >= 40);
    let (step, _) = sitting.press(" ").world();
    assert_eq!(sitting.press(&",".repeat(step as usize - 3)).world(), third);
}

#[test]
fn saving_the_rules_reloads_them_at_the_same_step_and_an_error_keeps_the_old_ones() {
    let mut sitting = Sitting::new(COUNTER, "00");
    sitting.press("..").save(&COUNTER.replace("level += 1", "levle += 1 "));
    sitting.wait_until(|viewer| viewer.load_error.as_ref().is_some_and(|e| e.to_string().contains("levle")));
    assert!(sitting.screen().contains("levle += 1"));
    assert_eq!(sitting.world(), (2, "22\n".into()));
    sitting.save(&COUNTER.replace("level += 1", "level = 3 - step"));
    sitting.wait_until(|viewer| viewer.load_error.is_none() && !viewer.is_behind());
    assert_eq!(sitting.press(",").world(), (1, "33\n".into()));
}

#[test]
fn a_step_that_fails_pauses_at_the_one_before_with_its_error() {
    let mut sitting = Sitting::new(COUNTER, "00");
    sitting.press("]]]]]] ").wait_until(|viewer| !viewer.is_playing && !viewer.is_behind());
    assert_eq!(sitting.world(), (3, "33\n".into()));
    assert!(sitting.screen().contains("in step 4"));
    assert!(!sitting.press(",").screen().contains("error"));
}

#[test]
fn cells_have_the_colours_of_the_legend_unless_colour_is_off() {
    let mut sitting =
        Sitting::new(&shipped("life").replace("\"#\" alive", "\"#\" alive \"#ff8000\""), GLIDER);
    assert!(sitting.draw(80, 20).content.iter().all(|cell| [cell.fg, cell.bg] == [Color::Reset; 2]));
    sitting.viewer.has_colour = true;
    let orange = sitting.draw(40, 20).content.into_iter().filter(|cell| cell.fg == Color::Rgb(255, 128, 0));
    assert_eq!(orange.filter(|cell| cell.symbol() == "#").count(), 5);
}

#[test]
fn the_cursor_stays_in_sight_at_any_size_and_zoom() {
    let mut sitting = Sitting::new(shipped("life"), GLIDER);
    for _ in 0..34 {
        for (columns, rows) in [(0, 0), (1, 1), (2, 3), (3, 2), (49, 17), (200, 5)] {
            sitting.press("?").draw(columns, rows);
            let buffer = sitting.press("LJh").draw(columns, rows);
            let below_heading = &buffer.content[usize::from(columns).min(buffer.content.len())..];
            let has_cursor =
                below_heading.iter().any(|cell| cell.modifier == ratatui::style::Modifier::REVERSED);
            assert_eq!(has_cursor, columns >= 2 && rows >= 3, "{columns} by {rows}");
        }
        sitting.press("-");
    }
}

#[test]
fn the_rules_that_a_pattern_names_are_reloaded_even_if_they_come_later() {
    let mut sitting = Sitting::opening(COUNTER, "x = 2, y = 1, rule = mine\n2A!", true);
    sitting.press(".").save(&COUNTER.replace("level += 1", "level = 3"));
    sitting.wait_until(|viewer| viewer.scene.world.to_string() == "33\n");
    std::fs::write(sitting.folder.path().join("input"), "x = 2, y = 1, rule = other\n2A!").unwrap();
    sitting.wait_until(|viewer| viewer.load_error.is_some());
    std::fs::write(sitting.folder.path().join("other.rules"), COUNTER).unwrap();
    sitting.wait_until(|viewer| viewer.scene.world.to_string() == "22\n");
}

#[test]
fn a_letter_with_control_or_alt_is_not_that_letter() {
    let mut sitting = Sitting::new(shipped("life"), GLIDER);
    let before = sitting.press("..").screen();
    for modifier in [KeyModifiers::CONTROL, KeyModifiers::ALT] {
        for key in "rqlf ".chars() {
            sitting.viewer.receive(Message::Key(KeyEvent::new(KeyCode::Char(key), modifier)));
            assert!(
                !sitting.viewer.is_done && !sitting.viewer.is_behind() && sitting.screen() == before,
                "{key}"
            );
        }
    }
}

#[test]
fn a_walker_with_lists_and_text_goes_on_and_back() {
    let rules = r#"layer a
words way { ">" E, "v" S }
read grid
read ways = "{d: way}..."
var me = HERE
var path = []
var log = ""
rule r { me += ways[length(log)]; path += [me]; log += "x"; a = false; for p in path { a[p] = true } }
draw { "@" where at(me) }
"#;
    let mut sitting = Sitting::new(rules, "...\n...\n\n>v>\n");
    assert_eq!(sitting.press("...").world(), (3, ".#.\n.#@\n".into()));
    assert_eq!(sitting.press(",,").world(), (1, ".@.\n...\n".into()));
    assert_eq!(sitting.press(".").world(), (2, ".#.\n.@.\n".into()));
}
