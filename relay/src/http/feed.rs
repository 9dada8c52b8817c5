//! What one connection is sent, whether it is a socket or server-sent events.

use std::collections::HashMap;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use chat_proto::transport::server_frame::Frame;
use chat_proto::transport::{ErrorFrame, HelloFrame, PingFrame, SubscribeRequest, SubscribedFrame};
use tokio::sync::mpsc;
use tokio::time::{Instant, Interval, MissedTickBehavior, Sleep};
use tokio_tungstenite::tungstenite::Utf8Bytes;

use super::caller::{Address, Caller, Scope};
use crate::hub::{self, Frames, Outlet, Subscription, encode_frame};
use crate::limits::Seat;
use crate::relay::Shared;
use crate::{Refusal, clock};

const MAX_SUBSCRIPTIONS: usize = 32;
/// For the streams of one address. A stalled stream holds its snapshot.
const MAX_SNAPSHOT_MEBIBYTES: NonZeroU32 = NonZeroU32::new(256).unwrap();

pub struct Feed {
    shared: Arc<Shared>,
    caller: Caller,
    app: String,
    outlet: Outlet,
    frames: mpsc::Receiver<Frames>,
    subscriptions: HashMap<String, Subscription>,
    heartbeat: Interval,
    expiry: Pin<Box<Sleep>>,
    pings: u64,
    address: IpAddr,
    _seat: Seat<IpAddr>,
    snapshot_seats: Vec<Seat<IpAddr>>,
}

pub enum Due {
    Frames(Arc<[Utf8Bytes]>),
    Ping(Utf8Bytes),
    End(End),
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    TokenExpired,
    /// It fell behind, or its session was closed under it.
    CutOff,
    Shutdown,
}

impl Feed {
    pub fn open(
        shared: Arc<Shared>,
        caller: Caller,
        scope: Scope,
        Address(address): Address,
    ) -> Result<Self, Refusal> {
        let (app, settings) = (caller.app(&scope.app)?.to_owned(), shared.settings());
        let seat =
            shared.sockets.take(address, settings.config.limits.sockets_per_address).ok_or_else(crowded)?;
        let period = settings.config.heartbeat;
        let mut heartbeat = tokio::time::interval_at(Instant::now() + period, period);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let expiry = Box::pin(tokio::time::sleep(clock::until(caller.identity.expires_at)));
        let (outlet, frames) = Outlet::new(scope.client_id, shared.closing.child_token());
        Ok(Self {
            shared,
            caller,
            app,
            outlet,
            frames,
            subscriptions: HashMap::new(),
            heartbeat,
            expiry,
            pings: 0,
            address,
            _seat: seat,
            snapshot_seats: Vec::new(),
        })
    }

    pub fn hello(&self) -> Utf8Bytes {
        encode_frame(Frame::Hello(HelloFrame { connection_id: uuid::Uuid::new_v4().to_string() }))
    }

    /// The snapshot and the confirmation, to be sent before anything from [`Self::next`].
    pub async fn subscribe(&mut self, request: &SubscribeRequest) -> Result<[Utf8Bytes; 2], Refusal> {
        let SubscribeRequest { session_id, since_snapshot_ordinal } = request.clone();
        let key = self.caller.session(&self.app, &session_id)?;
        self.shared.settings().rates.requests.spend(&key.principal)?;
        self.unsubscribe(&session_id);
        if self.subscriptions.len() >= MAX_SUBSCRIPTIONS {
            return Err(Refusal::invalid(format!(
                "One socket may follow up to {MAX_SUBSCRIPTIONS} sessions."
            )));
        }
        let (snapshot, subscription) = hub::subscribe(&self.shared, &key, &self.outlet).await?;
        let lacking = (snapshot.len() >> 20).saturating_sub(self.snapshot_seats.len());
        let seats = self.shared.snapshot_mebibytes.take_many(self.address, lacking, MAX_SNAPSHOT_MEBIBYTES);
        self.snapshot_seats.extend(seats.ok_or_else(crowded)?);
        self.subscriptions.insert(session_id.clone(), subscription);
        Ok([
            snapshot,
            encode_frame(Frame::Subscribed(SubscribedFrame { session_id, since_snapshot_ordinal })),
        ])
    }

    pub fn unsubscribe(&mut self, session_id: &str) {
        self.subscriptions.remove(session_id);
    }

    pub fn cut_off(&self) {
        self.outlet.cut_off.cancel();
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Due {
        tokio::select! {
            biased;
            () = &mut self.expiry => Due::End(End::TokenExpired),
            _ = self.heartbeat.tick() => {
                self.pings += 1;
                Due::Ping(encode_frame(Frame::Ping(PingFrame { nonce: self.pings.to_string() })))
            }
            Some(frames) = self.frames.recv() => Due::Frames(frames.if_wanted().unwrap_or_default()),
            () = self.outlet.cut_off.cancelled() => {
                Due::End(if self.shared.closing.is_cancelled() { End::Shutdown } else { End::CutOff })
            }
        }
    }

    /// How long a peer may take to read or to answer.
    pub fn patience(&self) -> Duration {
        self.heartbeat.period() * 2
    }
}

fn crowded() -> Refusal {
    Refusal::rate_limited("Too many chats are open on your network.", Duration::from_secs(10))
}

pub fn error_frame(code: &str, message: &str, session_id: &str, detail: &str) -> Utf8Bytes {
    let (code, message, session_id, detail) = (code.into(), message.into(), session_id.into(), detail.into());
    encode_frame(Frame::Error(ErrorFrame { code, message, session_id, detail }))
}
