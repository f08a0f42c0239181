//! Rule files, through checking and lowering. Where both engines finish, they must agree.
#![no_main]

use cellrule::{Engine, Rules, Value};
use cellrule_fuzz::{accepted, options, small_save};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(rules) = accepted(Rules::parse(text)) else { return };
    if let Some(fast) = outcome(&rules, Engine::Planes)
        && let Some(plain) = outcome(&rules, Engine::Reference)
    {
        assert_eq!(fast, plain);
    }
});

/// The reports and the last state, from the file's own input or else a small one.
fn outcome(rules: &Rules, engine: Engine) -> Option<(Vec<(String, Value)>, String)> {
    let start = |input: Option<&str>| accepted(rules.world_with(input, &options().engine(engine)));
    let mut world = start(None).or_else(|| start(Some(".#..\n..#.\n###.")))?;
    accepted(world.clone().step(2));
    Some((accepted(world.run())?, small_save(&world)?))
}
