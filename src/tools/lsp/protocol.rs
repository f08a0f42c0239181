//! Questions about a document, and their answers, as the protocol spells them.

use serde::Deserialize;
use serde_json::{Value, json};

use super::document::{Document, Position, Range};
use super::highlight::Class;
use crate::base::diagnostic::Code;
use crate::base::{Diagnostic, Remedy, Span};
use crate::lang::resolve::names::Kind;
use crate::lang::syntax::Name;

/// The parts of any request that are read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    position: Option<Position>,
    range: Option<Range>,
    new_name: Option<String>,
    #[serde(default)]
    context: Value,
}

pub enum Refusal {
    /// There is no such topic.
    Unknown,
    Invalid(String),
    Failed(String),
}

pub fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": 1 },
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": ["@"] },
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        "semanticTokensProvider": { "full": true, "legend": { "tokenTypes": Class::ALL, "tokenModifiers": [] } },
    })
}

/// `topic` is what follows `textDocument/` in a request's method.
pub fn answer(document: &Document, uri: &str, topic: &str, question: &Question) -> Result<Value, Refusal> {
    let at = || {
        question
            .position
            .map(|at| document.offset(at))
            .ok_or_else(|| Refusal::Invalid("no position is given".into()))
    };
    let location = |span: Span| json!({ "uri": uri, "range": document.range(span) });
    let edit = |span: Span, text: &str| json!({ "range": document.range(span), "newText": text });
    Ok(match topic {
        "hover" => json!(document.hover(at()?).map(|(span, text)| {
            json!({ "range": document.range(span), "contents": { "kind": "markdown", "value": text } })
        })),
        "completion" => {
            let offers = document.completions(at()?).into_iter();
            offers
                .map(|offer| json!({ "label": offer.word, "kind": offer.kind as u8, "detail": offer.detail }))
                .collect()
        }
        "definition" => json!(document.uses(at()?).map(|uses| location(uses.declaration))),
        "references" => json!(document.uses(at()?).map(|uses| {
            let is_wanted =
                |span: &Span| *span != uses.declaration || question.context["includeDeclaration"] != false;
            uses.all.iter().copied().filter(is_wanted).map(location).collect::<Value>()
        })),
        "prepareRename" => json!(document.uses(at()?).map(|uses| document.range(uses.here))),
        "rename" => {
            let name = question.new_name.as_deref().unwrap_or_default();
            let spans = document.rename(at()?, name).map_err(Refusal::Failed)?;
            json!({ "changes": { uri: spans.into_iter().map(|span| edit(span, name)).collect::<Value>() } })
        }
        "documentSymbol" => {
            let symbol = |(name, kind, whole): (&Name, Kind, Span)| {
                let (range, selection) = (document.range(whole), document.range(name.span));
                json!({ "name": name.text, "detail": kind.noun(), "kind": symbol_kind(kind), "range": range, "selectionRange": selection })
            };
            document.symbols().into_iter().map(symbol).collect()
        }
        "semanticTokens/full" => json!({ "data": semantic_tokens(document) }),
        "formatting" => document.formatted().iter().map(|(span, text)| edit(*span, text)).collect(),
        "codeAction" => {
            let range = question.range.ok_or_else(|| Refusal::Invalid("no range is given".into()))?;
            let (start, end) = (document.offset(range.start), document.offset(range.end));
            let action = |found: &Diagnostic| {
                let fix = found.fix.as_ref().filter(|fix| fix.span.start <= end && start <= fix.span.end)?;
                Some(json!({
                    "title": format!("Write `{}`", fix.text.trim()),
                    "kind": "quickfix",
                    "isPreferred": true,
                    "diagnostics": [diagnostic(found, document, uri)],
                    "edit": { "changes": { uri: [edit(fix.span, &fix.text)] } },
                }))
            };
            document.diagnostics().iter().filter_map(action).collect()
        }
        _ => return Err(Refusal::Unknown),
    })
}

pub fn diagnostics(document: &Document, uri: &str) -> Value {
    document.diagnostics().iter().map(|found| diagnostic(found, document, uri)).collect()
}

fn diagnostic(found: &Diagnostic, document: &Document, uri: &str) -> Value {
    let hints = found.advice(Remedy::to_string).map(|hint| format!("\nhint: {hint}"));
    let related = found.places.iter().skip(1).map(|place| {
        json!({ "location": { "uri": uri, "range": document.range(document.span(place)) }, "message": place.label })
    });
    let is_idle = matches!(found.code, Code::Unused | Code::Unreachable);
    json!({
        "range": document.range(found.places.first().map(|place| document.span(place)).unwrap_or_default()),
        "severity": if found.is_warning { 2 } else { 1 },
        "code": found.code,
        "source": "ca",
        "message": format!("{}{}", found.message, hints.collect::<String>()),
        "relatedInformation": related.collect::<Value>(),
        "tags": if is_idle { json!([1]) } else { json!([]) },
    })
}

/// Five numbers for each token, whose place counts from that of the one before.
fn semantic_tokens(document: &Document) -> Vec<usize> {
    let mut last = Position { line: 0, character: 0 };
    let numbers = |(span, class): (Span, Class)| {
        let Range { start, end } = document.range(span);
        let before = std::mem::replace(&mut last, start);
        let across = start.character - if start.line == before.line { before.character } else { 0 };
        [start.line - before.line, across, end.character - start.character, class as usize, 0]
    };
    document.highlights().into_iter().flat_map(numbers).collect()
}

/// The protocol's number for the nearest of its kinds.
fn symbol_kind(kind: Kind) -> u8 {
    match kind {
        Kind::Rule(_) => 6,
        Kind::Layer(_) => 8,
        Kind::Def(_) => 12,
        Kind::Param(_) | Kind::Let => 14,
        Kind::Order(_) => 18,
        Kind::Graph(_) => 19,
        Kind::Variant => 22,
        _ => 13,
    }
}
