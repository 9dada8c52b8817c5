//! The threads that read the models' replies.
//!
//! Waking a thread costs more than reading a token, and tokens wait for a beat anyway. So a reader that is woken
//! often rests between rounds, as a network card holds back its interrupts. A reply stays on one thread,
//! and so in one core's cache.

use std::cell::Cell;
use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle};
use tokio::task::JoinHandle;

/// The most that a rest can delay a reply.
const ROUND: Duration = Duration::from_millis(4);
/// Rounds that may come at once after a quiet time.
const BURST: u32 = 16;
/// Each request adds these, so that connecting and sending wait for no rest.
const ROUNDS_PER_REQUEST: u32 = 8;

thread_local! {
    /// When the rounds so far would have ended, had each taken its full time.
    static OWED_UNTIL: Cell<Instant> = Cell::new(Instant::now());
}

/// Half of the cores, since the rest of the relay has as much to do.
static READERS: LazyLock<Vec<Handle>> = LazyLock::new(|| {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    (0..cores.div_ceil(2)).map(|_| start().expect("the system allows one more thread")).collect()
});

/// On each reader in turn.
pub fn spawn(reading: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    static TURN: AtomicUsize = AtomicUsize::new(0);
    let reader = &READERS[TURN.fetch_add(1, Ordering::Relaxed) % READERS.len()];
    reader.spawn(async {
        OWED_UNTIL.set(OWED_UNTIL.get().checked_sub(ROUND * ROUNDS_PER_REQUEST).unwrap_or_else(Instant::now))
    });
    reader.spawn(reading)
}

fn start() -> std::io::Result<Handle> {
    let runtime = Builder::new_current_thread().enable_all().on_thread_park(rest).build()?;
    let handle = runtime.handle().clone();
    thread::Builder::new()
        .name("model-reader".into())
        .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(handle)
}

fn rest() {
    let now = Instant::now();
    OWED_UNTIL.set(OWED_UNTIL.get().max(now) + ROUND);
    thread::sleep(OWED_UNTIL.get().saturating_duration_since(now + ROUND * BURST));
}
