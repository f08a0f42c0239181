//! The library's ways in, which take text and readers where the command takes arguments.

use std::io::Read;

use super::input;
use super::rules::rulestring_source;
use crate::api::options::Options;
use crate::api::rules::Rules;
use crate::api::world::World;
use crate::base::error::Error;
use crate::base::memory::Budget;
use crate::formats::stream::Stream;
use crate::run::Discard;

impl Rules {
    /// The rules that a rulestring states, such as `B36/S23` or `345/2/4:T80,40`.
    pub fn from_rulestring(rulestring: &str) -> Result<Self, Error> {
        Self::compile(rulestring_source(rulestring)?, Vec::new())
    }

    /// A world that starts from the text of a grid or a pattern, with the file's set-up carried out. The text of
    /// a [save](World::save) continues where that left off.
    pub fn world(&self, input: &str) -> Result<World, Error> {
        self.world_with(Some(input), &Options::default())
    }

    /// A world with options. Without an input it starts from the file's `input` block, or else blank.
    pub fn world_with(&self, input: Option<&str>, options: &Options) -> Result<World, Error> {
        match input {
            Some(text) => self.read_world(text.as_bytes(), options),
            None => World::from_grid(self, None, options)?.set_up(&mut Discard),
        }
    }

    /// A world from the bytes of a file, which may be gzipped or in UTF-16. A pattern is read a piece at a time.
    pub fn read_world(&self, input: impl Read, options: &Options) -> Result<World, Error> {
        let stream = Stream::open(input, "<input>", &Budget::new(options.max_memory))?;
        input::from_stream(self, stream, options, &mut Discard)
    }
}
