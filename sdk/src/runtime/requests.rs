//! The requests that the facade makes itself, as they carry files or give lists: their token, what their
//! answers mean, and whether a file fits.

use chat_proto::attachments::{MAX_BYTES_PER_MESSAGE, MAX_FILE_BYTES, MAX_FILES_PER_MESSAGE};
use serde_json::Value;

use super::Runtime;
use crate::Reply;
use crate::fields::{Fields, failure, object, text};
use crate::identity::Step;

impl Runtime {
    /// Answers the calls that wait for identity, once that has settled. A request gets a ticket.
    pub(super) fn authorize(&mut self) {
        let Self { out, state, .. } = self;
        let step = state.identity.step;
        if !matches!(step, Step::Ready | Step::Waiting | Step::SignedOut) {
            return;
        }
        for id in std::mem::take(&mut state.choices) {
            out.resolve(&id, Value::Null);
        }
        for id in std::mem::take(&mut state.authorizations) {
            match step {
                Step::Ready => out.resolve(
                    &id,
                    object(&mut [("token", text(&state.identity.token)), ("person", text(&state.partition))]),
                ),
                Step::Waiting => out.reject(&id, &Reply::default().failure(&out.config.relay)),
                _ => out.reject(&id, &state.identity.failure),
            }
        }
    }

    /// Settles with nothing if the reply is good, and with a new ticket if the request is to be made again.
    pub(super) fn answered(&mut self, id: &str, ticket: &Value, reply: &Reply) {
        let Self { out, state, .. } = self;
        if ticket.text("person") != state.partition {
            out.reject(id, &super::storage::user_changed());
        } else if reply.is_ok() {
            state.identity.accepted();
            out.resolve(id, Value::Null);
        } else if reply.refuses_token() {
            // Requests that were under way together count as one refusal.
            if ticket.text("token") == state.identity.token {
                state.identity.refused(out);
            }
            state.authorizations.push(id.into());
        } else {
            out.reject(id, &reply.failure(&out.config.relay));
        }
    }

    /// Whether one message can take `count` files of `total` bytes, the last of them of `size`.
    pub(super) fn fit(&mut self, id: &str, files: &Value) {
        let exceeds = |key, limit| files.number(key) > limit as u64;
        if exceeds("size", MAX_FILE_BYTES) {
            self.out.reject(id, &failure("TOO_LARGE", &["A file may take up to 10 MB."]));
        } else if exceeds("count", MAX_FILES_PER_MESSAGE) || exceeds("total", MAX_BYTES_PER_MESSAGE) {
            self.out.reject(
                id,
                &failure("TOO_MANY_FILES", &["A message may have up to 10 files, and 14 MB in all."]),
            );
        } else {
            self.out.resolve(id, Value::Null);
        }
    }
}
