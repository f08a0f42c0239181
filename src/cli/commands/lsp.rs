//! `ca lsp`: the language server, on standard input and output.

use lsp_server::Connection;

use crate::base::Error;
use crate::cli::Exit;
use crate::tools::lsp;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ca lsp")]
pub struct Arguments {
    /// Accepted because some editors pass it; there is no other way to connect
    #[arg(long)]
    stdio: bool,
}

pub fn run(_: &Arguments) -> Result<Exit, Error> {
    let (connection, threads) = Connection::stdio();
    let was_shut_down = lsp::serve(&connection)?;
    drop(connection);
    threads.join().map_err(|cause| Error::usage(format!("cannot talk to the client: {cause}")))?;
    Ok(if was_shut_down { Exit::Success } else { Exit::Failure })
}
