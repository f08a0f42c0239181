//! A playground [`Session`] for one worker. The library does the work, and this only carries it across.

use std::cell::RefCell;

use cellrule::tools::playground::{Reply, Session};
use wasm_bindgen::prelude::*;

thread_local!(static SESSION: RefCell<Session> = RefCell::default());

#[wasm_bindgen]
extern "C" {
    /// The worker's own function, by which it hears of `news`, an `answer`, a `refusal` or a `panic`.
    #[wasm_bindgen(js_namespace = self)]
    fn tell(kind: &str, text: &str, bytes: &[u8]);
}

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| tell("panic", &panic.to_string(), &[])));
}

/// Answers a request through `tell`, whose bytes last only as long as that call.
#[wasm_bindgen]
pub fn ask(request: &str, bytes: &[u8]) {
    let news = |news: Reply| tell("news", &news.json.to_string(), &news.bytes);
    match SESSION.with_borrow_mut(|session| session.ask(request, bytes, news)) {
        Ok(answer) => tell("answer", &answer.json.to_string(), &answer.bytes),
        Err(refusal) => tell("refusal", &refusal, &[]),
    }
}
