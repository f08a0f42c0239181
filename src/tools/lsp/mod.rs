//! A language server for rule files. This module speaks the protocol, and a [`Document`] has the answers.

mod completion;
mod document;
mod hover;
mod navigation;

use std::collections::{BTreeMap, BTreeSet};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use self::document::{Document, Position, Range};
use crate::base::diagnostic::Code;
use crate::base::{Diagnostic, Error, Remedy, Span};
use crate::lang::resolve::names::Kind;
use crate::lang::syntax::Name;

/// The parts of any request or notification that are read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    text_document: TextDocument,
    #[serde(default)]
    content_changes: Vec<Change>,
    position: Option<Position>,
    range: Option<Range>,
    new_name: Option<String>,
    #[serde(default)]
    context: Value,
}

#[derive(Deserialize)]
struct TextDocument {
    uri: String,
    version: Option<i64>,
    text: Option<String>,
}

/// The whole of the new text, as the capabilities ask.
#[derive(Deserialize)]
struct Change {
    text: String,
}

type Refusal = (ErrorCode, String);

/// Serves a client until it leaves, and says whether it asked to shut down first.
pub fn serve(connection: &Connection) -> Result<bool, Error> {
    let broken =
        |cause: lsp_server::ProtocolError| Error::usage(format!("the client broke the protocol: {cause}"));
    let capabilities = json!({
        "textDocumentSync": { "openClose": true, "change": 1 },
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": ["@"] },
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
    });
    connection.initialize(capabilities).map_err(broken)?;
    let mut server = Server { connection, documents: BTreeMap::new(), changed: BTreeSet::new() };
    for message in &connection.receiver {
        match message {
            Message::Request(request) => {
                server.publish();
                if connection.handle_shutdown(&request).map_err(broken)? {
                    return Ok(true);
                }
                server.respond(request);
            }
            Message::Notification(notification) if notification.method == "exit" => break,
            Message::Notification(notification) => server.take_note(notification),
            Message::Response(_) => {}
        }
        // Keys that come faster than a file is checked are taken together.
        if connection.receiver.is_empty() {
            server.publish();
        }
    }
    Ok(false)
}

struct Server<'c> {
    connection: &'c Connection,
    /// By URI, each with its version.
    documents: BTreeMap<String, (Document, Option<i64>)>,
    /// Those whose diagnostics are yet to be published.
    changed: BTreeSet<String>,
}

impl Server<'_> {
    /// If the client has gone, the loop ends by itself.
    fn send(&self, message: impl Into<Message>) {
        let _ = self.connection.sender.send(message.into());
    }

    fn take_note(&mut self, Notification { method, params }: Notification) {
        let Ok(Params { text_document: TextDocument { uri, version, text }, mut content_changes, .. }) =
            serde_json::from_value(params)
        else {
            return;
        };
        match (method.as_str(), text.or(content_changes.pop().map(|change| change.text))) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
                self.documents.insert(uri.clone(), (Document::new(&text), version))
            }
            ("textDocument/didClose", _) => self.documents.remove(&uri),
            _ => return,
        };
        self.changed.insert(uri);
    }

    fn publish(&mut self) {
        for uri in std::mem::take(&mut self.changed) {
            let mut params = json!({ "uri": uri, "diagnostics": [] });
            if let Some((document, version)) = self.documents.get(&uri) {
                let found = document.diagnostics().iter().map(|found| diagnostic(found, document, &uri));
                (params["diagnostics"], params["version"]) = (found.collect(), json!(version));
            }
            self.send(Notification::new("textDocument/publishDiagnostics".into(), params));
        }
    }

    fn respond(&self, Request { id, method, params }: Request) {
        self.send(match self.answer(&method, params) {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    fn answer(&self, method: &str, params: Value) -> Result<Value, Refusal> {
        let unknown = || (ErrorCode::MethodNotFound, format!("`{method}` is not supported"));
        let invalid = |message: String| (ErrorCode::InvalidParams, message);
        let question = method.strip_prefix("textDocument/").ok_or_else(unknown)?;
        let params: Params = serde_json::from_value(params).map_err(|cause| invalid(cause.to_string()))?;
        let uri = &params.text_document.uri;
        let (document, _) = self.documents.get(uri).ok_or_else(|| invalid(format!("{uri} is not open")))?;
        let at = || {
            params
                .position
                .map(|at| document.offset(at))
                .ok_or_else(|| invalid("no position is given".into()))
        };
        let location = |span: Span| json!({ "uri": uri, "range": document.range(span) });
        let edit = |span: Span, text: &str| json!({ "range": document.range(span), "newText": text });
        Ok(match question {
            "hover" => json!(document.hover(at()?).map(|(span, text)| {
                json!({ "range": document.range(span), "contents": { "kind": "markdown", "value": text } })
            })),
            "completion" => {
                let offers = document.completions(at()?).into_iter();
                offers.map(|offer| json!({ "label": offer.word, "kind": offer.kind as u8, "detail": offer.detail })).collect()
            }
            "definition" => json!(document.uses(at()?).map(|uses| location(uses.declaration))),
            "references" => json!(document.uses(at()?).map(|uses| {
                let is_wanted =
                    |span: &Span| *span != uses.declaration || params.context["includeDeclaration"] != false;
                uses.all.iter().copied().filter(is_wanted).map(location).collect::<Value>()
            })),
            "prepareRename" => json!(document.uses(at()?).map(|uses| document.range(uses.here))),
            "rename" => {
                let name = params.new_name.as_deref().unwrap_or_default();
                let spans =
                    document.rename(at()?, name).map_err(|message| (ErrorCode::RequestFailed, message))?;
                json!({ "changes": { uri: spans.into_iter().map(|span| edit(span, name)).collect::<Value>() } })
            }
            "documentSymbol" => {
                let symbol = |(name, kind, whole): (&Name, Kind, Span)| {
                    let (range, selection) = (document.range(whole), document.range(name.span));
                    json!({ "name": name.text, "detail": kind.noun(), "kind": symbol_kind(kind), "range": range, "selectionRange": selection })
                };
                document.symbols().into_iter().map(symbol).collect()
            }
            "formatting" => document.formatted().iter().map(|(span, text)| edit(*span, text)).collect(),
            "codeAction" => {
                let range = params.range.ok_or_else(|| invalid("no range is given".into()))?;
                let (start, end) = (document.offset(range.start), document.offset(range.end));
                let action = |found: &Diagnostic| {
                    let fix =
                        found.fix.as_ref().filter(|fix| fix.span.start <= end && start <= fix.span.end)?;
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
            _ => return Err(unknown()),
        })
    }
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
