//! A real PostgreSQL server of a test's own.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

/// Gives `test` the URL of an empty database, or says that it was skipped.
pub async fn with_postgres(test: impl AsyncFnOnce(&str)) {
    let mut server = Command::new("node")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/support/postgres.mjs"))
        .env_clear()
        .envs(std::env::vars().filter(|(name, _)| name == "PATH" || name == "CI"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    match BufReader::new(server.stdout.take().unwrap()).lines().next() {
        None => eprintln!("skipped: PostgreSQL is not installed"),
        Some(url) => test(&url.unwrap()).await,
    }
    assert!(server.wait().unwrap().success());
}
