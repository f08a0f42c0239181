//! Rules and an input that are read once, to make many worlds with other params and seeds.

use std::io::Write;

use super::{Request, find_rules, from_stream, from_text, input, open_as, with_layers};
use crate::api::{Options, Rules, World};
use crate::base::{Budget, Diagnostic, Error};
use crate::formats::golly::Pattern;
use crate::formats::stream::Stream;
use crate::lang::syntax::token;

pub struct Model {
    /// With the request's params set.
    pub rules: Rules,
    /// With the request's layers.
    pub options: Options,
    pub warnings: Vec<Diagnostic>,
    /// The pattern that named the rules.
    pattern: Option<Pattern>,
    /// The input's name and its bytes.
    input: Option<(String, Vec<u8>)>,
}

impl Model {
    pub fn read(request: &Request) -> Result<Self, Error> {
        let budget = Budget::new(request.options.max_memory);
        let (rules, pattern) = find_rules(request, &budget)?;
        let (options, warnings) = with_layers(request, &rules)?;
        let read = |path| {
            let mut stream = open_as(path, path, &budget)?;
            Ok::<_, Error>((stream.name.clone(), stream.read_all()?.to_vec()))
        };
        Ok(Self { rules, options, warnings, pattern, input: request.input.map(read).transpose()? })
    }

    /// A world with more params set. The set-up is still to run.
    pub fn world(&self, settings: Vec<(String, String)>) -> Result<World, Error> {
        let (rules, options) =
            (self.rules.with_settings([self.rules.settings.clone(), settings].concat())?, &self.options);
        match (&self.pattern, &self.input) {
            (Some(pattern), _) => input::from_pattern(&rules, pattern.clone(), options),
            (None, Some((name, bytes))) => from_stream(
                &rules,
                Stream::open(&bytes[..], name, &Budget::new(options.max_memory))?,
                options,
            ),
            (None, None) => from_text(&rules, None, options),
        }
    }

    /// A checksum of all that decides a result, but for further params and the seed. Comments do not count.
    pub fn checksum(&self) -> u32 {
        let mut sum = flate2::CrcWriter::new(std::io::sink());
        let mut tokens = token::split(&self.rules.source.text).filter(|token| !token.is_comment());
        let settings: std::collections::BTreeMap<_, _> = self.rules.settings.iter().cloned().collect();
        let layers: Vec<_> =
            self.options.layers.iter().map(|(name, array)| (name, array.window, &array.cells)).collect();
        let pattern = self.pattern.as_ref().map(|it| (&it.cells, &it.tree, it.frame, it.generation));
        let written = tokens
            .try_for_each(|token| write!(sum, "{} ", token.text))
            .and_then(|()| write!(sum, "{settings:?} {layers:?} {pattern:?}"))
            .and_then(|()| self.input.iter().try_for_each(|(_, bytes)| sum.write_all(bytes)));
        written.expect("a sink takes every write");
        sum.crc().sum()
    }
}
