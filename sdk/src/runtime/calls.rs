//! Calls from the facade: the overlay's methods, and the answers of the integrator's code.
//! js/src/overlay/notices.ts lists their arguments.

use chat_proto::v1::Failure;
use chat_proto::v1::tool_call::Purpose;
use serde_json::Value;

use super::Runtime;
use crate::connection::Phase;
use crate::context::condense;
use crate::fields::{Fields, encode, failure, object, parse, text};
use crate::identity::Step;
use crate::outbox::{Entry, SUBMIT};
use crate::{Effect, Reply};

impl Runtime {
    pub(super) fn call(&mut self, name: &str, id: &str, json: &str) {
        // Streams, requests and questions to the host are numbered.
        let number = id.parse::<u64>().unwrap_or_default() as u32;
        let outcome = match parse(json) {
            Some(argument) => self.dispatch(name, id, number, argument, json),
            None => Err(failure("INVALID_ARGS", &["The value is nested more than 120 levels deep."])),
        };
        match outcome {
            Ok(()) => {}
            Err(failure) if name == "finish" => self.state.broker.interrupt(id, failure, &mut self.out),
            Err(failure) => {
                self.out.error(&failure);
                self.out.reject(id, &failure);
            }
        }
    }

    fn dispatch(
        &mut self,
        name: &str,
        id: &str,
        number: u32,
        mut argument: Value,
        json: &str,
    ) -> Result<(), Failure> {
        let Self { out, registry, state } = self;
        match name {
            "command" => {
                let payload = argument.take_member("payload");
                return self.command(id, argument.text("name"), argument.text("session"), payload);
            }
            "connect" => self.want_confirmed()?,
            "look" => state.identity.watch(out),
            "online" => self.hurry(),
            "hydrate" => {
                let (was_live, is_ready) =
                    (state.connection.phase == Phase::Live, state.identity.step == Step::Ready);
                self.want()?;
                let Self { out, state, .. } = self;
                state.hydrations.push(id.into());
                if was_live {
                    state.connection.close(out);
                    state.status = "";
                }
                if is_ready {
                    state.identity.check(out);
                }
            }
            "register" => {
                if !registry.replace(argument, out) {
                    return Ok(());
                }
                registry.check_all(&state.store.timeline, out);
                (state.undeclared, state.registry_changed) = (true, state.has_declared);
            }
            "context" => {
                for patch in condense(argument.items()) {
                    let payload = object(&mut [("patch", patch)]);
                    state.outbox.push_own("context.patch", payload, true, out);
                }
                out.resolve(id, Value::Null);
            }
            "authorize" => {
                self.want_confirmed()?;
                self.state.authorizations.push(id.into());
            }
            "choose" => {
                self.want()?;
                self.choose(argument.text("session"), true);
                self.state.choices.push(id.into());
            }
            "fit" => self.fit(id, &argument),
            "deleted" => {
                self.deleted(argument.text("session"), true);
                self.out.effect(Effect::Flush { id: id.into() });
            }
            "cancel" => state.outbox.cancel(id, out),
            "call" => {
                let args = argument.take_member("args");
                state.broker.call_for_host(id, argument.text("name"), args, registry, out);
            }
            "abort" => state.broker.interrupt(id, failure("CANCELLED", &["The call was aborted."]), out),
            "finish" => {
                let outcome = match argument.member("error") {
                    Value::Null => Ok(argument.take_member("output")),
                    error => Err(failure(error.text("code"), &[error.text("message")])),
                };
                state.broker.finished(id, outcome, argument.take_member("meta"), out);
            }
            "token" if state.identity.step == Step::Asking && number == state.identity.awaited => {
                state.outbox.changed = true;
                match argument.member("error").as_str() {
                    Some(reason) => state.identity.host_failed(reason, argument.flag("offline"), out),
                    None => {
                        state.identity.host_answered(argument.text("token"), argument.text("subject"), out)
                    }
                }
            }
            "sent" | "closed" | "answered" => {
                let reply =
                    Reply { status: argument.number("status") as u16, body: json.into(), retry_after: 0 };
                match name {
                    "sent" => self.delivered(number, &reply),
                    "closed" => self.closed(number, &reply),
                    _ => self.answered(id, &argument, &reply),
                }
            }
            "inherit" => state.inherited.push(id.into()),
            "diagnostics" => out.diagnostics = argument.flag("on"),
            "reset" => self.reset(Some(id)),
            "leave" => {
                state.instance.note(true, out);
                self.save();
            }
            _ => {}
        }
        Ok(())
    }

    fn want(&mut self) -> Result<(), Failure> {
        if self.out.config.relay.is_empty() {
            self.out.notice("connection", &mut [text("unavailable")]);
            return Err(failure("NO_TRANSPORT", &["Set the `relay` or the `transport` option."]));
        }
        self.state.wanted = true;
        self.hurry();
        Ok(())
    }

    fn want_confirmed(&mut self) -> Result<(), Failure> {
        self.want()?;
        self.state.identity.confirm(&mut self.out);
        Ok(())
    }

    /// `session` is empty for the open conversation.
    fn command(&mut self, id: &str, name: &str, session: &str, mut payload: Value) -> Result<(), Failure> {
        let Self { out, registry, state } = self;
        match name {
            SUBMIT
                if payload.member("attachments").items().is_empty()
                    && payload.text("text").bytes().all(|byte| byte.is_ascii_whitespace()) =>
            {
                return Err(failure("INVALID_COMMAND", &["A message needs some text."]));
            }
            // Naming the run keeps a late Stop from ending a newer one. Behind a message, that one is meant.
            "chat.stop" | "chat.retry" if payload.is_null() => {
                let is_current = name == "chat.retry"
                    || (state.store.active_run().is_some() && !state.outbox.has_message());
                let run = state.store.run().filter(|_| is_current);
                payload = object(&mut [("runId", text(run.map_or("", |run| &run.run_id)))]);
            }
            "widget.action" => {
                let Some(widget) = state.store.widget(payload.text("widgetId")) else {
                    return Err(failure(
                        "NOT_FOUND",
                        &["No widget has the id ", payload.text("widgetId"), "."],
                    ));
                };
                let data = registry.check_action(widget, payload.text("action"), payload.member("data"))?;
                payload.set_member("data", data);
                if !state.acts.begin(id, encode(&payload), out) {
                    return Ok(());
                }
                out.notice("acted", &mut [payload.clone()]);
            }
            _ => match registry.handler(Purpose::Action, name) {
                Ok(handler) => payload = handler.input.check(name, &payload)?,
                Err(_) if payload.is_null() => payload = object(&mut []),
                Err(_) => {}
            },
        }
        let mut entry = Entry::new(id, name, payload, true);
        entry.session = session.into();
        // Stop gives nothing away, but must not pass the message that it is meant for.
        if out.config.host_tokens
            && !state.partition.is_empty()
            && (name != "chat.stop" || state.outbox.has_message())
        {
            entry.held = out.next_number();
            state.identity.confirm(out);
        }
        let carried = state.carried.take();
        if carried.is_object() {
            state.outbox.push_own("context.patch", object(&mut [("patch", carried)]), true, out);
        }
        // A page's context changes by itself, which is no reason to retry a sign-in.
        if name != "context.patch" {
            self.want()?;
        }
        if let Err(failure) = self.state.outbox.push(entry, &mut self.out) {
            self.fail_act(id, failure);
        }
        Ok(())
    }
}
