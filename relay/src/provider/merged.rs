//! Merges a model's deltas, so that the rest of the relay works once a beat and not once a token.
//!
//! The first event and the last go at once. The others wait for the next beat, which all replies share, so
//! that their writes meet in one database commit. While nobody takes them, they go on being merged.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::{ModelError, ModelEvent, ModelRequest, ModelStream, Provider, reader};

const BEAT: Duration = Duration::from_millis(50);
static FIRST_BEAT: LazyLock<Instant> = LazyLock::new(Instant::now);

thread_local! {
    /// The trays that the next beat hands over. One timer serves them all.
    static WAITING: RefCell<Vec<Tray>> = RefCell::default();
}

type Event = Result<ModelEvent, ModelError>;

pub struct Merged(pub Arc<dyn Provider>);

impl Provider for Merged {
    fn stream(&self, request: ModelRequest) -> ModelStream {
        let tray = Tray::default();
        let reading = read(self.0.stream(request), Filling(tray.clone()), tracing::Span::current());
        let task = AbortOnDropHandle::new(reader::spawn(reading));
        let events = stream::poll_fn(move |context| {
            let _kept = &task;
            tray.poll_next(context)
        });
        events.boxed()
    }
}

async fn read(mut events: ModelStream, filling: Filling, span: tracing::Span) {
    let Filling(tray) = &filling;
    // Providers log only before their first event, and a span costs something on each poll.
    let first = events.next().instrument(span).await;
    tray.lock().events.extend(first);
    tray.hand_over();
    while let Some(event) = events.next().await {
        if tray.add(event) {
            wait_for_beat(tray.clone());
        }
    }
}

fn wait_for_beat(tray: Tray) {
    if WAITING.with_borrow(Vec::is_empty) {
        let beats = FIRST_BEAT.elapsed().as_millis() / BEAT.as_millis() + 1;
        tokio::spawn(async move {
            sleep_until(*FIRST_BEAT + Duration::from_millis((beats * BEAT.as_millis()) as u64)).await;
            WAITING.with_borrow_mut(|trays| trays.drain(..).for_each(|tray| tray.hand_over()));
        });
    }
    WAITING.with_borrow_mut(|trays| trays.push(tray));
}

/// One reply's events, between the reader and their taker.
#[derive(Clone, Default)]
struct Tray(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    events: VecDeque<Event>,
    /// They may be taken, until none is left.
    are_due: bool,
    has_ended: bool,
    taker: Option<Waker>,
}

/// Ends the tray's events however the reading ends.
struct Filling(Tray);

impl Drop for Filling {
    fn drop(&mut self) {
        self.0.lock().has_ended = true;
        self.0.hand_over();
    }
}

impl Tray {
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().expect("no holder panics")
    }

    /// Returns whether the tray was empty.
    fn add(&self, event: Event) -> bool {
        use ModelEvent::{CallArguments, Reasoning, Text};
        let events = &mut self.lock().events;
        let was_empty = events.is_empty();
        match (events.back_mut(), event) {
            (Some(Ok(Text(text))), Ok(Text(more))) | (Some(Ok(Reasoning(text))), Ok(Reasoning(more))) => {
                text.push_str(&more);
            }
            (
                Some(Ok(CallArguments { index, fragment })),
                Ok(CallArguments { index: same, fragment: more }),
            ) if *index == same => {
                fragment.push_str(&more);
            }
            (_, event) => events.push_back(event),
        }
        was_empty
    }

    fn hand_over(&self) {
        let mut contents = self.lock();
        contents.are_due = !contents.events.is_empty();
        let taker = contents.taker.take();
        drop(contents);
        taker.into_iter().for_each(Waker::wake);
    }

    fn poll_next(&self, context: &Context) -> Poll<Option<Event>> {
        let mut contents = self.lock();
        if !contents.are_due && !contents.has_ended {
            contents.taker = Some(context.waker().clone());
            return Poll::Pending;
        }
        let event = contents.events.pop_front();
        contents.are_due = !contents.events.is_empty();
        Poll::Ready(event)
    }
}

#[cfg(test)]
mod tests;
