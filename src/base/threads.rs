//! The threads that a world may use. Counting the cores and starting threads both wait until a job needs them.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use web_time::Instant;

/// More than this many would only take turns.
const MOST_THREADS: u64 = 256;
/// The address space that a thread takes: its stack, and the arena that glibc's allocator reserves for it.
const THREAD_BYTES: u64 = 72 << 20;
/// Falling asleep and waking takes about as long as this, so a shorter wait is spent awake.
const SHORT_WAIT: Duration = Duration::from_micros(100);

#[derive(Clone, Debug)]
pub struct Threads {
    wanted: Option<usize>,
    /// The threads besides the caller's. `None` if there are none, or the system refused them.
    pool: Arc<OnceLock<Option<ThreadPool>>>,
}

impl Threads {
    /// So many threads, or else one for each core.
    pub fn new(wanted: Option<usize>) -> Self {
        Self { wanted, pool: Arc::default() }
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let count =
                self.wanted.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get));
            // Cells may take half of what `ulimit` allows, and threads half of the rest.
            let room = super::memory::ulimit().map_or(u64::MAX, |bytes| bytes / 4 / THREAD_BYTES);
            let others = NonZero::new((count as u64).min(room).clamp(1, MOST_THREADS) as usize - 1)?;
            ThreadPoolBuilder::new().num_threads(others.get()).build().ok()
        };
        self.pool.get_or_init(start).as_ref()
    }

    /// How many there are. This starts them.
    pub fn count(&self) -> usize {
        1 + self.pool().map_or(0, ThreadPool::current_num_threads)
    }

    /// Does the work on every part, the first on this thread, and returns when all are done.
    pub fn each<T: Send>(&self, parts: Vec<T>, work: impl Fn(T) + Sync) {
        let Some(pool) = self.pool() else { return parts.into_iter().for_each(work) };
        let unfinished = AtomicUsize::new(parts.len().saturating_sub(1));
        pool.in_place_scope(|scope| {
            let mut parts = parts.into_iter();
            let mine = parts.next();
            for part in parts {
                scope.spawn(|_| {
                    work(part);
                    unfinished.fetch_sub(1, Ordering::Release);
                });
            }
            mine.into_iter().for_each(&work);
            let waiting = Instant::now();
            while unfinished.load(Ordering::Acquire) > 0 && waiting.elapsed() < SHORT_WAIT {
                std::hint::spin_loop();
            }
        });
    }
}
