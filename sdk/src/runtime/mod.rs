//! The machines, joined. Each input goes to the machine that it concerns; then `advance` starts whatever
//! has become possible, in the order identity → storage → stream → commands.

mod calls;
mod conversations;
mod frames;
mod requests;
mod storage;

use chat_proto::schema::PatternEngine;
use chat_proto::transport::SnapshotFrame;
use chat_proto::v1::Failure;
use serde_json::Value;

use crate::acts::Acts;
use crate::broker::Broker;
use crate::connection::{Connection, Loss, Phase};
use crate::fields::{Fields, decode, text};
use crate::identity::{Identity, Step};
use crate::instance::Instance;
use crate::outbox::{Delivery, Outbox, listed};
use crate::output::{NEVER, Output};
use crate::registry::Registry;
use crate::store::Store;
use crate::{Config, Effect, Input, Millis, Reply};

pub struct Runtime {
    out: Output,
    registry: Registry,
    state: State,
}

#[derive(Default)]
struct State {
    instance: Instance,
    identity: Identity,
    connection: Connection,
    outbox: Outbox,
    store: Store,
    broker: Broker,
    acts: Acts,
    /// Something needs the relay. Local tools alone do not.
    wanted: bool,
    /// The partition and the session that are open. Identity may already know newer ones.
    partition: String,
    session: String,
    /// Where this overlay's records are stored, and whether they have been read.
    prefix: String,
    loaded: bool,
    /// The cached snapshot, until it is known which session is open.
    cached: Value,
    unsaved: bool,
    save_at: Option<Millis>,
    /// Calls that the runtime before this one left unsettled. Those in the outbox can still be settled.
    inherited: Vec<String>,
    /// The relay's idea of what this page can do may be out of date.
    undeclared: bool,
    has_declared: bool,
    registry_changed: bool,
    /// The `hydrate` calls that await a snapshot.
    hydrations: Vec<String>,
    /// The calls that await a token, for the facade's own requests to the relay.
    authorizations: Vec<String>,
    /// The calls that await the recording of a chosen conversation.
    choices: Vec<String>,
    /// The context of the conversation that the user left. It goes to the next one with its first command.
    carried: Value,
    /// What was last told to the facade and to the driver.
    status: &'static str,
    busy: Option<bool>,
    wake: Option<Millis>,
}

impl State {
    fn is_busy(&self) -> bool {
        self.outbox.has_work() || self.broker.is_busy() || self.store.active_run().is_some()
    }
}

impl Runtime {
    pub fn new(config: Config, patterns: Box<dyn PatternEngine>) -> Self {
        Self { out: Output::new(config), registry: Registry::new(patterns), state: State::default() }
    }

