//! Turns a reply's frames into rig's events, and spares rig most of the frames.
//!
//! rig parses each frame into a tree four times over. So once it has taken a delta as it stands, the deltas
//! that continue the same part go straight on. rig gets their text as one frame before it gets anything
//! else, and so builds the same reply.

use std::collections::VecDeque;

use futures::channel::mpsc::UnboundedSender;
use futures::{FutureExt, StreamExt};
use rig_core::completion::CompletionResponse;
use rig_core::error::ProviderError;
use rig_core::streaming::{CompletionStream, Item, StreamEvent};
use rig_core::wire::WireFrame;
use serde_json::Value;

use super::delta::{Delta, Place, Recogniser};

pub type Frame = Result<WireFrame, ProviderError>;

pub struct Decoder {
    recognise: Recogniser,
    run: Option<Run>,
    decoded: VecDeque<Result<StreamEvent, ProviderError>>,
    has_ended: bool,
    to_rig: UnboundedSender<Frame>,
    from_rig: CompletionStream,
}

/// Deltas in a row for one part.
struct Run {
    place: Place,
    /// rig's event for the first of them, without its text.
    blank: StreamEvent,
    /// The text that rig has not seen, and the last frame that added to it.
    held: String,
    last_frame: Option<WireFrame>,
}

impl Decoder {
    /// `from_rig` must read the frames of `to_rig`.
    pub fn new(recognise: Recogniser, to_rig: UnboundedSender<Frame>, from_rig: CompletionStream) -> Self {
        Self { recognise, run: None, decoded: VecDeque::new(), has_ended: false, to_rig, from_rig }
    }

    /// `None` is the end of the body.
    pub fn handle_frame(&mut self, frame: Option<Frame>) {
        let delta = frame.iter().flatten().find_map(|frame| (self.recognise)(&frame.as_str()));
        match (delta, &mut self.run) {
            (Some(Delta { place, text }), Some(run)) if place == run.place => {
                run.held.push_str(&text);
                run.last_frame = frame.and_then(Result::ok);
                let mut event = run.blank.clone();
                *text_of(&mut event).expect("a run starts with a delta") = text;
                self.decoded.push_back(Ok(event));
            }
            (delta, _) => {
                self.end_run();
                let events = self.through_rig(frame);
                self.run = delta.and_then(|delta| Run::start(delta, &events));
                self.decoded.extend(events);
            }
        }
    }

    pub fn poll_event(&mut self) -> Option<Result<StreamEvent, ProviderError>> {
        self.decoded.pop_front()
    }

    /// No more frames are wanted.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub async fn finish(self) -> Result<CompletionResponse, ProviderError> {
        self.from_rig.finish().await
    }

    fn end_run(&mut self) {
        let Some(Run { place, held, last_frame: Some(last_frame), .. }) = self.run.take() else { return };
        let mut frame: Value = serde_json::from_str(&last_frame.as_str()).unwrap_or_default();
        let merged = match frame.pointer_mut(place.pointer) {
            Some(text) => {
                *text = held.into();
                Ok(WireFrame::Text(frame.to_string()))
            }
            None => Err(ProviderError::Response("a delta is not valid JSON".into())),
        };
        let mut events = self.through_rig(Some(merged));
        // Its text has gone on already.
        events.retain_mut(|event| event.as_mut().ok().and_then(text_of).is_none());
        self.decoded.extend(events);
    }

    /// rig waits for nothing but frames, so it has said all once it waits.
    fn through_rig(&mut self, frame: Option<Frame>) -> Vec<Result<StreamEvent, ProviderError>> {
        match frame {
            Some(frame) => drop(self.to_rig.unbounded_send(frame)),
            None => self.to_rig.close_channel(),
        }
        let mut events = Vec::new();
        while !self.has_ended
            && let Some(item) = self.from_rig.next().now_or_never()
        {
            match item {
                Some(Ok(Item::Event(event))) => events.push(Ok(event)),
                Some(Ok(Item::Unknown(_))) => {}
                Some(Err(error)) => events.push(Err(error)),
                None => self.has_ended = true,
            }
        }
        events
    }
}

impl Run {
    /// `None` if rig held the delta back, or made anything else of it.
    fn start(delta: Delta, events: &[Result<StreamEvent, ProviderError>]) -> Option<Self> {
        let mut blank = events.last()?.as_ref().ok()?.clone();
        let is_plain = std::mem::take(text_of(&mut blank)?) == delta.text;
        is_plain.then(|| Self { place: delta.place, blank, held: String::new(), last_frame: None })
    }
}

fn text_of(event: &mut StreamEvent) -> Option<&mut String> {
    match event {
        StreamEvent::Text { text, .. }
        | StreamEvent::Reasoning { text, .. }
        | StreamEvent::Arguments { json: text, .. } => Some(text),
        _ => None,
    }
}

#[cfg(test)]
mod tests;
