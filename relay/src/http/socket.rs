//! The `sessionstream.v1` socket.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::response::Response;
use chat_proto::transport::server_frame::Frame;
use chat_proto::transport::{ClientFrame, PongFrame, UnsubscribedFrame, client_frame};
use chat_proto::{Wire, json};
use futures::{SinkExt, StreamExt};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig, frame};
use tokio_tungstenite::tungstenite::{Message, Utf8Bytes};

use super::caller::{Address, Caller, Scope};
use super::feed::{Due, End, Feed, error_frame};
use crate::Refusal;
use crate::hub::encode_frame;
use crate::relay::Shared;

const PROTOCOL: &str = "sessionstream.v1";
/// Clients only subscribe and ping; commands come by HTTP.
const MAX_CLIENT_FRAME_BYTES: usize = 16 * 1024;
/// The default of 128 KB for each socket would be most of the relay's memory.
const BUFFER_BYTES: usize = 1024;
const MAX_HEADER_BYTES: usize = 10;
const MAX_UNANSWERED_PINGS: u32 = 2;
const TOKEN_EXPIRED: CloseCode = CloseCode::Library(4401);

pub async fn open(
    State(shared): State<Arc<Shared>>,
    caller: Caller,
    scope: Scope,
    address: Address,
    mut request: Request,
) -> Result<Response, Refusal> {
    let mut response = create_response_with_body(&request, Body::empty).map_err(|error| {
        Refusal::new(400, "UPGRADE_REQUIRED", format!("{error}. A proxy must pass the Upgrade headers on."))
    })?;
    let offers =
        request.headers().get_all(header::SEC_WEBSOCKET_PROTOCOL).iter().flat_map(HeaderValue::to_str);
    if offers.flat_map(|list| list.split(',')).any(|offer| offer.trim() == PROTOCOL) {
        response.headers_mut().insert(header::SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(PROTOCOL));
    }
    let (connections, upgrade) = (shared.connections.clone(), hyper::upgrade::on(&mut request));
    let feed = Feed::open(shared, caller, scope, address)?;
    connections.spawn(async move {
        let Ok(stream) = upgrade.await else { return };
        let limits = WebSocketConfig::default()
            .max_message_size(Some(MAX_CLIENT_FRAME_BYTES))
            .max_frame_size(Some(MAX_CLIENT_FRAME_BYTES))
            .read_buffer_size(BUFFER_BYTES);
        let socket = WebSocketStream::from_raw_socket(TokioIo::new(stream), Role::Server, Some(limits)).await;
        Connection { socket, feed }.run().await;
    });
    Ok(response)
}

struct Connection {
    socket: WebSocketStream<TokioIo<Upgraded>>,
    feed: Feed,
}

impl Connection {
    /// `None` when the peer has gone.
    async fn run(&mut self) -> Option<()> {
        let (code, reason) = match self.converse().await? {
            End::TokenExpired => (TOKEN_EXPIRED, "The token has expired."),
            End::Shutdown => (CloseCode::Restart, "The relay is restarting."),
            End::CutOff => {
                let reason = "This stream would have missed events. Connect again for a snapshot.";
                self.send(&[error_frame("hydration_buffer_overflow", reason, "", "")]).await?;
                (CloseCode::Again, reason)
            }
        };
        let close = Message::Close(Some(CloseFrame { code, reason: reason.into() }));
        timeout(self.feed.patience(), self.socket.send(close)).await.ok()?.ok()
    }

    /// `None` when the peer has gone.
    async fn converse(&mut self) -> Option<End> {
        self.send(&[self.feed.hello()]).await?;
        let mut unanswered_pings = 0;
        loop {
            tokio::select! {
                message = self.socket.next() => {
                    unanswered_pings = 0;
                    match message?.ok()? {
                        Message::Text(text) => {
                            let answer = Box::pin(self.answer(&text)).await;
                            self.send(&answer).await?;
                        }
                        Message::Binary(_) => self.send(&[error_frame("bad_client_frame", "Frames are JSON text.", "", "")]).await?,
                        Message::Close(_) => return self.send(&[]).await.and(None),
                        // Reading on before the pong is out would pile them up for a peer that does not read.
                        Message::Ping(_) => self.send(&[]).await?,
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
        // Written past the library's buffer, which would stay as large as the longest snapshot.
        let mut bytes = Vec::with_capacity(frames.iter().map(|text| text.len() + MAX_HEADER_BYTES).sum());
        for text in frames {
            frame::Frame::message(text.clone(), OpCode::Data(Data::Text), true).format(&mut bytes).ok()?;
        }
        let patience = self.feed.patience();
        let writing = async {
            // Its own replies to pings and closes go first, and whole.
            self.socket.flush().await.ok()?;
            self.socket.get_mut().write_all(&bytes).await.ok()
        };
        timeout(patience, writing).await.ok()?
    }
}
