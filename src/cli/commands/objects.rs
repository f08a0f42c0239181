//! `ca identify` and `ca census`: what a pattern is, and what it leaves behind.

use std::path::PathBuf;

use serde_json::{Map, Value as Json, json};

use crate::api::{World, load};
use crate::base::{Error, counted, escape};
use crate::cli::Exit;
use crate::cli::support::arguments::{LimitFlags, WorldFlags};
use crate::cli::support::monitor::Monitor;
use crate::cli::support::terminal;
use crate::run::Discard;
use crate::tools::objects::{self, Behaviour, Census, Identity, common_name};

pub const IDENTIFY_EXAMPLES: &str = "Examples:
  ca identify glider.rle
  ca identify B36/S23 ship.cells --json";

pub const CENSUS_EXAMPLES: &str = "Examples:
  ca census life
  ca census soup.rle --json";

#[derive(clap::Args)]
pub struct Arguments {
    /// A rule file, a shipped rule's name, a rulestring, or a pattern that names its rule
    rules: PathBuf,
    /// A grid, a pattern or a save; `-` is standard input
    input: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// The rule to step [default: the first, or a save's own]
    #[arg(long, value_name = "NAME")]
    rule: Option<String>,
    #[command(flatten)]
    world: WorldFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

pub fn identify(arguments: &Arguments) -> Result<Exit, Error> {
    arguments.answer(|world, most_steps| {
        let Identity { behaviour, period, shift, transient, apgcode } = objects::identify(world, most_steps)?;
        let shift = &shift[..world.grid().shape.dimensions.max(2)];
        let (kind, every) = (name_of(behaviour), counted(period, "step"));
        let after = if transient > 0 { format!("after {}, ", counted(transient, "step")) } else { String::new() };
        let does = match behaviour {
            Behaviour::Dies => "dies".into(),
            Behaviour::Still => "is still".into(),
            Behaviour::Oscillates => format!("oscillates with period {period}"),
            Behaviour::Moves => {
                format!("moves by {} every {every}", shift.iter().map(i64::to_string).collect::<Vec<_>>().join(","))
            }
        };
        let name = apgcode.as_deref().and_then(common_name);
        let named = name.map_or(String::new(), |name| format!(" ({name})"));
        let code = apgcode.as_ref().map_or(String::new(), |code| format!("apgcode: {code}{named}\n"));
        let json = json!({ "kind": kind, "period": period, "shift": shift, "transient": transient, "apgcode": apgcode });
        Ok((format!("{after}the pattern {does}\n{code}"), json))
    })
}

fn name_of(behaviour: Behaviour) -> &'static str {
    match behaviour {
        Behaviour::Dies => "dies",
        Behaviour::Still => "still",
        Behaviour::Oscillates => "oscillates",
        Behaviour::Moves => "moves",
    }
}

pub fn census(arguments: &Arguments) -> Result<Exit, Error> {
    arguments.answer(|world, most_steps| {
        let Census { step, objects } = objects::census(world, most_steps)?;
        let total: u64 = objects.iter().map(|&(_, count)| count).sum();
        let mut text = format!("{}, settled by step {step}\n", counted(total, "object"));
        let digits = objects.first().map_or(0, |(_, count)| count.to_string().len());
        for (code, count) in &objects {
            let named = common_name(code).map_or_else(|| code.clone(), |name| format!("{name} ({code})"));
            text += &format!("{count:digits$} {named}\n");
        }
        let objects: Map<String, Json> =
            objects.into_iter().map(|(code, count)| (code, count.into())).collect();
        Ok((text, json!({ "step": step, "objects": objects })))
    })
}

impl Arguments {
    /// Prints what `find` makes of the world and the most steps: its text or its JSON.
    fn answer(
        &self,
        find: impl Fn(&mut World, Option<u64>) -> Result<(String, Json), Error>,
    ) -> Result<Exit, Error> {
        let is_json = self.json;
        let last_words = move |error: &Error| {
            let message = error.diagnostics.first().map(|diagnostic| escape(&diagnostic.message));
            if is_json {
                let _ = terminal::print_text(format_args!(
                    "{}\n",
                    json!({ "error": { "kind": error.kind(), "message": message } })
                ));
            }
        };
        // The limit on steps is for the world itself, and not for the copies in which its parts are tried.
        let mut limits = self.limits;
        let (most_steps, monitor) =
            (limits.max_steps.take(), Monitor::start(limits, &self.world, last_words));
        let options = monitor.over(self.world.options());
        let request = self.world.request(&self.rules, self.input.as_deref(), &options);
        let outcome = load::open(&request, &mut Discard).and_then(|mut world| {
            terminal::explain(&world.warnings);
            world.rule = self.rule.clone().or(world.rule.take());
            terminal::explain(world.late_warning(world.rule_id(None)?).as_slice());
            find(&mut world, most_steps)
        });
        monitor.stop();
        let (text, json) = outcome.inspect_err(last_words)?;
        terminal::print_text(if is_json { format!("{json}\n") } else { text }).map(|()| Exit::Success)
    }
}
