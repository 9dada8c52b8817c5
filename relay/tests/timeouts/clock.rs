//! A clock that moves only when a test says so, while sockets and databases are real.

use std::time::{Duration, Instant};

use tokio::task::{spawn_blocking, yield_now};

/// A paused runtime skips ahead whenever it is idle, unless a blocking task runs. This one runs until the
/// result is dropped, and ends the process if that takes too long.
pub fn hold() -> impl Sized {
    let (held, released) = std::sync::mpsc::channel::<()>();
    spawn_blocking(move || {
        if released.recv_timeout(Duration::from_secs(120)) == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
        {
            eprintln!("a test hangs");
            std::process::abort();
        }
    });
    held
}

/// Lets every task do what it can at this time.
pub async fn settle() {
    for _ in 0..4 {
        spawn_blocking(|| std::thread::sleep(Duration::from_millis(2))).await.unwrap();
        for _ in 0..10 {
            yield_now().await;
        }
    }
}

pub async fn pass(seconds: f64) {
    settle().await;
    tokio::time::advance(Duration::from_secs_f64(seconds)).await;
    settle().await;
}

/// Waits in real time, with the clock still.
pub async fn until(what: &str, holds: impl AsyncFn() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < Duration::from_secs(30), "never: {what}");
        settle().await;
    }
}