    /// False while someone must see each frame whole, so that [`Self::append`] may not have it.
    pub fn takes_deltas(&self, is_translated: bool) -> bool {
        !self.out.diagnostics && (is_translated || !self.out.config.mapped)
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.out.effects)
    }

    /// What the facade must know or do.
    pub fn take_notices(&mut self) -> Vec<Value> {
        let State { outbox, store, session, identity, .. } = &mut self.state;
        if std::mem::take(&mut outbox.changed) {
            let mut messages = Vec::new();
            for queued in store.queued() {
                messages.push(listed(&queued.id, &queued.text, "queued"));
            }
            outbox.list(session, identity.lapsed, &mut messages);
            self.out.notice("outbox", &mut [Value::Array(messages)]);
        }
        self.take_early_notices()
    }

    /// The notices so far, without the outbox's, which is written once for a batch of inputs.
    pub fn take_early_notices(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.out.notices)
    }

    pub fn handle(&mut self, now: Millis, input: Input) {
        let Self { out, registry, state } = self;
        out.now = now;
        match input {
            Input::Started { tab, alive } => state.instance = Instance::start(&tab, alive, out),
            Input::Call { name, id, json } => self.call(&name, &id, &json),
            Input::Tick => self.tick(),
            Input::Frame { stream, frame, is_translated } => self.receive(stream, frame, is_translated),
            Input::Closed { stream, reply } => self.closed(stream, &reply),
            Input::Replied { request, reply } if request == state.identity.awaited => {
                state.identity.replied(&reply, out)
            }
            Input::Replied { request, reply } => self.delivered(request, &reply),
            Input::Recalled(record) => state.identity.recalled(record, out),
            Input::Loaded { prefix, records } => self.loaded(&prefix, records),
            Input::Claimed { key, previous, durable } => {
                state.broker.claimed(&key, &previous, durable, registry, out)
            }
            Input::Flushed { id } => out.resolve(&id, Value::Null),
            Input::Heard(message) => self.heard(decode(&message)),
        }
        self.advance();
    }

    fn tick(&mut self) {
        let Self { out, state, .. } = self;
        state.wake = None;
        state.broker.expire(out);
        if state.identity.deadline() <= out.now {
            state.identity.expire(out);
            state.outbox.changed = true;
        }
        if state.connection.deadline() <= out.now {
            let loss = state.connection.expire(out);
            self.recover(loss);
        }
        if self.state.save_at.is_some_and(|due| due <= self.out.now) {
            self.save();
        }
    }

    /// The network is back or the user has acted, so whatever waits is worth another try.
    fn hurry(&mut self) {
        let Self { out, state, .. } = self;
        state.connection.hurry();
        state.connection.expect_frame(out);
        state.outbox.hurry();
        if matches!(state.identity.step, Step::Waiting | Step::SignedOut) {
            state.identity.check(out);
        }
    }

    fn closed(&mut self, stream: u32, reply: &Reply) {
        if stream == self.state.connection.stream {
            let loss = self.state.connection.lost(reply, &mut self.out);
            self.recover(loss);
        }
    }

    fn recover(&mut self, loss: Loss) {
        let Self { out, state, .. } = self;
        match loss {
            Loss::Passing => {}
            Loss::Dropped => state.identity.check(out),
            Loss::TokenRefused => state.identity.refused(out),
        }
    }

    fn delivered(&mut self, request: u32, reply: &Reply) {
        let Self { out, state, .. } = self;
        if request != state.outbox.request {
            return;
        }
        let ordinal = decode(&reply.body).text("ordinal").parse().ok();
        match state.outbox.replied(reply, ordinal, out) {
            Delivery::Accepted { id, ordinal } => {
                state.identity.accepted();
                if state.connection.phase == Phase::Waiting {
                    state.connection.hurry();
                } else if ordinal > Some(state.store.timeline.ordinal()) {
                    state.connection.expect_frame(out);
                } else if state.connection.phase == Phase::Live {
                    // The timeline is past it. If it is not shown, it is in another branch, and no frame will say so.
                    state.outbox.reconcile(&|_| false, state.store.timeline.ordinal().saturating_add(1), out);
                }
                match state.acts.awaited(&id) {
                    Some(act) if ordinal.is_some() => act.accepted = ordinal,
                    Some(act) => act.end(Ok(Value::Null), out),
                    None => out.resolve(&id, Value::Null),
                }
            }
            Delivery::Refused { id, failure } => self.fail_act(&id, failure),
            Delivery::TokenRefused => state.identity.refused(out),
            Delivery::Delayed => {}
        }
    }

    fn fail_act(&mut self, id: &str, failure: Failure) {
        if let Some(act) = self.state.acts.awaited(id) {
            act.end(Err(failure), &mut self.out);
        }
    }

    fn advance(&mut self) {
        if self.state.wanted && self.state.identity.step == Step::Idle {
            self.state.identity.check(&mut self.out);
        }
        self.follow_identity();
        let Self { out, state, .. } = self;
        for result in std::mem::take(&mut state.broker.results) {
            state.outbox.push_own("tool.result", result, false, out);
        }
        let holds = state.outbox.release(state.identity.confirmed, state.identity.step == Step::Waiting, out);
        let mut send_at = NEVER;
        match state.identity.step {
            Step::Ready if state.loaded => {
                if state.connection.phase == Phase::Closed {
                    state.connection.open(&state.session, &state.identity.token, out);
                }
                // The relay gives browser calls to pages that it sees, so the stream goes first.
                if state.connection.tried {
                    send_at = self.send();
                }
            }
            // Stop and tool results are the known person's, and must not wait for a slow host.
            Step::Asking
                if state.connection.phase == Phase::Live
                    && !state.undeclared
                    && !state.identity.token.is_empty() =>
            {
                send_at = state.outbox.pump(&state.session, &state.identity.token, out);
            }
            Step::Waiting | Step::SignedOut => state.connection.close(out),
            _ => {}
        }
        self.publish_status();
        self.authorize();
        if holds {
            self.state.identity.confirm(&mut self.out);
        }
        self.note_busy();
        let State { identity, connection, broker, save_at, wake, .. } = &mut self.state;
        let next = send_at.min(identity.deadline()).min(connection.deadline()).min(broker.deadline());
        let next = next.min(save_at.unwrap_or(NEVER));
        // An early tick does no harm, so a heartbeat that each frame puts off costs no timer.
        if next < wake.unwrap_or(NEVER) {
            *wake = Some(next);
            self.out.effect(Effect::Wake(next));
        }
    }

    fn send(&mut self) -> Millis {
        let Self { out, registry, state } = self;
        // A page that only reads a finished conversation writes nothing to the relay.
        if state.undeclared && (state.registry_changed || state.is_busy()) {
            (state.undeclared, state.registry_changed) = (false, false);
            let takes_over = !state.instance.replaces.is_empty() && out.config.relay_routes;
            if state.has_declared || takes_over || !registry.is_empty() {
                let mut capabilities = registry.declaration.clone();
                capabilities.set_member("replaces", Value::Array(state.instance.replaces.clone()));
                capabilities.set_member("deviceId", text(&state.partition));
                out.diagnose("capabilities", &capabilities);
                state.outbox.declare(capabilities, out);
                state.has_declared = true;
            }
        }
        state.outbox.pump(&state.session, &state.identity.token, out)
    }

    fn publish_status(&mut self) {
        let Self { out, state, .. } = self;
        let (identity, connection) = (&state.identity, &state.connection);
        let (status, obstacle) = match (identity.step, connection.phase) {
            _ if !state.wanted && state.status.is_empty() => return,
            _ if !state.wanted => ("idle", None),
            (Step::SignedOut, _) => match identity.failure.code.as_str() {
                "UNAUTHORIZED" | "TOKEN_FAILED" | "ANONYMOUS_DISABLED" => {
                    ("signed-out", Some(&identity.failure))
                }
                _ => ("unavailable", Some(&identity.failure)),
            },
            (Step::Asking, _) if state.status == "signed-out" => (state.status, None),
            (_, Phase::Live) => ("connected", None),
            (_, Phase::Refused) => ("unavailable", Some(&connection.failure)),
            (Step::Waiting, _) | (_, Phase::Waiting) => ("reconnecting", None),
            _ if matches!(state.status, "connected" | "reconnecting") => ("reconnecting", None),
            _ => ("connecting", None),
        };
        if let Some(obstacle) = obstacle {
            for id in std::mem::take(&mut state.hydrations) {
                out.reject(&id, obstacle);
            }
        }
        if status != state.status {
            state.status = status;
            out.notice("connection", &mut [text(status)]);
            out.diagnose("connection", &text(status));
            // Whoever is there may not be the one whose conversation this is.
            if status == "signed-out" && out.config.host_tokens {
                self.show(SnapshotFrame::default(), false);
            }
        }
    }
}
