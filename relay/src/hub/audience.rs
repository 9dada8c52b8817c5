//! The streams that follow one session.
//!
//! Invariant: a stream gets every frame after its snapshot, or it is cut off and must hydrate again.

use std::sync::{Arc, Weak};

use chat_proto::Wire;
use chat_proto::transport::ServerFrame;
use chat_proto::transport::server_frame::Frame;
use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::tungstenite::Utf8Bytes;
use tokio_util::sync::CancellationToken;

/// Commits that may wait for a reader: about twelve seconds of an answer.
const BACKLOG: usize = 256;

/// The frames of one commit, encoded once for all who follow.
pub struct Frames {
    encoded: Arc<[Utf8Bytes]>,
    subscription: Weak<oneshot::Sender<()>>,
}

impl Frames {
    /// `None` if their subscription has ended. A newer one to the same session would get them twice.
    pub fn if_wanted(self) -> Option<Arc<[Utf8Bytes]>> {
        (self.subscription.strong_count() > 0).then_some(self.encoded)
    }
}

pub fn encode_frame(frame: Frame) -> Utf8Bytes {
    ServerFrame { frame: Some(frame) }.to_text().into()
}

/// The way into one connection.
#[derive(Clone)]
pub struct Outlet {
    pub client_id: String,
    frames: mpsc::Sender<Frames>,
    /// Cancelled when the connection would miss a frame.
    pub cut_off: CancellationToken,
}

impl Outlet {
    pub fn new(client_id: String, cut_off: CancellationToken) -> (Self, mpsc::Receiver<Frames>) {
        let (frames, backlog) = mpsc::channel(BACKLOG);
        (Self { client_id, frames, cut_off }, backlog)
    }
}

/// Dropping it ends the subscription.
pub struct Subscription(#[expect(dead_code, reason = "only its drop is observed")] Arc<oneshot::Sender<()>>);

#[derive(Default)]
pub struct Audience {
    members: Vec<(u64, Outlet, Weak<oneshot::Sender<()>>)>,
    departures: FuturesUnordered<BoxFuture<'static, u64>>,
    next_id: u64,
}

impl Audience {
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn join(&mut self, outlet: Outlet) -> Subscription {
        let (id, (subscription, dropped)) = (self.next_id, oneshot::channel());
        self.next_id += 1;
        let subscription = Arc::new(subscription);
        self.members.push((id, outlet, Arc::downgrade(&subscription)));
        self.departures.push(Box::pin(async move {
            dropped.await.ok();
            id
        }));
        Subscription(subscription)
    }

    /// The client id of the next stream to leave.
    pub async fn departure(&mut self) -> Option<String> {
        let id = self.departures.next().await?;
        let place = self.members.iter().position(|(member, ..)| *member == id)?;
        Some(self.members.swap_remove(place).1.client_id)
    }

    /// Never waits: a slow reader must not hold up the session.
    pub fn publish(&self, frames: impl Iterator<Item = Utf8Bytes>) {
        if self.is_empty() {
            return;
        }
        let encoded: Arc<[Utf8Bytes]> = frames.collect();
        for (_, outlet, subscription) in self.members.iter().filter(|_| !encoded.is_empty()) {
            let frames = Frames { encoded: encoded.clone(), subscription: subscription.clone() };
            if outlet.cut_off.is_cancelled() || outlet.frames.try_send(frames).is_err() {
                outlet.cut_off.cancel();
            }
        }
    }

    pub fn cut_off_all(&self) {
        let remaining = self.members.iter().filter(|(.., subscription)| subscription.strong_count() > 0);
        remaining.for_each(|(_, outlet, _)| outlet.cut_off.cancel());
    }
}

impl Drop for Audience {
    fn drop(&mut self) {
        self.cut_off_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_may_fall_256_commits_behind_and_gets_no_frame_after_a_gap() {
        for (commits, is_cut_off) in [(255, false), (256, false), (257, true), (100_000, true)] {
            let (outlet, mut backlog) = Outlet::new("page".into(), CancellationToken::new());
            let mut audience = Audience::default();
            let _subscription = audience.join(outlet.clone());
            (0..commits).for_each(|_| audience.publish(["frame".into()].into_iter()));
            assert_eq!((outlet.cut_off.is_cancelled(), backlog.len()), (is_cut_off, commits.min(256)));
            while backlog.try_recv().is_ok() {}
            audience.publish(["later".into()].into_iter());
            assert_eq!(backlog.is_empty(), is_cut_off);
        }
    }
}
