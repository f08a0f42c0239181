//! What the playground's workers ask of the library. A [`Session`] takes a request as JSON, and answers with JSON and
//! some bytes. `web/src/engine/protocol.ts` has the types of both.

mod editor;
mod opening;
mod project;
mod raster;
mod reports;
mod stage;
#[cfg(test)]
mod tests;
mod trail;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use self::project::Project;
use self::raster::View;
use self::stage::{Export, Stage};
use crate::base::{Error, Remedy};
use crate::grid::geometry::Point;
use crate::tools::lsp::Document;
use crate::tools::lsp::protocol::Question;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    Gallery {},
    Shipped { name: String },
    Thumbnail { name: String },
    Recognise { name: String },
    Analyse { text: String },
    Language { text: String, topic: String, question: Question },
    Open { project: Project },
    Seek { step: u64, patience: u64, view: View },
    Explain { cell: Point },
    Export { format: Export },
    Run { project: Project },
    Test { project: Project },
}

/// An answer, or some news on the way to one.
#[derive(Debug)]
pub struct Reply {
    pub json: Value,
    pub bytes: Vec<u8>,
}

impl From<Value> for Reply {
    fn from(json: Value) -> Self {
        Self { json, bytes: Vec::new() }
    }
}

/// Takes what a run prints, as it comes.
pub type Listener = fn(Reply);

/// What a worker keeps from one request to the next.
#[derive(Default)]
pub struct Session {
    /// The last project that opened.
    stage: Option<Stage>,
    /// The last text that was asked about.
    document: Option<(String, Document)>,
}

impl Session {
    /// `bytes` are the project's input, or the file to recognise. An error is worded for the page.
    pub fn ask(&mut self, request: &str, bytes: &[u8], listener: Listener) -> Result<Reply, String> {
        let request = serde_json::from_str(request).map_err(|cause| format!("error: {cause}"))?;
        self.answer(request, bytes, listener).map_err(|error| worded(&error))
    }

    fn answer(&mut self, request: Request, bytes: &[u8], listener: Listener) -> Result<Reply, Error> {
        let with_input = |project: Project| Project { input: Arc::from(bytes), ..project };
        Ok(match request {
            Request::Gallery {} => opening::gallery().into(),
            Request::Shipped { name } => opening::shipped(&name)?.to_json().into(),
            Request::Thumbnail { name } => Reply { json: json!({}), bytes: opening::thumbnail(&name)? },
            Request::Recognise { name } => opening::recognise(&name, bytes)?.into(),
            Request::Analyse { text } => editor::analyse(self.document(text)).into(),
            Request::Language { text, topic, question } => {
                editor::answer(self.document(text), &topic, &question)?.into()
            }
            Request::Open { project } => {
                let project = with_input(project);
                let is_continued = self.stage.as_mut().is_some_and(|stage| stage.repaint(&project));
                if !is_continued {
                    self.stage = Some(Stage::open(project)?);
                }
                self.stage()?.describe(is_continued).into()
            }
            Request::Seek { step, patience, view } => self.stage()?.seek(step, patience, &view)?,
            Request::Explain { cell } => self.stage()?.explain(cell)?.into(),
            Request::Export { format } => self.stage()?.export(format)?,
            Request::Run { project } => reports::run(&with_input(project), listener)?.into(),
            Request::Test { project } => {
                let (rules, options) = (project.rules()?.0, project::options());
                json!(crate::tools::test_examples(&rules, &options)?).into()
            }
        })
    }

    fn stage(&mut self) -> Result<&mut Stage, Error> {
        self.stage.as_mut().ok_or_else(|| Error::usage("there is no world yet"))
    }

    fn document(&mut self, text: String) -> &Document {
        self.document.take_if(|(earlier, _)| *earlier != text);
        &self.document.get_or_insert_with(|| (text.clone(), Document::new(&text))).1
    }
}

fn worded(error: &Error) -> String {
    error.render(false, word)
}

/// The library's remedies, in terms of the page.
fn word(remedy: &Remedy) -> String {
    String::from(match remedy {
        Remedy::RaiseMemory | Remedy::Unpack => {
            "that is the playground's limit; the `ca` command can use more"
        }
        Remedy::GiveInput | Remedy::TryInput => "paste an input under Input, or drop a file on the page",
        Remedy::ChooseRule => "the save was stepping that rule; choose another under Params",
        Remedy::SetParams => "the params have the save's values, unless they are changed under Params",
        Remedy::ListShipped | Remedy::StartFromShipped => "the gallery has the shipped rules",
        Remedy::PaintLess | Remedy::FilmLess => {
            "download a save, and paint a part of it with `ca run --window`"
        }
        Remedy::NameRules(_) => "drop its rule file or table on the page first",
        _ => return remedy.to_string(),
    })
}
