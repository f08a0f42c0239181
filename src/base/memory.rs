//! The memory that a world may use. Whatever grows with the grid claims its bytes before it allocates them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::base::error::{Error, ErrorKind};
use crate::base::remedy::Remedy;

/// Any machine can spare this much, so smaller jobs never ask the system what it has.
const ALWAYS_SAFE_BYTES: u64 = 64 << 20;
/// The default where the system does not say how much memory it has.
const FALLBACK_BYTES: u64 = 4 << 30;

/// A limit, shared by its clones, and the bytes claimed against it.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    ledger: Arc<Ledger>,
    /// A buffer of up to so many bytes is tested against the limit, and then not counted.
    petty_bytes: u64,
}

#[derive(Debug, Default)]
struct Ledger {
    limit: Option<u64>,
    /// Stands in for the share of the machine, if it is less.
    lower_default: OnceLock<u64>,
    claimed: AtomicU64,
}

/// Bytes that return to their budget when this is dropped.
#[derive(Debug)]
pub struct Claim {
    budget: Budget,
    bytes: u64,
}

/// A job asked for more than its budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory {
    needed: u64,
    limit: u64,
}

impl Budget {
    /// A budget of `limit` bytes, or else of half the machine's memory.
    pub fn new(limit: Option<u64>) -> Self {
        Self { ledger: Arc::new(Ledger { limit, ..Ledger::default() }), petty_bytes: 0 }
    }

    /// The same limit, for one of several threads that take many small buffers, and would fight over the count.
    pub fn for_thread(&self) -> Self {
        Self { petty_bytes: 16 << 10, ..self.clone() }
    }

    /// As [`Self::claim`], or no claim if the bytes are too few to count.
    #[inline]
    pub fn claim_unless_petty(&self, bytes: u64) -> Result<Option<Claim>, OutOfMemory> {
        if bytes <= self.petty_bytes {
            self.allows(bytes).map(|()| None)
        } else {
            self.claim(bytes).map(Some)
        }
    }

    pub fn stated_limit(&self) -> Option<u64> {
        self.ledger.limit
    }

    /// From now on allows at most `bytes`, unless a limit was stated.
    pub fn lower_default(&self, bytes: u64) {
        self.ledger.lower_default.get_or_init(|| bytes);
    }

    /// Tests that `bytes` more would fit.
    pub fn allows(&self, bytes: u64) -> Result<(), OutOfMemory> {
        let needed = self.ledger.claimed.load(Ordering::Relaxed).saturating_add(bytes);
        let limit = match self.ledger.limit {
            Some(limit) => limit,
            None if needed <= ALWAYS_SAFE_BYTES => return Ok(()),
            None => share_of_machine().min(*self.ledger.lower_default.get().unwrap_or(&u64::MAX)),
        };
        if needed > limit { Err(OutOfMemory { needed, limit }) } else { Ok(()) }
    }

    /// A claim to nothing yet.
    pub fn reserve(&self) -> Claim {
        Claim { budget: self.clone(), bytes: 0 }
    }

    pub fn claim(&self, bytes: u64) -> Result<Claim, OutOfMemory> {
        self.allows(bytes)?;
        self.ledger.claimed.fetch_add(bytes, Ordering::Relaxed);
        Ok(Claim { budget: self.clone(), bytes })
    }
}

impl Claim {
    /// Makes it a claim to at least `bytes`, for something that grows.
    pub fn grow_to(&mut self, bytes: u64) -> Result<(), OutOfMemory> {
        if bytes > self.bytes {
            let mut more = self.budget.claim(bytes - self.bytes)?;
            self.bytes += std::mem::take(&mut more.bytes);
        }
        Ok(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.budget.ledger.claimed.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

impl std::fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match [self.needed, self.limit].map(size) {
            [needed, limit] if needed == limit => {
                write!(f, "this needs more than {limit} of memory, which is the maximum")
            }
            [needed, limit] => {
                write!(f, "this needs at least {needed} of memory, and the maximum is {limit}")
            }
        }
    }
}

impl From<OutOfMemory> for Error {
    fn from(shortage: OutOfMemory) -> Self {
        Error::new(ErrorKind::Limit, shortage.to_string()).with_remedy(Remedy::RaiseMemory)
    }
}

/// Measures the whole process against a limit, which catches whatever is too small or too brief to be claimed.
pub struct Gauge {
    system: System,
    this: Pid,
    limit: u64,
}

impl Gauge {
    /// The program itself, and what any small job needs, fit in this much.
    const LEAST_BYTES: u64 = 32 << 20;
    /// Faster than a few cores can fill fresh pages.
    const BYTES_A_SECOND: f64 = 8e9;

    pub fn new(limit: u64) -> Option<Self> {
        Some(Self { system: System::new().ok()?, this: sysinfo::get_current_pid().ok()?, limit })
    }

    /// Fails once the process is an eighth over the limit, and otherwise says how soon to read again.
    pub fn read(&mut self) -> Result<Duration, OutOfMemory> {
        let details = ProcessRefreshKind::nothing().without_tasks().with_memory();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&[self.this]), false, details);
        let (needed, limit) =
            (self.system.process(self.this).map_or(0, |process| process.memory()), self.limit);
        let most = limit.saturating_add(limit / 8).max(Self::LEAST_BYTES);
        let room = most.checked_sub(needed).ok_or(OutOfMemory { needed, limit })?;
        Ok(Duration::from_secs_f64((room as f64 + most as f64 / 16.0) / Self::BYTES_A_SECOND))
    }
}

fn size(bytes: u64) -> String {
    let units = ["bytes", "K", "M", "G", "T", "P", "E"];
    let power = (bytes.max(1).ilog2() / 10) as usize;
    let amount = format!("{:.1}", bytes as f64 / (1u64 << (10 * power)) as f64);
    format!("{}{}{}", amount.trim_end_matches(".0"), if power == 0 { " " } else { "" }, units[power])
}

/// Half of the machine's memory, or of what its control group or `ulimit` allows if that is less.
fn share_of_machine() -> u64 {
    static SHARE: OnceLock<u64> = OnceLock::new();
    *SHARE.get_or_init(|| {
        let least = [machine_bytes(), ulimit()].into_iter().flatten().min();
        least.map_or(FALLBACK_BYTES, |bytes| bytes / 2).max(ALWAYS_SAFE_BYTES)
    })
}

fn machine_bytes() -> Option<u64> {
    let (mut system, this) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    let (only_this, no_details) = (ProcessesToUpdate::Some(&[this]), ProcessRefreshKind::nothing());
    system.refresh_processes_specifics(only_this, false, no_details);
    let group = system.process(this).and_then(|process| process.cgroup_limits());
    Some(group.map_or(system.total_memory(), |group| group.total_memory)).filter(|&bytes| bytes > 0)
}

/// The address space that `ulimit` allows.
pub fn ulimit() -> Option<u64> {
    cfg_select! {
        unix => [rlimit::Resource::AS, rlimit::Resource::DATA].iter().flat_map(|it| it.get_soft()).min(),
        _ => None,
    }
}
