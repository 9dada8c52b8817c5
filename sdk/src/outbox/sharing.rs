//! The outbox's records: stored for later pages, and told to other tabs.
//!
//! Every tab holds the whole list. It leaves another's entries to their owner for a moment, only to spare the
//! relay the duplicates.

use chat_proto::Wire;
use chat_proto::v1::Failure;
use serde_json::Value;

use super::{Entry, Outbox};
use crate::fields::{Fields, encode, join, object, text};
use crate::output::Output;
use crate::{Effect, Millis};

const OWNER_HEAD_START: Millis = 2_000;

impl Outbox {
    /// Entries that were given before anyone was known now belong to this partition.
    pub fn open(&mut self, prefix: &str, out: &mut Output) {
        self.prefix = prefix.into();
        for index in 0..self.entries.len() {
            self.share(index, out);
        }
    }

    /// Takes in a record from storage or from another tab. `orphaned` says that its page is gone.
    pub fn adopt(&mut self, mut record: Value, orphaned: bool, out: &mut Output) {
        let refusal = Some(record.take_member("failure")).filter(Value::is_object);
        let entry = Entry {
            payload: record.take_member("payload"),
            id: record.text("id").into(),
            name: record.text("name").into(),
            client: if orphaned { &out.config.client_id } else { record.text("client") }.into(),
            session: record.text("session").into(),
            order: record.number("order"),
            shared: true,
            held: if record.flag("held") && out.config.host_tokens { out.next_number() } else { 0 },
            is_told: true,
            not_before: if orphaned { 0 } else { out.now + OWNER_HEAD_START },
            failure: refusal.and_then(|refusal| Failure::from_json(refusal).ok()),
            limit_ends: record.number("limitEnds"),
            ..Entry::default()
        };
        if let Some(index) = self.position(&entry.id) {
            let Some(failure) = &entry.failure else { return };
            out.reject(&entry.id, failure);
            self.entries.remove(index);
        }
        self.insert(entry);
    }

    /// Takes out an entry that has been settled elsewhere.
    pub fn forget(&mut self, id: &str) {
        if let Some(index) = self.position(id) {
            self.entries.remove(index);
            self.changed = true;
        }
    }

    pub(super) fn share(&self, index: usize, out: &mut Output) {
        let entry = &self.entries[index];
        if !entry.shared || self.prefix.is_empty() {
            return;
        }
        let mut record = object(&mut [
            ("kind", text("command")),
            ("prefix", text(&self.prefix)),
            ("id", text(&entry.id)),
            ("name", text(&entry.name)),
            ("payload", entry.payload.clone()),
            ("client", text(&entry.client)),
            ("session", text(&entry.session)),
            ("order", entry.order.into()),
            ("limitEnds", entry.limit_ends.into()),
            ("failure", entry.failure.as_ref().map_or(Value::Null, Wire::to_json)),
        ]);
        out.effect(Effect::Put { key: self.key(&entry.id), record: encode(&record) });
        if entry.held == 0 || entry.is_told {
            record.set_member("held", (entry.held != 0).into());
            out.broadcast(&record);
        }
    }

    /// Erases the record, and tells other tabs the `outcome`: null for success.
    pub(super) fn unshare(&self, index: usize, outcome: Value, out: &mut Output) {
        let entry = &self.entries[index];
        if entry.shared && entry.accepted.is_none() && !self.prefix.is_empty() {
            out.effect(Effect::Erase { prefix: self.key(&entry.id) });
            out.broadcast(&object(&mut [
                ("kind", text("settled")),
                ("prefix", text(&self.prefix)),
                ("id", text(&entry.id)),
                ("failure", outcome),
            ]));
        }
    }

    fn key(&self, id: &str) -> String {
        join(&[&self.prefix, "command\n", id, "\n"])
    }
}
