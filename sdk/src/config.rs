//! The part of an overlay's configuration that decisions depend on.

use serde_json::Value;

use crate::Millis;
use crate::fields::Fields;

#[derive(Clone)]
pub struct Config {
    /// Random, and new for each runtime: the page instance's id, and the stem of the ids that it makes.
    pub client_id: String,
    /// The instance that this one follows within the same page, after a trap.
    pub restarts: String,
    /// Names the relay in storage keys and in messages. Empty if there is none.
    pub relay: String,
    pub app: String,
    /// Empty for the latest conversation.
    pub session_id: String,
    pub user_id: String,
    /// The host supplies tokens.
    pub host_tokens: bool,
    /// The server has the relay's routes for visitors and sessions.
    pub relay_routes: bool,
    /// The integrator's code carries frames.
    pub custom_stream: bool,
    /// The integrator's code carries commands.
    pub custom_send: bool,
    /// The integrator's code translates frames before they are folded.
    pub mapped: bool,
    pub reconnect: bool,
    pub min_delay: Millis,
    pub max_delay: Millis,
    /// How long a stream may be silent before it is probed.
    pub heartbeat: Millis,
}

impl Config {
    pub fn from_json(config: &Value) -> Self {
        let millis = |key, default| match config.number(key) {
            0 => default,
            given => given,
        };
        Self {
            client_id: config.text("clientId").into(),
            restarts: config.text("restarts").into(),
            relay: config.text("relay").into(),
            app: config.text("app").into(),
            session_id: config.text("sessionId").into(),
            user_id: config.text("userId").into(),
            host_tokens: config.flag("hostTokens"),
            relay_routes: config.flag("relayRoutes"),
            custom_stream: config.flag("customStream"),
            custom_send: config.flag("customSend"),
            mapped: config.flag("mapped"),
            reconnect: !config.flag("connectOnce"),
            min_delay: millis("minDelayMs", 250),
            max_delay: millis("maxDelayMs", 15_000),
            heartbeat: millis("heartbeatMs", 20_000),
        }
    }
}
