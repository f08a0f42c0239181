//! A world at any step. Steps are deterministic, so going back is going forward again from an earlier copy.
//!
//! Few copies are kept: close together near the present, and ever further apart towards the start.

use crate::api::World;
use crate::base::{Error, ErrorKind};

const MOST_COPIES: usize = 64;
/// About how much memory the copies may hold.
const HISTORY_BYTES: u64 = 128 << 20;

pub struct Timeline {
    /// In order of their steps. The first is the start, and the last is the present.
    copies: Vec<World>,
    room: usize,
}

impl Timeline {
    pub fn new(start: World) -> Self {
        Self { copies: vec![start], room: MOST_COPIES }
    }

    pub fn now(&self) -> &World {
        &self.copies[self.copies.len() - 1]
    }

    /// The present, to be changed from outside the rules.
    #[cfg(any(test, feature = "playground"))]
    pub fn now_mut(&mut self) -> &mut World {
        self.copies.last_mut().expect("the start is always kept")
    }

    /// Goes back to the latest copy that is not past `step`, or to the start.
    pub fn rewind(&mut self, step: u64) {
        self.copies.truncate(self.copies.partition_point(|copy| copy.steps() <= step).max(1));
    }

    /// Keeps as many copies as there is room for, if each holds so many bytes.
    pub fn weigh(&mut self, bytes: u64) {
        self.room = ((HISTORY_BYTES / bytes.max(1)) as usize).clamp(2, MOST_COPIES);
    }

    /// Goes forward. A failure changes nothing, and gives the last step that can be reached.
    pub fn advance(&mut self, steps: u64) -> Result<(), (Error, u64)> {
        let mut world = self.now().clone();
        match world.step(steps) {
            // The copies count against the world's memory, and the world comes first.
            Err(error) if error.kind() == ErrorKind::Limit && self.copies.len() > 2 => {
                drop(world);
                self.copies.drain(1..self.copies.len() - 1);
                self.advance(steps)
            }
            Err(error) => Err((error, world.steps())),
            Ok(()) => {
                self.copies.push(world);
                self.thin();
                Ok(())
            }
        }
    }

    /// Drops the copies that leave the smallest gaps for their age.
    fn thin(&mut self) {
        while self.copies.len() > self.room {
            let step = |index: usize| u128::from(self.copies[index].steps());
            let last = self.copies.len() - 1;
            let loss =
                |&index: &usize| ((step(index + 1) - step(index - 1)) << 32) / (step(last) - step(index));
            self.copies.remove((1..last).min_by_key(loss).expect("there is room for two copies"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::rules::Rules;

    #[test]
    fn history_is_bounded_and_densest_near_the_present() {
        let mut timeline = Timeline::new(Rules::shipped("life").unwrap().world("###").unwrap());
        (0..1000).for_each(|_| timeline.advance(1).unwrap());
        assert_eq!(timeline.copies.len(), MOST_COPIES);
        for age in [1, 5, 50, 500, 1000] {
            timeline.rewind(1000 - age);
            assert!((age..=age + age / 3).contains(&(1000 - timeline.now().steps())), "{age}");
        }
    }
}
