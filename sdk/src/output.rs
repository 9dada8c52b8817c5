//! What every machine is handed for one step: the time, the configuration, and where its output goes.

use chat_proto::Wire;
use chat_proto::v1::Failure;
use serde_json::Value;

use crate::fields::{encode, join, text};
use crate::{Config, Effect, Millis, Route};

/// The deadline of a timer that is off.
pub const NEVER: Millis = Millis::MAX;

pub struct Output {
    pub now: Millis,
    pub config: Config,
    pub effects: Vec<Effect>,
    /// Each is a list that starts with its name. js/src/overlay/notices.ts describes them.
    pub notices: Vec<Value>,
    pub diagnostics: bool,
    counter: u32,
    random: u32,
    /// The last trouble that was reported, so that retries do not repeat it.
    trouble: String,
}

impl Output {
    pub fn new(config: Config) -> Self {
        let random =
            config.client_id.bytes().fold(1, |hash: u32, byte| hash.wrapping_mul(31) ^ u32::from(byte));
        let (effects, notices, trouble) = Default::default();
        Self { now: 0, config, effects, notices, diagnostics: false, counter: 0, random, trouble }
    }

    #[inline(never)]
    pub fn effect(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    /// Takes the values out of `details`.
    #[inline(never)]
    pub fn notice(&mut self, name: &str, details: &mut [Value]) {
        let mut notice = Vec::with_capacity(details.len() + 1);
        notice.push(text(name));
        for detail in details {
            notice.push(detail.take());
        }
        self.notices.push(Value::Array(notice));
    }

    pub fn broadcast(&mut self, message: &Value) {
        self.effect(Effect::Broadcast(encode(message)));
    }

    pub fn request(&mut self, route: Route, token: &str, body: String) -> u32 {
        let request = self.next_number();
        self.effect(Effect::Request { request, route, token: token.into(), body });
        request
    }

    pub fn resolve(&mut self, id: &str, output: Value) {
        self.notice("settle", &mut [text(id), Value::Null, output]);
    }

    pub fn reject(&mut self, id: &str, failure: &Failure) {
        self.notice("settle", &mut [text(id), failure.to_json()]);
    }

    pub fn error(&mut self, failure: &Failure) {
        self.notice("error", &mut [failure.to_json()]);
    }

    /// Reports a failure that is being retried: once, until the trouble has passed or changed.
    pub fn trouble(&mut self, failure: &Failure) {
        if self.trouble != failure.code {
            self.trouble = failure.code.clone();
            self.error(failure);
        }
    }

    pub fn trouble_passed(&mut self) {
        self.trouble.clear();
    }

    pub fn diagnose(&mut self, kind: &str, detail: &Value) {
        if self.diagnostics {
            self.notice("diagnostic", &mut [text(kind), detail.clone()]);
        }
    }

    /// Never zero.
    pub fn next_number(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    pub fn next_id(&mut self) -> String {
        let number = u64::from(self.next_number()).to_string();
        join(&[&self.config.client_id, "-", &number])
    }

    /// Counts a failure and returns when to try again. The delay doubles up to the limit, and half of it
    /// is random, so that clients do not all come back to a restarted relay at once.
    pub fn backoff(&mut self, failures: &mut u32, at_least: Millis) -> Millis {
        let ceiling = (self.config.min_delay << (*failures).min(16)).min(self.config.max_delay);
        *failures += 1;
        self.random = self.random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        self.now + at_least + ceiling / 2 + Millis::from(self.random >> 8) % (ceiling / 2 + 1)
    }
}
