//! Runs the browser calls that the relay assigned to this page, and those of the host's own code.
//!
//! A tab can die between an effect and its record. So a call is claimed in the journal before it starts,
//! and its result is stored before it is sent. Whoever finds a claim with no result starts the call
//! again only if that is safe; otherwise its outcome is unknown.
//!
//! A server other than our relay may assign a call to nobody. The tab whose claim comes first then runs it.

use chat_proto::v1::tool_call::{Execution, Purpose};
use chat_proto::v1::{Failure, ToolCall, ToolResult};
use chat_proto::{Json, Kind, OptionalJson, Wire};
use serde_json::Value;

use crate::acts::{outcome_of, report};
use crate::fields::{Fields, decode, encode, failure, join, object, text};
use crate::outbox::MAX_PAYLOAD_BYTES;
use crate::output::{NEVER, Output};
use crate::registry::Registry;
use crate::store::Store;
use crate::{Effect, Millis};

/// The relay takes 64 levels, of which the command is one.
const MAX_RESULT_DEPTH: u32 = 63;
const MAX_RESULT_BYTES: usize = MAX_PAYLOAD_BYTES - 16_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// Another page has it. If it comes here, that page may have started it.
    Elsewhere,
    Claiming {
        inherited: bool,
    },
    Running {
        since: Millis,
        deadline: Millis,
    },
    Answered,
}

struct Job {
    call: ToolCall,
    /// Its key in the journal. Empty for a call of the host's, which is not recorded.
    key: String,
    stage: Stage,
    local_only: bool,
}

#[derive(Default)]
pub struct Broker {
    jobs: Vec<Job>,
    /// The journal as it was loaded, and later results that must stay in the browser.
    records: Vec<Value>,
    /// Payloads of `tool.result`, for the outbox.
    pub results: Vec<Value>,
}

impl Broker {
    /// Whether a browser call of the conversation is open, here or elsewhere.
    pub fn is_busy(&self) -> bool {
        self.jobs.iter().any(|job| !job.key.is_empty())
    }

    pub fn deadline(&self) -> Millis {
        let earlier = |earliest: Millis, job: &Job| match job.stage {
            Stage::Running { deadline, .. } => earliest.min(deadline),
            _ => earliest,
        };
        self.jobs.iter().fold(NEVER, earlier)
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.jobs.iter().position(|job| job.call.id == id)
    }

    /// `orphaned` says that the page that wrote it is gone.
    pub fn adopt(&mut self, mut record: Value, orphaned: bool) {
        record.set_member("orphaned", orphaned.into());
        self.records.push(record);
    }

    /// Follows a call of the live timeline. `key` is its place in the journal.
    pub fn observe(&mut self, call: &ToolCall, key: String, out: &mut Output) {
        let known = self.position(&call.id);
        if call.result.is_some() {
            if let Some(job) = known.map(|index| self.remove(index, out))
                && job.stage != Stage::Elsewhere
                && !job.local_only
                // A tab that is behind must still find the claim.
                && !call.client_id.is_empty()
            {
                out.effect(Effect::Erase { prefix: job.key });
            }
            return;
        }
        if call.execution() != Execution::Client || call.needs_approval {
            return;
        }
        let is_mine =
            call.client_id == out.config.client_id || (call.client_id.is_empty() && !out.config.relay_routes);
        if let Some(index) = known {
            if is_mine != (self.jobs[index].stage == Stage::Elsewhere) {
                return;
            }
            self.remove(index, out);
        }
        let stage = if is_mine { Stage::Claiming { inherited: known.is_some() } } else { Stage::Elsewhere };
        let job = Job { call: call.clone(), key, stage, local_only: false };
        if is_mine {
            out.effect(Effect::Claim {
                key: job.key.clone(),
                record: encode(&record(&job, Value::Null, out)),
            });
        }
        self.jobs.push(job);
    }

    fn remove(&mut self, index: usize, out: &mut Output) -> Job {
        let job = self.jobs.remove(index);
        if matches!(job.stage, Stage::Running { .. }) {
            let reason = failure("CANCELLED", &["The call was ended."]);
            out.notice("abort", &mut [text(&job.call.id), reason.to_json()]);
        }
        job
    }

