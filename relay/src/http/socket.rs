//! The `sessionstream.v1` socket.

use std::sync::Arc;

use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket, WebSocketUpgrade, close_code};
use axum::response::Response;
use chat_proto::transport::server_frame::Frame;
use chat_proto::transport::{ClientFrame, PongFrame, UnsubscribedFrame, client_frame};
use chat_proto::{Wire, json};
use futures::SinkExt;
use tokio::time::timeout;

use super::caller::{Address, Caller, Scope};
use super::feed::{Due, End, Feed, error_frame};
use crate::Refusal;
use crate::hub::encode_frame;
use crate::relay::Shared;

/// Clients only subscribe and ping; commands come by HTTP.
const MAX_CLIENT_FRAME_BYTES: usize = 16 * 1024;
/// The default of 128 KB for each socket would be most of the relay's memory.
const BUFFER_BYTES: usize = 1024;
const MAX_UNANSWERED_PINGS: u32 = 2;
const TOKEN_EXPIRED: u16 = 4401;

pub async fn open(
    State(shared): State<Arc<Shared>>,
    caller: Caller,
    scope: Scope,
    address: Address,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Refusal> {
    let upgrade = upgrade.map_err(|rejection| {
        Refusal::new(
            400,
            "UPGRADE_REQUIRED",
            format!("{}. A proxy must pass the Upgrade headers on.", rejection.body_text()),
        )
    })?;
    let connections = shared.connections.clone();
    let feed = Feed::open(shared, caller, scope, address)?;
    Ok(upgrade
        .protocols(["sessionstream.v1"])
        .max_message_size(MAX_CLIENT_FRAME_BYTES)
        .max_frame_size(MAX_CLIENT_FRAME_BYTES)
        .read_buffer_size(BUFFER_BYTES)
        .on_upgrade(move |socket| connections.track_future(Connection { socket, feed }.run())))
}

struct Connection {
    socket: WebSocket,
    feed: Feed,
}

impl Connection {
    async fn run(mut self) {
        let Some(end) = self.converse().await else { return };
        let (code, reason) = match end {
            End::TokenExpired => (TOKEN_EXPIRED, "The token has expired."),
            End::Shutdown => (close_code::RESTART, "The relay is restarting."),
            End::CutOff => {
                let reason = "This stream would have missed events. Connect again for a snapshot.";
                self.send(&[error_frame("hydration_buffer_overflow", reason, "", "")]).await;
                (close_code::AGAIN, reason)
            }
        };
        let close = Message::Close(Some(CloseFrame { code, reason: reason.into() }));
        timeout(self.feed.patience(), self.socket.send(close)).await.ok();
    }

    /// `None` when the peer has gone.
    async fn converse(&mut self) -> Option<End> {
        self.send(&[self.feed.hello()]).await?;
        let mut unanswered_pings = 0;
        loop {
            tokio::select! {
                message = self.socket.recv() => {
                    unanswered_pings = 0;
                    match message?.ok()? {
                        Message::Text(text) => {
                            let answer = Box::pin(self.answer(&text)).await;
                            self.send(&answer).await?;
                        }
                        Message::Binary(_) => self.send(&[error_frame("bad_client_frame", "Frames are JSON text.", "", "")]).await?,
                        _ => {}
                    }
                }
                due = self.feed.next() => match due {
                    Due::Frames(frames) => self.send(&frames).await?,
                    Due::Ping(_) if unanswered_pings == MAX_UNANSWERED_PINGS => return None,
                    Due::Ping(ping) => {
                        unanswered_pings += 1;
                        self.send(&[ping]).await?;
                    }
                    Due::End(end) => return Some(end),
                },
            }
        }
    }

    async fn answer(&mut self, text: &str) -> Vec<Utf8Bytes> {
        let parsed = json::parse(text).map_err(|error| error.to_string());
        let frame =
            match parsed.and_then(|value| ClientFrame::from_json(value).map_err(|error| error.message())) {
                Ok(ClientFrame { frame: Some(frame) }) => frame,
                Ok(_) => {
                    return vec![error_frame(
                        "bad_client_frame",
                        "A frame is subscribe, unsubscribe, ping or pong.",
                        "",
                        "",
                    )];
                }
                Err(cause) => {
                    return vec![error_frame("bad_client_frame", "The frame could not be read.", "", &cause)];
                }
            };
        match frame {
            client_frame::Frame::Subscribe(request) => match self.feed.subscribe(&request).await {
                Ok(frames) => frames.into(),
                Err(refusal) => {
                    // What may pass later is for the client's reconnect loop, which backs off.
                    if refusal.retry_after.is_some() {
                        self.feed.cut_off();
                    }
                    let code = if refusal.status == 400 { "protocol_error" } else { "subscribe_denied" };
                    vec![error_frame(code, &refusal.message, &request.session_id, refusal.code)]
                }
            },
            client_frame::Frame::Unsubscribe(request) => {
                self.feed.unsubscribe(&request.session_id);
                vec![encode_frame(Frame::Unsubscribed(UnsubscribedFrame { session_id: request.session_id }))]
            }
            client_frame::Frame::Ping(ping) => {
                vec![encode_frame(Frame::Pong(PongFrame { nonce: ping.nonce }))]
            }
            client_frame::Frame::Pong(_) => Vec::new(),
        }
    }

    /// One write for all the frames. `None` if the peer has gone or does not read.
    async fn send(&mut self, frames: &[Utf8Bytes]) -> Option<()> {
        let patience = self.feed.patience();
        let writing = async {
            for frame in frames {
                self.socket.feed(Message::Text(frame.clone())).await?;
            }
            self.socket.flush().await
        };
        timeout(patience, writing).await.ok()?.ok()
    }
}
