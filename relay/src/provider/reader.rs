//! The thread that reads the models' replies.
//!
//! Waking a thread costs more than reading a token, and tokens wait for a beat anyway. So when it is woken
//! often it rests between rounds, as a network card holds back its interrupts.
//!
//! There must be only one, and every request must be sent from it: a kept connection stays on the thread that
//! opened it, and each chunk that crossed to another would wait for a rest.

use std::cell::Cell;
use std::sync::LazyLock;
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

static READER: LazyLock<Handle> = LazyLock::new(|| start().expect("the system allows one more thread"));

thread_local! {
    /// When the rounds so far would have ended, had each taken its full time.
    static OWED_UNTIL: Cell<Instant> = Cell::new(Instant::now());
}

pub fn spawn(reading: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    READER.spawn(async {
        let forgiven = OWED_UNTIL.get().checked_sub(ROUND * ROUNDS_PER_REQUEST);
        OWED_UNTIL.set(forgiven.unwrap_or_else(Instant::now));
    });
    READER.spawn(reading)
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
