//! The language server, as an editor sees it. `‸` in a text marks the cursor.

use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::ca::{Ca, project};

const URI: &str = "file:///r%C3%A8gles/a.rules";

struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
    text: String,
    cursor: Value,
    /// Those that were last published.
    diagnostics: Vec<Value>,
    _folder: Ca,
}

impl Editor {
    fn start() -> Self {
        let folder = Ca::new();
        let mut server = folder.command("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let (text, cursor, diagnostics) = Default::default();
        let mut editor = Self { server, output, text, cursor, diagnostics, _folder: folder };
        assert_eq!(
            editor.request("initialize", json!({ "capabilities": {} })).unwrap()["capabilities"]["hoverProvider"],
            true
        );
        editor.notify("initialized", json!({}));
        editor.notify(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": URI, "version": 0, "text": "" } }),
        );
        editor.published();
        editor
    }

    fn send(&mut self, message: Message) {
        let input = self.server.stdin.as_mut().unwrap();
        message.write(input).and_then(|()| input.flush()).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    fn receive(&mut self) -> Message {
        Message::read(&mut self.output).unwrap().expect("the server has ended")
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.send(Request::new(1.into(), method.into(), params).into());
        let Message::Response(response) = self.receive() else { panic!("no answer to {method}") };
        response.response_result.map_err(|error| error.message)
    }

    fn published(&mut self) {
        let Message::Notification(notification) = self.receive() else { panic!("no diagnostics") };
        self.diagnostics = notification.params["diagnostics"].as_array().unwrap().clone();
    }

    fn write(&mut self, text: &str) -> &mut Self {
        let before = text.split('‸').next().unwrap();
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        (self.text, self.cursor) =
            (text.replace('‸', ""), json!({ "line": before.matches('\n').count(), "character": character }));
        let params = json!({ "textDocument": { "uri": URI, "version": 1 }, "contentChanges": [{ "text": self.text }] });
        self.notify("textDocument/didChange", params);
        self.published();
        self
    }

    fn ask_with(&mut self, question: &str, mut params: Value) -> Result<Value, String> {
        (params["textDocument"], params["position"]) = (json!({ "uri": URI }), self.cursor.clone());
        params["range"] = json!({ "start": self.cursor, "end": self.cursor });
        self.request(&format!("textDocument/{question}"), params)
    }

    fn ask(&mut self, question: &str) -> Value {
        self.ask_with(question, json!({})).unwrap()
    }

    fn bytes(&self, range: &Value) -> std::ops::Range<usize> {
        let [start, end] = [&range["start"], &range["end"]].map(|position| {
            let [line, character] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
            let start: usize = self.text.split_inclusive('\n').take(line).map(str::len).sum();
            let units: Vec<u16> = self.text[start..].encode_utf16().take(character).collect();
            start + String::from_utf16(&units).unwrap().len()
        });
        start..end
    }

    fn edited(&self, edits: &Value) -> String {
        let mut text = self.text.clone();
        for edit in edits.as_array().unwrap().iter().rev() {
            text.replace_range(self.bytes(&edit["range"]), edit["newText"].as_str().unwrap());
        }
        text
    }

    /// The text with brackets around the range of each of some things.
    fn marked(&self, things: &[Value]) -> String {
        let edit = |thing: &Value| json!({ "range": thing["range"], "newText": format!("«{}»", &self.text[self.bytes(&thing["range"])]) });
        self.edited(&things.iter().map(edit).collect())
    }

    fn renamed(&mut self, text: &str, name: &str) -> Result<String, String> {
        let answer = self.write(text).ask_with("rename", json!({ "newName": name }))?;
        Ok(self.edited(&answer["changes"][URI]))
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

fn strings(things: &Value, key: &str) -> Vec<String> {
    things.as_array().unwrap().iter().map(|thing| thing[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn diagnostics_follow_the_text_and_count_in_utf16() {
    let mut editor = Editor::start();
    for (marked, codes) in [
        ("layer 𝔞é\r\n𝔞é = 𝔞é «&&» 𝔞é\r\nlet b = 𝔞é or «größe»", &["syntax", "unknown-name"][..]),
        ("\u{feff}layer «a»; var k = 0; «settle { k = 1 - k }»", &["unused", "hazard"]),
        ("layer a; a = a; legend { \"😀\" a }; input { \"😀«?»\" }", &["general"]),
        ("layer a; a = not a", &[]),
    ] {
        editor.write(&marked.replace(['«', '»'], ""));
        assert_eq!(
            (editor.marked(&editor.diagnostics), strings(&json!(editor.diagnostics), "code").join(" ")),
            (marked.into(), codes.join(" "))
        );
    }
    editor.write("layer a, a");
    assert_eq!(editor.diagnostics[0]["relatedInformation"][0]["message"], "first here");
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": URI } }));
    editor.published();
    assert!(
        editor.diagnostics.is_empty()
            && editor.ask_with("hover", json!({})).unwrap_err().contains("not open")
    );
}

#[test]
fn a_quick_fix_mends_the_error_at_the_cursor() {
    let mut editor = Editor::start();
    let actions = editor.write("layer größe\ngröße = any(größe around moor) or grö‸eß").ask("codeAction");
    assert_eq!(strings(&actions, "title"), ["Write `größe`"]);
    assert_eq!(
        editor.edited(&actions[0]["edit"]["changes"][URI]),
        "layer größe\ngröße = any(größe around moor) or größe"
    );
}

#[test]
fn hover_gives_a_type_and_a_range_or_a_meaning() {
    let mut editor = Editor::start();
    for (text, words) in [
        ("let n = count(a around moore); a = ‸n == 3", "`n` is a `let`: a number in 0..8 at every cell."),
        (
            "graph g { edge moore }; let f‸ar = distance(g, a)",
            "a number from 0 up at every cell, which may be absent.",
        ),
        ("a‸ = true", "    layer a, wind[cardinal]: 0..3\n\n`a` is a layer: a bool at every cell."),
        ("a = ‸wind[N] > 0", "a family of 4, each a number in 0..3 at every cell."),
        ("param rounds = 2 * 5; var k = ‸rounds", "is a param: `10`."),
        ("for d in [N, S] { a = a@‸d }", "is a loop's variable: `N` or `S`."),
        ("let n = 1 +* 2; a = ‸a", "`a` is a layer."),
        ("a = ‸chance(0.5)", "with that probability"),
    ] {
        let hover =
            editor.write(&format!("layer a, wind[cardinal]: 0..3\n{text}").replace("; ", "\n")).ask("hover");
        assert!(hover["contents"]["value"].as_str().unwrap().contains(words), "{hover}");
    }
    assert_eq!(editor.write("layer a # a‸").ask("hover"), Value::Null);
}

#[test]
fn completion_offers_what_is_in_scope_in_a_half_typed_file() {
    let mut editor = Editor::start();
    let world = "layer größe\nrule other { let elsewhere = 1 }\n";
    for (text, wanted, unwanted) in [
        (
            "rule r {\n  let n = 1\n  for d in moore {\n    größe = count(‸",
            "größe n d count around",
            "elsewhere other",
        ),
        ("rule r {\n  if true { let inner = 1 }\n  ‸\n  let later = 2\n}", "größe move", "inner later"),
        ("def near(f, reach2) = any(f around ‸", "f reach2 moore", "elsewhere"),
        ("let early = [e‸ for each in moore]\nlet late = 1", "each", "early late"),
        ("run o‸", "other", "größe count"),
        ("# gr‸", "", "größe count"),
        ("require größe else \"a gr‸", "", "größe count"),
    ] {
        let offers = strings(&editor.write(&format!("{world}{text}")).ask("completion"), "label");
        let is_offered = |word: &str| offers.iter().any(|offer| offer == word);
        assert!(
            wanted.split_whitespace().all(is_offered) && !unwanted.split(' ').any(is_offered),
            "{text}: {offers:?}"
        );
    }
}

#[test]
fn definition_and_references_follow_scope() {
    let mut editor = Editor::start();
    editor.write("layer é, b\nrule é { let b = é; é = b }\nb = ‸é; run é");
    let (definition, references) = (editor.ask("definition"), editor.ask("references"));
    assert_eq!(editor.marked(&[definition]), "layer «é», b\nrule é { let b = é; é = b }\nb = é; run é");
    assert_eq!(
        editor.marked(references.as_array().unwrap()),
        "layer «é», b\nrule é { let b = «é»; «é» = b }\nb = «é»; run é"
    );
    let others =
        editor.ask_with("references", json!({ "context": { "includeDeclaration": false } })).unwrap();
    assert_eq!(others.as_array().unwrap()[..], references.as_array().unwrap()[1..]);
}

#[test]
fn rename_changes_every_use_and_no_meaning() {
    let mut editor = Editor::start();
    let text = "param ‸n = 1; def f(k) = k + n; report n = f(width)\nexample { set n = 2; report n = 3 }";
    let renamed =
        "param 数 = 1; def f(k) = k + 数; report n = f(width)\nexample { set 数 = 2; report n = 3 }";
    assert_eq!(editor.renamed(text, "数").unwrap(), renamed);
    let enums = "layer a: { on, ‸off }, b: { off, far }; example { report r = off }";
    assert_eq!(editor.renamed(enums, "out").unwrap(), enums.replace("‸", "").replace("off", "out"));
    for (name, refusal) in [
        ("k", "clash"),
        ("f", "clash"),
        ("width", "clash"),
        ("if", "cannot be"),
        ("a b", "cannot be"),
        ("", "cannot be"),
    ] {
        assert!(editor.renamed(text, name).unwrap_err().contains(refusal), "{name}");
    }
    assert!(editor.renamed("layer ‸a\na = a &&", "b").unwrap_err().contains("syntax error"));
    assert_eq!(editor.write("let a = ‸width").ask("prepareRename"), Value::Null);
}

#[test]
fn symbols_are_the_top_level_names_and_formatting_keeps_line_ends() {
    let mut editor = Editor::start();
    let symbols = editor.write("layer a,b\r\nrule  r { let n=1 }\r\nparam p=2").ask("documentSymbol");
    assert_eq!(strings(&symbols, "name"), ["a", "b", "r", "p"]);
    assert_eq!(&editor.text[editor.bytes(&symbols[2]["range"])], "rule  r { let n=1 }");
    let edits = editor.ask("formatting");
    assert_eq!(editor.edited(&edits), "layer a, b\r\nrule r { let n = 1 }\r\nparam p = 2\r\n");
    assert_eq!(editor.write("layer  a(").ask("formatting"), json!([]));
}

#[test]
fn a_word_is_coloured_by_what_it_stands_for() {
    let mut editor = Editor::start();
    let tokens =
        editor.write("layer 𝔦, cost # a\n\ncost = any(𝔦 around moore) and 1 > (").ask("semanticTokens/full");
    let [keyword, comment, number, layer] = [0, 1, 3, 4];
    let first_line = [[0, 0, 5, keyword, 0], [0, 6, 2, layer, 0], [0, 4, 4, layer, 0], [0, 5, 3, comment, 0]];
    let data: Vec<u64> = serde_json::from_value(tokens["data"].clone()).unwrap();
    assert_eq!(data[..20], first_line.concat());
    assert_eq!(data[20..22], [2, 0], "a statement that does not parse is coloured too");
    assert_eq!(data[data.len() - 10..], [[0, 7, 3, keyword, 0], [0, 4, 1, number, 0]].concat());
}

#[test]
fn every_question_has_an_answer_while_a_file_is_typed() {
    let (mut editor, text) = (
        Editor::start(),
        std::fs::read_to_string(project("rules/day24.rules")).unwrap().replace("wind", "w𝔦nd"),
    );
    for (end, _) in text.char_indices().step_by(7) {
        editor.write(&text[..end]);
        for question in
            ["hover", "completion", "references", "documentSymbol", "codeAction", "semanticTokens/full"]
        {
            assert!(editor.ask_with(question, json!({})).is_ok(), "{question} at {end}");
        }
    }
    editor.cursor = json!({ "line": 9999, "character": 9999 });
    assert!(editor.ask("completion").is_array());
}

#[test]
fn the_server_outlives_a_bad_request_and_ends_as_the_protocol_says() {
    let mut editor = Editor::start();
    assert!(editor.request("workspace/symbol", json!({})).unwrap_err().contains("not supported"));
    assert!(editor.request("textDocument/hover", json!({})).unwrap_err().contains("textDocument"));
    editor.request("shutdown", Value::Null).unwrap();
    for (mut editor, code) in [(editor, 0), (Editor::start(), 1)] {
        editor.notify("exit", Value::Null);
        assert_eq!(editor.server.wait().unwrap().code(), Some(code));
    }
}

#[test]
fn check_gives_json_as_the_manual_shows_it() {
    let page = std::fs::read_to_string(project("docs/editors.md")).unwrap();
    let shown: Value =
        serde_json::from_str(page.split("```json").nth(1).unwrap().split("```").next().unwrap()).unwrap();
    let ca = Ca::new().file("a.rules", "layer alive\nalive = alvie").file("b.rules", "layer a");
    let json = |line: &str, code| {
        let ran = ca.run(line).fails(code, "");
        assert_eq!(ran.stderr, "");
        serde_json::from_str::<Value>(&ran.stdout).unwrap()
    };
    assert_eq!(json("check --json a.rules", 2), shown);
    assert_eq!(json("check --json life", 0), json!({ "diagnostics": [] }));
    assert_eq!(
        strings(&json("check --json b.rules none.rules a.rules", 2)["diagnostics"], "severity"),
        ["warning", "error", "error"]
    );
}
