//! What every fuzz target asks of `cellrule`, besides that it does not panic, hang or outgrow its memory limit.

use std::time::Duration;

use cellrule::{Error, Options, Rules, World};

/// Writing out more cells than this would take most of the fuzzer's time.
const MOST_CELLS: u64 = 20_000;

/// Limits that keep each case short.
pub fn options() -> Options {
    Options::default().threads(1).max_memory(1 << 20).max_steps(12).timeout(Duration::from_millis(100))
}

/// The value, or else `None` for an error that is fit for a terminal: short lines, and no control characters.
pub fn accepted<T>(outcome: Result<T, Error>) -> Option<T> {
    let test = |error: &Error| {
        let message = error.to_string();
        assert!(message.starts_with("error: "), "{message:?}");
        assert!(message.chars().all(|c| c == '\n' || !c.is_control()), "{message:?}");
        assert!(message.lines().all(|line| line.chars().count() < 2_000), "{message:?}");
    };
    outcome.inspect_err(test).ok()
}

/// Reads an input, steps it, and tests that its save reads back as the same world.
pub fn exercise(rules: &Rules, input: &[u8]) {
    let Some(mut world) = accepted(rules.read_world(input, &options())) else { return };
    accepted(world.step(1));
    if let Some(save) = small_save(&world) {
        let again = rules.world(&save).expect("a save reads back");
        assert_eq!(again.save().expect("a save can be written again"), save);
    }
}

/// The world's save, unless it has many cells.
pub fn small_save(world: &World) -> Option<String> {
    accepted(world.population())?.is_none_or(|cells| cells <= MOST_CELLS).then(|| accepted(world.save()))?
}
