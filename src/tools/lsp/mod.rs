//! A language server for rule files. A [`Document`] has the answers, [`protocol`] puts them in the protocol's terms,
//! and the server talks to an editor. The playground asks the same questions with no server between.

mod completion;
mod document;
mod highlight;
mod hover;
mod navigation;
pub mod protocol;
#[cfg(feature = "cli")]
mod server;

pub use self::document::Document;
#[cfg(feature = "cli")]
pub use self::server::serve;
