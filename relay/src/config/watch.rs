//! Reloads the config when its file changes, and on SIGHUP, which also rereads the files that it names.

use std::path::Path;
use std::time::Duration;

use crate::{Config, Relay};

const POLL: Duration = Duration::from_millis(500);

impl Relay {
    /// Never returns. A file that is bad is logged, and the config in force stays.
    pub fn watch_config(&self, path: &Path) -> impl Future<Output = ()> + use<> {
        let (relay, path) = (self.clone(), path.to_owned());
        let mut applied = std::fs::read(&path).unwrap_or_default();
        #[cfg(unix)]
        let mut hangup = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())
            .expect("SIGHUP can be handled");
        #[cfg(windows)]
        let mut hangup = tokio::signal::windows::ctrl_break().expect("Ctrl-Break can be handled");
        async move {
            let mut seen = applied.clone();
            loop {
                let was_asked = tokio::time::timeout(POLL, hangup.recv()).await.is_ok();
                let before = std::mem::replace(&mut seen, std::fs::read(&path).unwrap_or_default());
                // A file that is being saved may be empty or cut short, and still be valid.
                let has_settled = seen == before && !seen.is_empty();
                if was_asked || (has_settled && seen != applied) {
                    applied.clone_from(&seen);
                    match Config::load(&path).and_then(|config| relay.reload(config)) {
                        Ok(()) => tracing::info!("the config was reloaded"),
                        Err(error) => {
                            tracing::error!(%error, "the new config was refused; the old one stays in force")
                        }
                    }
                }
            }
        }
    }
}
