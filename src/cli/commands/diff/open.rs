//! Opens two variants on one input.

use std::path::Path;

use super::Arguments;
use crate::api::load::{self, Request};
use crate::api::{Options, Rules, World};
use crate::base::Error;
use crate::cli::support::spool::{is_stream, spool};
use crate::cli::support::terminal;
use crate::run::Discard;

pub fn worlds(arguments: &Arguments, options: &Options) -> Result<[World; 2], Error> {
    let rules = [&*arguments.rules_a, &*arguments.rules_b];
    if rules.into_iter().chain(arguments.input.as_deref()).filter(|&path| path == Path::new("-")).count() > 1
    {
        return Err(Error::usage("standard input can stand for only one of the files"));
    }
    let copy = spool(arguments.input.as_deref())?;
    let settings = &arguments.world.settings;
    let params = rules.map(|rules| if settings.is_empty() { None } else { params(rules) });
    let open = |side: usize| {
        // A param that only one variant has is set in that one.
        let has = |side: usize, name: &String| params[side].as_ref().map(|params| params.contains(name));
        let is_for_other =
            |name: &String| has(side, name) == Some(false) && has(1 - side, name) != Some(false);
        let settings: Vec<_> = settings.iter().filter(|(name, _)| !is_for_other(name)).cloned().collect();
        let (input, copy) = (arguments.input.as_deref(), copy.as_deref());
        let request =
            Request { copy, settings: &settings, ..arguments.world.request(rules[side], input, options) };
        load::open(&request, &mut Discard).inspect(|world| terminal::explain(&world.warnings))
    };
    Ok([open(0)?, open(1)?])
}

/// The names of a variant's params, if it is sound and can be read twice.
fn params(rules: &Path) -> Option<Vec<String>> {
    let source = (!is_stream(rules)).then(|| load::rule_source(rules).ok())??;
    let program = Rules::compile(source, Vec::new()).ok()?.program;
    Some(program.params.iter().map(|(name, _)| name.clone()).collect())
}
