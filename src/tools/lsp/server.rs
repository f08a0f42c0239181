//! The conversation with an editor: which files are open, and when their diagnostics are published.

use std::collections::{BTreeMap, BTreeSet};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Document;
use super::protocol::{self, Question, Refusal};
use crate::base::Error;

/// The parts of any request or notification that are read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    text_document: TextDocument,
    #[serde(default)]
    content_changes: Vec<Change>,
    #[serde(flatten)]
    question: Question,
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

/// Serves a client until it leaves, and says whether it asked to shut down first.
pub fn serve(connection: &Connection) -> Result<bool, Error> {
    let broken =
        |cause: lsp_server::ProtocolError| Error::usage(format!("the client broke the protocol: {cause}"));
    connection.initialize(protocol::capabilities()).map_err(broken)?;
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
                (params["diagnostics"], params["version"]) =
                    (protocol::diagnostics(document, &uri), json!(version));
            }
            self.send(Notification::new("textDocument/publishDiagnostics".into(), params));
        }
    }

    fn respond(&self, Request { id, method, params }: Request) {
        self.send(match self.answer(&method, params) {
            Ok(result) => Response::new_ok(id, result),
            Err(Refusal::Unknown) => Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("`{method}` is not supported"),
            ),
            Err(Refusal::Invalid(why)) => Response::new_err(id, ErrorCode::InvalidParams as i32, why),
            Err(Refusal::Failed(why)) => Response::new_err(id, ErrorCode::RequestFailed as i32, why),
        });
    }

    fn answer(&self, method: &str, params: Value) -> Result<Value, Refusal> {
        let topic = method.strip_prefix("textDocument/").ok_or(Refusal::Unknown)?;
        let params: Params =
            serde_json::from_value(params).map_err(|cause| Refusal::Invalid(cause.to_string()))?;
        let uri = &params.text_document.uri;
        let (document, _) =
            self.documents.get(uri).ok_or_else(|| Refusal::Invalid(format!("{uri} is not open")))?;
        protocol::answer(document, uri, topic, &params.question)
    }
}
