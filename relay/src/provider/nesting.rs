//! Ends a reply in which a call's arguments nest too deeply to be parsed.
//!
//! When such a call ends, rig tries to mend it with time and memory that grow as the square of its depth. A model
//! that is stuck on `[` would take hundreds of megabytes.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Poll, ready};

use futures::StreamExt;

use super::{ModelError, ModelEvent, ModelRequest, ModelStream, Provider};

/// The JSON parser's own limit.
const MAX_DEPTH: usize = 128;

pub struct Shallow(pub Arc<dyn Provider>);

impl Provider for Shallow {
    fn stream(&self, request: ModelRequest) -> ModelStream {
        let (mut events, mut calls) = (self.0.stream(request), HashMap::<usize, Nesting>::new());
        Box::pin(futures::stream::poll_fn(move |context| {
            let event = ready!(events.poll_next_unpin(context));
            if let Some(Ok(ModelEvent::CallArguments { index, fragment })) = &event
                && !calls.entry(*index).or_default().takes(fragment)
            {
                events = futures::stream::empty().boxed();
                return Poll::Ready(Some(Err(ModelError {
                    code: "MODEL_BAD_RESPONSE",
                    message: "The answer broke off.",
                    detail: format!("a call's arguments nest more than {MAX_DEPTH} levels deep"),
                    retryable: true,
                })));
            }
            Poll::Ready(event)
        }))
    }
}

#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    fn takes(&mut self, fragment: &str) -> bool {
        fragment.bytes().all(|byte| {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => self.is_escaped = byte == b'\\',
                b'[' | b'{' => self.depth += 1,
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            self.depth <= MAX_DEPTH
        })
    }
}
