//! Opens a request with rig, and takes the reply's frames before rig reads them.

use std::sync::{Arc, Mutex};

use futures::channel::mpsc::{self, UnboundedReceiver};
use futures::stream::{self, BoxStream};
use rig_core::completion::CompletionRequest;
use rig_core::driver::{self, Model, Opened, Opening, Transport};
use rig_core::error::ProviderError;
use rig_core::operation::Completion;
use rig_core::wire::{Body, Encoded, Wire, WireFrame};

use super::amend::{self, Amendment};
use super::decoder::{Decoder, Frame};
use super::delta::Recogniser;
use super::failure::Failure;
use super::undocumented::Undocumented;

pub type Opener = Box<dyn Fn(CompletionRequest) -> Result<(Call, Decoder), Failure> + Send + Sync>;

/// A request that is ready to be sent.
pub struct Call(Opening<WireFrame>);

impl Call {
    pub async fn send(self) -> Result<BoxStream<'static, Frame>, ProviderError> {
        let mut taken = None;
        self.0.await?.map_frames(|frames| {
            taken = Some(frames);
            stream::empty()
        });
        Ok(taken.expect("rig maps the frames at once"))
    }
}

pub fn opener<W, T>(
    Model { wire, transport }: Model<W, T>,
    amendments: &'static [Amendment],
    recognise: Recogniser,
) -> Opener
where
    W: Wire<Op = Completion, Payload = Encoded, Frame = WireFrame>,
    T: Transport<Undocumented<W>>,
{
    Box::new(move |request| {
        let (to_rig, frames) = mpsc::unbounded();
        let swap = Arc::new(Mutex::new(Swap { frames: Some(frames), call: None }));
        let detour = Detour { transport: transport.clone(), amendments, swap: swap.clone() };
        let from_rig = Model::new(Undocumented(wire.clone()), detour).stream(request)?;
        let call = swap.lock().expect("no holder panics").call.take();
        Ok((call.expect("rig prepares its request at once"), Decoder::new(recognise, to_rig, from_rig)))
    })
}

/// A transport for one request. It keeps the real reply, and gives rig the decoder's frames.
#[derive(Clone)]
struct Detour<T> {
    transport: T,
    amendments: &'static [Amendment],
    swap: Arc<Mutex<Swap>>,
}

struct Swap {
    frames: Option<UnboundedReceiver<Frame>>,
    call: Option<Call>,
}

impl<W: Wire<Payload = Encoded, Frame = WireFrame>, T: Transport<W>> Transport<W> for Detour<T> {
    fn send(&self, mut payload: Encoded, exchange: driver::Exchange) -> Opening<WireFrame> {
        let amended = match payload.request.body_mut() {
            Body::Bytes(body) => amend::apply(self.amendments, body),
            Body::Multipart(_) => Ok(()),
        };
        let mut swap = self.swap.lock().expect("no holder panics");
        swap.call = Some(Call(match amended {
            Ok(()) => self.transport.send(payload, exchange),
            Err(error) => Opening::failed(error.into()),
        }));
        Opening::ready(Opened::new(swap.frames.take().expect("a model sends one request")))
    }
}
