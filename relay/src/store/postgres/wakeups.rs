//! Tells other relays, through `NOTIFY`, which sessions have changed. It only makes them quick: they also poll.
//!
//! Notifying takes a lock on the whole database at commit, so it is kept out of the appends.

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::time::Duration;

use tokio::sync::{Mutex, mpsc};
use tokio_postgres::AsyncMessage;
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::task::AbortOnDropHandle;

use super::connect::{Connections, PostgresSettings};
use crate::store::SessionKey;

const BACKLOG: usize = 8192;
/// PostgreSQL takes 8,000 bytes, and one key may add about 1,400.
const FULL_PAYLOAD_BYTES: usize = 6000;

pub struct Wakeups {
    outgoing: mpsc::Sender<SessionKey>,
    incoming: Mutex<mpsc::Receiver<SessionKey>>,
    _listener: AbortOnDropHandle<()>,
}

impl Wakeups {
    pub fn start(connections: Connections, settings: PostgresSettings, tls: MakeRustlsConnect) -> Self {
        let node = uuid::Uuid::new_v4().to_string();
        let ((outgoing, changed), (heard, incoming)) = (mpsc::channel(BACKLOG), mpsc::channel(BACKLOG));
        tokio::spawn(announce(connections, node.clone(), changed));
        let listener = tokio::spawn(async move {
            loop {
                if let Err(error) = listen(&settings, tls.clone(), &node, &heard).await {
                    tracing::debug!(%error, "not listening for other relays; polling goes on");
                }
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        });
        Self { outgoing, incoming: Mutex::new(incoming), _listener: AbortOnDropHandle::new(listener) }
    }

    pub fn send(&self, key: SessionKey) {
        self.outgoing.try_send(key).ok();
    }

    pub async fn receive(&self) -> Vec<SessionKey> {
        let mut keys = Vec::new();
        self.incoming.lock().await.recv_many(&mut keys, BACKLOG).await;
        keys
    }
}

/// A payload is the sender's name, then one key on each line.
async fn announce(connections: Connections, node: String, mut changed: mpsc::Receiver<SessionKey>) {
    let mut keys = Vec::new();
    while changed.recv_many(&mut keys, BACKLOG).await > 0 {
        let mut payloads = Vec::<String>::new();
        for key in keys.drain(..).collect::<BTreeSet<_>>() {
            let line = serde_json::to_string(&key).expect("keys are plain data");
            match payloads.last_mut().filter(|payload| payload.len() < FULL_PAYLOAD_BYTES) {
                Some(payload) => *payload += &format!("\n{line}"),
                None => payloads.push(format!("{node}\n{line}")),
            }
        }
        connections.query("SELECT pg_notify('chat_changed', unnest($1::text[]))", &[&payloads]).await.ok();
    }
}

async fn listen(
    settings: &PostgresSettings,
    tls: MakeRustlsConnect,
    node: &str,
    heard: &mpsc::Sender<SessionKey>,
) -> Result<(), tokio_postgres::Error> {
    let (client, mut connection) = settings.0.connect(tls).await?;
    let receiving = async {
        while let Some(message) = poll_fn(|context| connection.poll_message(context)).await {
            if let AsyncMessage::Notification(notification) = message?
                && !notification.payload().starts_with(node)
            {
                let keys =
                    notification.payload().lines().skip(1).filter_map(|line| serde_json::from_str(line).ok());
                keys.for_each(|key| drop(heard.try_send(key)));
            }
        }
        Ok(())
    };
    tokio::try_join!(client.batch_execute("LISTEN chat_changed"), receiving).map(drop)
}
