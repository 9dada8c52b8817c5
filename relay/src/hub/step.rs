//! Follows one model reply and reports it to the room.
//!
//! The first output goes at once. Later output is merged until the next beat, which all sessions share,
//! so that their writes meet in one database commit.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use chat_proto::v1;
use chat_proto::v1::message::Role;
use futures::StreamExt;
use tokio::time::Instant;

use super::{Mailbox, Request};
use crate::partial_json::PartialJson;
use crate::provider::{ModelError, ModelEvent, Provider};
use crate::relay::Shared;
use crate::session::{Input, ModelJob, Progress};

const BEAT: Duration = Duration::from_millis(50);
static FIRST_BEAT: LazyLock<Instant> = LazyLock::new(Instant::now);

pub async fn run(
    shared: Arc<Shared>,
    provider: Arc<dyn Provider>,
    job: ModelJob,
    step_id: String,
    mailbox: Mailbox,
) {
    let started = Instant::now();
    let mut events = AssertUnwindSafe(provider.stream(job.request)).catch_unwind();
    let mut batch = Batch { direct_widgets: job.direct_widgets, ..Batch::default() };
    let mut is_first = true;
    let beat = tokio::time::sleep_until(started);
    tokio::pin!(beat);
    while !batch.ended {
        tokio::select! {
            biased;
            () = &mut beat, if !batch.pending.is_empty() => {}
            event = events.next() => {
                let was_empty = batch.pending.is_empty();
                batch.add(event.and_then(Result::ok).unwrap_or_else(|| Err(broken_stream())), started);
                if batch.pending.is_empty() || !(is_first || batch.ended) {
                    if was_empty {
                        beat.as_mut().reset(next_beat());
                    }
                    continue;
                }
            }
        }
        // A provider that refuses at once must not look like a fast one.
        let has_output = !matches!(batch.pending.first(), Some(Pending::Ready(Progress::Failed(_))));
        for (timings, now) in [
            (&shared.metrics.first_output_seconds, is_first && has_output),
            (&shared.metrics.reply_seconds, batch.ended),
        ] {
            if now {
                timings.observe(started.elapsed().as_secs_f64());
            }
        }
        is_first = false;
        let report = Input::Model { step_id: step_id.clone(), progress: batch.take() };
        if mailbox.send(Box::new(Request::Report(report))).await.is_err() {
            return;
        }
    }
}

fn next_beat() -> Instant {
    let beats = FIRST_BEAT.elapsed().as_millis() / BEAT.as_millis() + 1;
    *FIRST_BEAT + Duration::from_millis((beats * BEAT.as_millis()) as u64)
}

fn broken_stream() -> ModelError {
    let detail = "the provider's stream ended with no last event".into();
    ModelError { code: "MODEL_FAILED", message: "The answer broke off.", detail, retryable: true }
}

#[derive(Default)]
struct Batch {
    direct_widgets: Vec<String>,
    parsers: HashMap<usize, PartialJson>,
    pending: Vec<Pending>,
    ended: bool,
}

enum Pending {
    Ready(Progress),
    /// Parsed when the batch is taken, since longer fragments make fewer operations.
    Arguments(usize, String),
}

impl Batch {
    fn add(&mut self, event: Result<ModelEvent, ModelError>, started: Instant) {
        let progress = match event {
            Ok(ModelEvent::Text(text)) => return self.add_text(Role::Assistant, text),
            Ok(ModelEvent::Reasoning(text)) => return self.add_text(Role::Reasoning, text),
            Ok(ModelEvent::CallArguments { index, fragment }) => return self.add_arguments(index, fragment),
            Ok(ModelEvent::CallStarted { name, .. }) if !self.direct_widgets.contains(&name) => return,
            Ok(ModelEvent::CallStarted { index, name }) => {
                self.parsers.insert(index, PartialJson::default());
                Progress::WidgetStarted { index, tool: name }
            }
            Ok(ModelEvent::Finished(reply)) => {
                let (input_tokens, output_tokens) = (reply.usage.input_tokens, reply.usage.output_tokens);
                tracing::info!(input_tokens, output_tokens, calls = reply.calls.len(), elapsed = ?started.elapsed(), "the model replied");
                Progress::Finished(reply)
            }
            Err(ModelError { code, message, detail, retryable }) => {
                tracing::warn!(code, detail, elapsed = ?started.elapsed(), "the model failed");
                Progress::Failed(v1::Failure { code: code.into(), message: message.into(), retryable })
            }
        };
        self.ended = matches!(progress, Progress::Finished(_) | Progress::Failed(_));
        self.pending.push(Pending::Ready(progress));
    }

    fn add_text(&mut self, role: Role, text: String) {
        match self.pending.last_mut() {
            _ if text.is_empty() => {}
            Some(Pending::Ready(Progress::Text(last, merged))) if *last == role => merged.push_str(&text),
            _ => self.pending.push(Pending::Ready(Progress::Text(role, text))),
        }
    }

    fn add_arguments(&mut self, index: usize, fragment: String) {
        match self.pending.last_mut() {
            _ if !self.parsers.contains_key(&index) => {}
            Some(Pending::Arguments(last, merged)) if *last == index => merged.push_str(&fragment),
            _ => self.pending.push(Pending::Arguments(index, fragment)),
        }
    }

    fn take(&mut self) -> Vec<Progress> {
        let ready = self.pending.drain(..).filter_map(|pending| match pending {
            Pending::Ready(progress) => Some(progress),
            Pending::Arguments(index, fragment) => {
                let patch = self.parsers.get_mut(&index)?.push(&fragment);
                (!patch.is_empty()).then_some(Progress::WidgetGrew { index, patch })
            }
        });
        ready.collect()
    }
}
