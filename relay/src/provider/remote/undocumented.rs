//! A rig wire that keeps no copy of the provider's reply as one JSON document.
//!
//! rig builds that copy by parsing each event a second time, and the relay never reads it.

use rig_core::error::EncodeError;
use rig_core::operation::Completion;
use rig_core::wire::document::{Reassemble, Serves};
use rig_core::wire::{Descriptor, Mode, Request, Wire};
use serde_json::Value;

#[derive(Clone)]
pub struct Undocumented<W>(pub W);

impl<W: Wire<Op = Completion>> Wire for Undocumented<W> {
    type Op = Completion;
    type Payload = W::Payload;
    type Frame = W::Frame;
    type Decoder<'id> = W::Decoder<'id>;
    type Reassembler = NoDocument;

    fn describe(&self) -> Descriptor<'_> {
        self.0.describe()
    }

    fn encode(&self, request: Request<Self>, mode: Mode) -> Result<Self::Payload, EncodeError> {
        self.0.encode(request, mode)
    }

    fn decoder<'id>(&self) -> Self::Decoder<'id> {
        self.0.decoder()
    }
}

#[derive(Default)]
pub struct NoDocument;

impl Serves<Completion> for NoDocument {}

impl<Frame> Reassemble<Frame> for NoDocument {
    fn absorb(&mut self, _: &Frame) {}

    fn finish(self) -> Value {
        Value::Null
    }
}
