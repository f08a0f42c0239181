//! When to hand a world over to HashLife, and when to hand it back.
//!
//! Nothing tells beforehand whether a pattern is regular enough, so HashLife is tried, on an allowance of time. Each
//! jump earns what its steps would have cost on planes, and the trial ends when the allowance is spent. All the
//! trials that end so take a small share of a run. Times are in seconds.

use web_time::Instant;

/// Of a run's time on planes, past and to come. A soup's steps get cheaper, so its real share is a few times this.
const SHARE: f64 = 0.015;
/// A trial waits until its allowance is so many times all those before it.
const LOSS_GROWTH: f64 = 2.0;
/// However long the run is to be, it first loses no more than this, and the time of so many steps.
const FIRST_LOSS: f64 = 0.25;
const FIRST_LOSS_STEPS: f64 = 400.0;
/// A smaller allowance would go on setting up, and on converting the cells.
const LEAST_ALLOWANCE: f64 = 300e-6;
const LEAST_ALLOWANCE_STEPS: f64 = 50.0;
/// With so many steps to go, and so many words in a plane, even the first steps on planes cost more than a look at the tree.
const EARLY_STEPS: u64 = 1 << 14;
const EARLY_WORDS: usize = 1 << 16;
/// About what Life costs on planes with AVX-512, for each step and for each of its tiles, and to lay a tile out.
const STEP_COST: f64 = 1e-6;
const TILE_COST: f64 = 100e-9;
const TILE_LAYOUT_COST: f64 = 2e-6;

#[derive(Clone, Default)]
pub struct Pace {
    /// When the present run was last seen on planes, and how many steps it had left.
    last_seen: Option<(Instant, u64)>,
    /// What a step cost between the two sightings before that.
    earlier_cost: Option<f64>,
    has_looked_early: bool,
    on_planes: f64,
    /// The allowances that have been spent.
    lost: f64,
    /// What a step would cost on planes, with so many tiles.
    step_cost: f64,
    tiles: f64,
    allowance: f64,
    /// What is left of it, with the latest earnings.
    balance: f64,
}

impl Pace {
    /// Notes that a run on planes has so many steps left, and says whether HashLife is worth a trial.
    #[inline]
    pub fn is_worth_trying(&mut self, left: u64) -> bool {
        let now = Instant::now();
        let Some((then, before)) = self.last_seen.replace((now, left)).filter(|&(_, before)| before > left)
        else {
            return false;
        };
        let spent = (now - then).as_secs_f64();
        self.on_planes += spent;
        // The lesser of two leaves out compiling, and most of what other programs take.
        let cost = spent / (before - left) as f64;
        let Some(earlier) = self.earlier_cost.replace(cost) else { return false };
        self.step_cost = cost.min(earlier);
        self.allow(left);
        self.allowance
            >= (LEAST_ALLOWANCE + LEAST_ALLOWANCE_STEPS * self.step_cost).max(LOSS_GROWTH * self.lost)
    }

    /// Whether to try HashLife before any step has been timed. That is done at most once.
    #[inline]
    pub fn is_worth_a_look(&mut self, left: u64, plane_words: usize) -> bool {
        left >= EARLY_STEPS
            && plane_words >= EARLY_WORDS
            && !self.is_timed()
            && !std::mem::replace(&mut self.has_looked_early, true)
    }

    pub fn is_timed(&self) -> bool {
        self.step_cost > 0.0
    }

    fn allow(&mut self, left: u64) {
        let share = SHARE * (self.on_planes + self.step_cost * left as f64);
        let most = FIRST_LOSS + FIRST_LOSS_STEPS * self.step_cost + self.on_planes / 2.0;
        self.allowance = share.min(most) - self.lost;
        self.balance = self.allowance;
    }

    /// Notes the size of a world that has come from planes.
    pub fn measure(&mut self, tiles: u64) {
        self.tiles = tiles as f64;
    }

    /// Starts a trial on a world that has not been on planes, or has grown since.
    pub fn estimate(&mut self, tiles: u64, left: u64) {
        let tile_cost = if self.tiles > 0.0 { (self.step_cost - STEP_COST) / self.tiles } else { 0.0 };
        self.tiles = tiles as f64;
        self.step_cost = STEP_COST + self.tiles * tile_cost.max(TILE_COST);
        self.allow(left);
        self.allowance = self.allowance.max(LEAST_ALLOWANCE + self.tiles * TILE_LAYOUT_COST);
        self.balance = self.allowance;
    }

    /// Allows a world that is no soup as long as planes would take, at least at first.
    pub fn trust(&mut self, left: u64) {
        let most = FIRST_LOSS + FIRST_LOSS_STEPS * self.step_cost;
        self.allow_at_least(most.min(self.step_cost * left as f64) - self.lost);
    }

    pub fn allow_at_least(&mut self, time: f64) {
        self.allowance = self.allowance.max(time);
        self.balance = self.allowance;
    }

    /// Whether the world is clearly larger than when its cost was last known.
    pub fn has_outgrown(&self, tiles: u64) -> bool {
        tiles as f64 > 1.25 * self.tiles
    }

    pub fn balance(&self) -> f64 {
        self.balance
    }

    pub fn spend(&mut self, time: f64) {
        self.balance -= time;
    }

    /// Old earnings lapse, so that a world which has turned to chaos is soon handed back.
    pub fn earn(&mut self, steps: u64) {
        let earned = steps as f64 * self.step_cost;
        self.balance = (self.balance + earned).min(self.allowance + 2.0 * earned);
    }

    /// Goes on for a while with a world that planes cannot hold.
    pub fn extend(&mut self) {
        self.allowance = (2.0 * self.allowance).max(FIRST_LOSS);
        self.balance = self.allowance;
    }

    /// Ends a trial.
    pub fn give_up(&mut self) {
        self.lost += self.allowance.max(0.0);
        (self.last_seen, self.earlier_cost, self.tiles) = (None, None, 0.0);
    }
}