    /// After a snapshot: drops the calls and the records that the conversation has no more use for.
    /// Its keys start with `journal`.
    pub fn prune(&mut self, journal: &str, store: &Store, out: &mut Output) {
        for index in (0..self.jobs.len()).rev() {
            if !self.jobs[index].key.is_empty() && store.call(&self.jobs[index].call.id).is_none() {
                self.remove(index, out);
            }
        }
        for record in std::mem::take(&mut self.records) {
            // A local result has no other copy, and its call may be on a branch that is not shown.
            let is_needed = match store.call(record.text("id")) {
                Some(call) => call.result.is_none() || record.flag("local"),
                None => record.flag("local") && store.has_messages(),
            };
            if is_needed || !record.text("key").starts_with(journal) {
                self.records.push(record);
            } else {
                out.effect(Effect::Erase { prefix: record.text("key").into() });
            }
        }
    }

    /// Ends the conversation's calls. The host's own go on.
    pub fn clear(&mut self, out: &mut Output) {
        self.records.clear();
        self.results.clear();
        self.prune("", &Store::default(), out);
    }

    /// Shows the facade the results that never left the browser: all of them, or that of one call.
    pub fn reveal(&self, only: Option<&str>, store: &Store, out: &mut Output) {
        for record in &self.records {
            let (id, result) = (record.text("id"), record.member("result"));
            if only.is_none_or(|only| only == id)
                && record.flag("local")
                && let Some(shown) = store.call(id).and_then(|call| call.result.as_ref())
                && shown.ok == result.flag("ok")
            {
                out.notice(
                    "result",
                    &mut [store.timeline.position(Kind::ToolCall, id).into(), result.clone()],
                );
            }
        }
    }

    pub fn claimed(
        &mut self,
        key: &str,
        previous: &str,
        durable: bool,
        registry: &Registry,
        out: &mut Output,
    ) {
        let Some(index) = self.jobs.iter().position(|job| job.key == key) else { return };
        let Stage::Claiming { inherited } = self.jobs[index].stage else { return };
        let is_orphan = |record: &Value| record.text("key") == key && record.flag("orphaned");
        if self.jobs[index].call.client_id.is_empty()
            && !previous.is_empty()
            && !self.records.iter().any(is_orphan)
        {
            return self.jobs[index].stage = Stage::Elsewhere;
        }
        let mut earlier = decode(previous);
        if earlier.member("result").is_object() {
            self.jobs[index].local_only = earlier.flag("local");
            return self.answer(
                index,
                ToolResult::from_json(earlier.take_member("result")).unwrap_or_default(),
                out,
            );
        }
        self.start(index, !previous.is_empty() || (inherited && !durable), registry, out);
    }

    pub fn call_for_host(
        &mut self,
        id: &str,
        tool: &str,
        args: Value,
        registry: &Registry,
        out: &mut Output,
    ) {
        let call =
            ToolCall { id: id.into(), tool: tool.into(), args: Json::field(args), ..ToolCall::default() };
        self.jobs.push(Job { call, key: String::new(), stage: Stage::Answered, local_only: false });
        self.start(self.jobs.len() - 1, false, registry, out);
    }

    fn start(&mut self, index: usize, may_have_run: bool, registry: &Registry, out: &mut Output) {
        if let Err(failure) = try_start(&mut self.jobs[index], may_have_run, registry, out) {
            self.end(index, Err(failure), Value::Null, out);
        }
    }

    /// The handler has returned or thrown. That counts only if the call is still running.
    pub fn finished(&mut self, id: &str, outcome: Result<Value, Failure>, meta: Value, out: &mut Output) {
        if let Some(index) = self.running(id) {
            self.end(index, outcome, meta, out);
        }
    }

    fn running(&self, id: &str) -> Option<usize> {
        self.position(id).filter(|index| matches!(self.jobs[*index].stage, Stage::Running { .. }))
    }

    pub fn interrupt(&mut self, id: &str, reason: Failure, out: &mut Output) {
        if let Some(index) = self.running(id) {
            out.notice("abort", &mut [text(id), reason.to_json()]);
            self.end(index, Err(reason), Value::Null, out);
        }
    }

