//! Runs the `ca` binary in a folder of its own.
//!
//! ```ignore
//! Ca::new().file("a.rules", RULES).stdin("#").run("run a.rules -").prints("cells: 1\n");
//! ```

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

pub const GLIDER: &str = ".#.\n..#\n###\n";

/// A temporary folder, with the standard input and the environment for commands that are run in it.
pub struct Ca {
    folder: TempDir,
    stdin: Vec<u8>,
    environment: Vec<(String, String)>,
}

/// What a command did.
#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The absolute path of a file in the repository.
pub fn project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

impl Ca {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), stdin: Vec::new(), environment: Vec::new() }
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    /// Copies a file of the repository to the same relative path.
    pub fn copy(self, path: &str) -> Self {
        self.file(path, std::fs::read(project(path)).unwrap())
    }

    pub fn stdin(self, content: impl Into<Vec<u8>>) -> Self {
        Self { stdin: content.into(), ..self }
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `ca` with arguments that are separated by spaces.
    pub fn run(&self, line: &str) -> Ran {
        self.run_with(line.split_whitespace())
    }

    pub fn run_with<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Ran {
        self.command("").args(arguments).output().unwrap().into()
    }

    /// The command that [`Self::run`] would run, for a test that needs pipes or signals.
    pub fn command(&self, line: &str) -> Command {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(&self.stdin).and_then(|()| stdin.rewind()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_ca"));
        command.args(line.split_whitespace()).current_dir(&self.folder).stdin(stdin);
        command
            .env_remove("CA_RULE_PATH")
            .env_remove("NO_COLOR")
            .env_remove("CLICOLOR_FORCE")
            .envs(self.environment.clone());
        command
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    /// Asserts success and an empty standard error, and gives standard output.
    #[track_caller]
    pub fn succeeds(self) -> String {
        assert!(self.code == Some(0) && self.stderr.is_empty(), "{self}");
        self.stdout
    }

    /// Asserts success, with exactly this on standard output.
    #[track_caller]
    pub fn prints(self, expected: &str) {
        assert_eq!(self.succeeds(), expected);
    }

    /// Asserts the exit code, and that standard error holds `message`.
    #[track_caller]
    pub fn fails(self, code: i32, message: &str) -> Self {
        assert!(
            self.code == Some(code) && self.stderr.contains(message),
            "wanted {code}, {message:?}:\n{self}"
        );
        self
    }
}

/// Both streams and the exit code, for a snapshot.
impl std::fmt::Display for Ran {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.stdout)?;
        if !self.stderr.is_empty() {
            write!(f, "--- stderr\n{}", self.stderr)?;
        }
        writeln!(f, "--- exit {}", self.code.map_or("by signal".into(), |code| code.to_string()))
    }
}
