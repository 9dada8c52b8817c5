//! Follows one model reply and reports it to the room: all that has arrived, in one input.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use chat_proto::v1;
use chat_proto::v1::message::Role;
use futures::{FutureExt, StreamExt};
use tokio::time::Instant;

use super::{Mailbox, Request};
use crate::partial_json::PartialJson;
use crate::provider::{ModelError, ModelEvent, Provider};
use crate::relay::Shared;
use crate::session::{Input, ModelJob, Progress};

pub async fn run(
    shared: Arc<Shared>,
    provider: Arc<dyn Provider>,
    job: ModelJob,
    step_id: String,
    mailbox: Mailbox,
) {
    let started = Instant::now();
    let mut events = AssertUnwindSafe(provider.stream(job.request)).catch_unwind();
    let mut reading = Reading { direct_widgets: job.direct_widgets, parsers: HashMap::new(), started };
    let (mut is_first, mut has_ended) = (true, false);
    while !has_ended {
        let mut progress = Vec::with_capacity(1);
        let mut arrived = Some(events.next().await);
        while let Some(event) = arrived.take() {
            progress
                .extend(reading.progress(event.and_then(Result::ok).unwrap_or_else(|| Err(broken_stream()))));
            has_ended = matches!(progress.last(), Some(Progress::Finished(_) | Progress::Failed(_)));
            if !has_ended {
                arrived = events.next().now_or_never();
            }
        }
        let Some(first) = progress.first() else { continue };
        // A provider that refuses at once must not look like a fast one.
        if std::mem::take(&mut is_first) && !matches!(first, Progress::Failed(_)) {
            shared.metrics.first_output_seconds.observe(started.elapsed().as_secs_f64());
        }
        if has_ended {
            shared.metrics.reply_seconds.observe(started.elapsed().as_secs_f64());
        }
        let report = Input::Model { step_id: step_id.clone(), progress };
        if mailbox.send(Box::new(Request::Report(report))).await.is_err() {
            return;
        }
    }
}

fn broken_stream() -> ModelError {
    let detail = "the provider's stream ended with no last event".into();
    ModelError { code: "MODEL_FAILED", message: "The answer broke off.", detail, retryable: true }
}

struct Reading {
    direct_widgets: Vec<String>,
    parsers: HashMap<usize, PartialJson>,
    started: Instant,
}

impl Reading {
    fn progress(&mut self, event: Result<ModelEvent, ModelError>) -> Option<Progress> {
        Some(match event {
            Ok(ModelEvent::Text(text) | ModelEvent::Reasoning(text)) if text.is_empty() => return None,
            Ok(ModelEvent::Text(text)) => Progress::Text(Role::Assistant, text),
            Ok(ModelEvent::Reasoning(text)) => Progress::Text(Role::Reasoning, text),
            Ok(ModelEvent::CallArguments { index, fragment }) => {
                let patch = self.parsers.get_mut(&index)?.push(&fragment);
                (!patch.is_empty()).then_some(Progress::WidgetGrew { index, patch })?
            }
            Ok(ModelEvent::CallStarted { name, .. }) if !self.direct_widgets.contains(&name) => return None,
            Ok(ModelEvent::CallStarted { index, name }) => {
                self.parsers.insert(index, PartialJson::default());
                Progress::WidgetStarted { index, tool: name }
            }
            Ok(ModelEvent::Finished(reply)) => {
                let (input_tokens, output_tokens) = (reply.usage.input_tokens, reply.usage.output_tokens);
                tracing::info!(input_tokens, output_tokens, calls = reply.calls.len(), elapsed = ?self.started.elapsed(), "the model replied");
                Progress::Finished(reply)
            }
            Err(ModelError { code, message, detail, retryable }) => {
                tracing::warn!(code, detail, elapsed = ?self.started.elapsed(), "the model failed");
                Progress::Failed(v1::Failure { code: code.into(), message: message.into(), retryable })
            }
        })
    }
}
