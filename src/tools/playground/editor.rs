//! The language server's answers, for the page's editor.

use serde_json::{Value, json};

use super::opening;
use crate::base::Error;
use crate::tools::lsp::Document;
use crate::tools::lsp::protocol::{self, Question, Refusal};

/// All that is shown after each edit.
pub fn analyse(document: &Document) -> Value {
    let mut diagnostics = protocol::diagnostics(document, "");
    for (index, found) in document.diagnostics().iter().enumerate() {
        let fix =
            found.fix.as_ref().map(|fix| json!({ "range": document.range(fix.span), "newText": fix.text }));
        diagnostics[index]["fix"] = json!(fix);
    }
    let highlight = |(span, class)| json!({ "range": document.range(span), "class": class });
    json!({
        "diagnostics": diagnostics,
        "highlights": document.highlights().into_iter().map(highlight).collect::<Value>(),
        "examples": opening::examples(&document.source).ok(),
    })
}

pub fn answer(document: &Document, topic: &str, question: &Question) -> Result<Value, Error> {
    protocol::answer(document, "", topic, question).map_err(|refusal| match refusal {
        Refusal::Unknown => Error::usage(format!("`{topic}` is not supported")),
        Refusal::Invalid(why) | Refusal::Failed(why) => Error::usage(why),
    })
}
