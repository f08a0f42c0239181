//! Random rules that rewrite, with other statements writing cells and fields between the rewrites.

use super::dice::Dice;
use super::expression::Writer;
use super::file;

/// Under this legend other statements seldom give a cell values that no character has, so pictures go on matching.
const ONE_LAYER: &str = r##"legend { "." blank, "#" n = 1, "b" n = 2, "x" n = 3, "n" n = 4, "s" n = 5, "f" n = 1 }
a, b = n == 1, n in 2..3"##;

pub fn case(mut dice: Dice) -> (String, String) {
    let is_one_layer = dice.one_in(2);
    let (text, input) = file::case_with(dice, |writer| writer.rewriting_rule());
    let lines =
        text.lines().map(|line| if is_one_layer && line.starts_with("legend") { ONE_LAYER } else { line });
    // The reference engine reads the whole world for each turn of each picture, so a world is either wide or tall.
    let most = if input.lines().count() > 2 { 13 } else { 70 };
    let rows = input.lines().take(13).map(|row| format!("{}\n", &row[..row.len().min(most)]));
    (lines.collect::<Vec<_>>().join("\n"), rows.collect())
}

impl Writer<'_> {
    fn rewriting_rule(&mut self) -> String {
        let body: String = (0..=self.dice.below(2)).map(|_| self.rewrite() + &self.interlude()).collect();
        match self.dice.below(7) {
            0..=3 => body,
            4 => format!("var j = 0\nwhile j < 3 {{\nj += 1\n{body}}}\n"),
            // How many passes these take shows whether each was seen to change the layers.
            5 => format!("var j = 0\nsettle {{\nj += 1\nif j < 3 {{\n{body}}}\n}}\nk += j\n"),
            _ => {
                let inner = format!("settle {{\nj += 1\nif j != 3 and j < 5 {{\n{body}}}\n}}");
                format!("var j = 0\nsettle {{\n{inner}\n}}\nk += j\n")
            }
        }
    }

    fn interlude(&mut self) -> String {
        let own = [
            "",
            "n[step % width * E] = (step + k) % 3\n",
            "a[step % width * E] = not a[step % width * E]\n",
            "n = (n + 1) % 3 where x in 1..2 and y in 0..1\n",
            "a = not a where line((0, 0), (step, 1))\n",
            "n, a = n@E, a@E where x % 16 == step\n",
            "for i in 0..step % 3 { n[i % width * E] = i; b[i % width * E] = odd(i) }\n",
            "k += 1\n",
        ];
        if self.dice.one_in(4) { self.block(1, 2) } else { self.dice.pick(&own).into() }
    }

    fn rewrite(&mut self) -> String {
        let alternatives: Vec<String> = (0..=self.dice.below(2)).map(|_| self.alternative()).collect();
        let rewrite = format!("rewrite {}", alternatives.join("\nelse "));
        match self.dice.below(8) {
            0..=4 => format!("{rewrite}\n"),
            5 | 6 => format!("{rewrite}\nelse {{ k += 100 }}\n"),
            _ => format!("where {} {{\n{rewrite}\n}}\n", self.mask(1)),
        }
    }

    fn alternative(&mut self) -> String {
        let how_many = self.dice.pick(&["one", "one", "all"]);
        let entries: Vec<String> = (0..=self.dice.below(2)).map(|_| self.replacement()).collect();
        match &entries[..] {
            [only] => format!("{how_many} {only}"),
            _ => format!("{how_many} {{\n{}\n}}", entries.join("\n")),
        }
    }

    fn replacement(&mut self) -> String {
        let width = self.dice.pick(&[2, 1, 2, 3]);
        let height = if self.dimensions > 1 && self.dice.one_in(self.dimensions.pow(2)) { 2 } else { 1 };
        let mut from: Vec<&str> = (0..width * height)
            .map(|_| self.dice.pick(&[".", ".", "#", "?", "b", "[.#]", "[#bxn]"]))
            .collect();
        if self.is_endless && !self.dice.one_in(8) {
            from[0] = self.dice.pick(&["#", "[#b]"]);
        }
        let to: Vec<&str> = (0..width * height).map(|_| self.dice.pick(&["#", ".", "?", "b", "x"])).collect();
        let [from, to] = [from, to]
            .map(|cells| format!("{:?}", cells.chunks(width).map(<[&str]>::concat).collect::<Vec<_>>()));
        let turns = [
            "",
            "",
            " facing E",
            " flipping x",
            " facing o",
            " facing [N, E, S, W][step % 4] flipping y",
            " facing if b then W else S",
            " facing hex",
        ];
        let turns = self.dice.pick(&turns[..if self.dimensions == 2 { 8 } else { 5 }]);
        let turns = if height > 1 && self.dimensions > 2 { " facing (0, 0, 1) flipping x" } else { turns };
        let turns = if height > 1 && turns == " facing o" { "" } else { turns };
        let ignoring = self.dice.pick(&["", " ignoring s, u, t, e, f", " ignoring b"]);
        format!("{from} => {to}{turns}{ignoring}{}", self.storing(false, Self::conditions))
    }

    fn conditions(&mut self) -> String {
        let filters = ["not b@N", "count(a around moore) < 4", "chance(0.6)", "x % 3 != k % 3", "k % 4 != 1"];
        let filter = match self.dice.below(6) {
            0..=2 => String::new(),
            3 | 4 => format!(" where {}", self.dice.pick(&filters)),
            _ => format!(" where {}", self.bool(2)),
        };
        let weights =
            ["3", "n", "1 + count(n > 0 around cardinal)", "k % 3", "12 / (u + a@W)", "random(0..2)"];
        match self.dice.below(12) {
            0..=7 => filter,
            8..=10 => format!("{filter} weight {}", self.dice.pick(&weights)),
            _ => format!("{filter} weight {}{}", self.int(1), self.dice.pick(&[" % 5", " % 5", ""])),
        }
    }
}
