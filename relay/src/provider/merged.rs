//! Merges a model's deltas, so that the rest of the relay works once a beat and not once a token.
//!
//! The first event and the last go at once. The others wait for the next beat, which all replies share, so
//! that their writes meet in one database commit.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::{ModelError, ModelEvent, ModelRequest, ModelStream, Provider, reader};

const BEAT: Duration = Duration::from_millis(50);
static FIRST_BEAT: LazyLock<Instant> = LazyLock::new(Instant::now);

type Batch = Vec<Result<ModelEvent, ModelError>>;

pub struct Merged(pub Arc<dyn Provider>);

impl Provider for Merged {
    fn stream(&self, request: ModelRequest) -> ModelStream {
        let (sender, mut batches) = mpsc::channel(1);
        let reading = read(self.0.stream(request), sender, tracing::Span::current());
        let task = AbortOnDropHandle::new(reader::spawn(reading));
        let batches = stream::poll_fn(move |context| {
            let _kept = &task;
            batches.poll_recv(context)
        });
        batches.flat_map(stream::iter).boxed()
    }
}

async fn read(mut events: ModelStream, batches: mpsc::Sender<Batch>, span: tracing::Span) {
    // Providers log only before their first event, and a span costs something on each poll.
    let mut batch = Batch::from_iter(events.next().instrument(span).await);
    let mut has_ended = batch.last().is_none_or(is_last);
    let mut beat = std::pin::pin!(tokio::time::sleep_until(next_beat()));
    while batches.send(std::mem::take(&mut batch)).await.is_ok() && !has_ended {
        while !has_ended {
            let event = tokio::select! {
                biased;
                () = &mut beat, if !batch.is_empty() => break,
                event = events.next() => event,
            };
            if batch.is_empty() {
                beat.as_mut().reset(next_beat());
            }
            has_ended = event.as_ref().is_none_or(is_last);
            event.into_iter().for_each(|event| add(&mut batch, event));
        }
    }
}

fn is_last(event: &Result<ModelEvent, ModelError>) -> bool {
    matches!(event, Ok(ModelEvent::Finished(_)) | Err(_))
}

fn add(batch: &mut Batch, event: Result<ModelEvent, ModelError>) {
    use ModelEvent::{CallArguments, Reasoning, Text};
    match (batch.last_mut(), event) {
        (Some(Ok(Text(text))), Ok(Text(more))) | (Some(Ok(Reasoning(text))), Ok(Reasoning(more))) => {
            text.push_str(&more);
        }
        (Some(Ok(CallArguments { index, fragment })), Ok(CallArguments { index: same, fragment: more }))
            if *index == same =>
        {
            fragment.push_str(&more);
        }
        (_, event) => {
            // Most batches hold one event, and a vector would set aside room for four.
            if batch.is_empty() {
                batch.reserve_exact(1);
            }
            batch.push(event);
        }
    }
}

fn next_beat() -> Instant {
    let beats = FIRST_BEAT.elapsed().as_millis() / BEAT.as_millis() + 1;
    *FIRST_BEAT + Duration::from_millis((beats * BEAT.as_millis()) as u64)
}

#[cfg(test)]
mod tests;