    pub fn expire(&mut self, out: &mut Output) {
        for index in (0..self.jobs.len()).rev() {
            let Job { call, stage, .. } = &self.jobs[index];
            if let Stage::Running { since, deadline } = *stage
                && deadline <= out.now
            {
                let limit = (deadline - since).to_string();
                let reason = failure("TIMEOUT", &[&call.tool, " did not finish within ", &limit, " ms."]);
                self.interrupt(&call.id.clone(), reason, out);
            }
        }
    }

    fn end(&mut self, index: usize, outcome: Result<Value, Failure>, mut meta: Value, out: &mut Output) {
        let job = &self.jobs[index];
        if let Stage::Running { since, .. } = job.stage {
            meta.set_member("durationMs", (out.now - since).into());
        }
        let is_sent = !job.key.is_empty() && !job.local_only;
        let (output, error) = match outcome {
            Ok(output) => (Json::field(output), None),
            Err(failure) => (None, Some(failure)),
        };
        let mut result = ToolResult {
            id: job.call.id.clone(),
            ok: error.is_none(),
            output,
            error,
            meta: Json::field(meta),
        };
        // The relay would refuse it, and the call would wait for its timeout.
        let is_too_large =
            |whole: Value| encode(&whole).len() > MAX_RESULT_BYTES || is_deeper(&whole, MAX_RESULT_DEPTH);
        if is_sent && is_too_large(result.to_json()) {
            let error = failure(
                "TOOL_FAILED",
                &[&job.call.tool, " ran, but its output is over 1 MB or 62 levels deep."],
            );
            (result.ok, result.output, result.meta, result.error) = (false, None, None, Some(error));
        }
        self.answer(index, result, out);
    }

    fn answer(&mut self, index: usize, mut result: ToolResult, out: &mut Output) {
        let job = &mut self.jobs[index];
        job.stage = Stage::Answered;
        let whole = result.to_json();
        out.diagnose("tool.result", &whole);
        if job.key.is_empty() {
            self.jobs.remove(index);
            return report(&result.id, &outcome_of(&result), out);
        }
        let record = record(job, whole, out);
        out.effect(Effect::Put { key: job.key.clone(), record: encode(&record) });
        if job.local_only {
            self.records.push(record);
            (result.output, result.meta) = (None, None);
            result.error = result.error.map(|error| {
                // A code is the tool's own text, and may pass only if it looks like a code.
                let is_code = error.code.len() <= 40
                    && error.code.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'_'));
                failure(if is_code { &error.code } else { "TOOL_FAILED" }, &[])
            });
        }
        self.results.push(result.to_json());
    }
}

fn try_start(
    job: &mut Job,
    may_have_run: bool,
    registry: &Registry,
    out: &mut Output,
) -> Result<(), Failure> {
    let call = &job.call;
    let handler = registry.handler(call.purpose(), &call.tool);
    if may_have_run
        && call.purpose() != Purpose::Resolve
        && !handler.as_ref().is_ok_and(|found| found.read_only)
    {
        let message = " was started, but the page went away before it finished. It may have taken effect.";
        return Err(failure("OUTCOME_UNKNOWN", &[&call.tool, message]));
    }
    let handler = handler?;
    job.local_only = handler.local_only;
    let args = handler.input.check(&call.tool, call.args.value())?;
    job.stage = Stage::Running { since: out.now, deadline: out.now + handler.timeout };
    let mut request = call.to_json();
    request.set_member("args", args);
    out.diagnose("tool.request", &request);
    out.notice("run", &mut [request, job.key.is_empty().into()]);
    Ok(())
}

fn record(job: &Job, result: Value, out: &Output) -> Value {
    object(&mut [
        ("kind", text("call")),
        ("key", text(&job.key)),
        ("id", text(&job.call.id)),
        ("client", text(&out.config.client_id)),
        ("local", job.local_only.into()),
        ("result", result),
    ])
}

/// The ordinal keeps apart calls to which a provider, or a relay with a new database, gave the same id.
pub fn journal_key(prefix: &str, session: &str, id: &str, created_ordinal: u64) -> String {
    join(&[prefix, "call\n", session, "\n", id, "\n", &created_ordinal.to_string(), "\n"])
}

fn is_deeper(value: &Value, levels: u32) -> bool {
    let inner = |part| is_deeper(part, levels - 1);
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(inner),
        Value::Object(members) => levels == 0 || members.values().any(inner),
        _ => false,
    }
}
