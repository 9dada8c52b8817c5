//! A model on the network. rig speaks the wires; timeouts, retries and the context budget are ours.
//!
//! A request is repeated only while nothing of it has been shown, so a visitor never sees text twice.

mod amend;
mod decoder;
mod delta;
mod endpoint;
mod exchange;
mod failure;
mod files;
mod messages;
mod names;
mod reply;
mod transport;
mod trim;
mod undocumented;
mod window;

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt};
use tokio::time::{Instant, Sleep, sleep};

use super::{ModelError, ModelEvent, ModelRequest, ModelStream, Provider, ProviderSettings, SetupError};
use decoder::Decoder;
use endpoint::Endpoint;
use exchange::Call;
use failure::{Cause, Failure};
use names::ToolNames;
use reply::ReplyBuilder;
use window::{ContextWindow, Plan};

const RETRIES: u32 = 2;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// Past this a visitor is better served by an error and a Retry button than by a spinner.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Remote {
    endpoint: Arc<Endpoint>,
    window: Arc<ContextWindow>,
    first_token_timeout: Duration,
    silence_timeout: Duration,
}

impl Remote {
    pub fn new(settings: &ProviderSettings) -> Result<Self, SetupError> {
        let endpoint = Endpoint::new(settings)?;
        Ok(Self {
            window: Arc::new(ContextWindow::new(settings.context_tokens, endpoint.output_tokens)?),
            endpoint: Arc::new(endpoint),
            first_token_timeout: settings.first_token_timeout,
            silence_timeout: settings.silence_timeout,
        })
    }

    fn open(
        &self,
        request: &ModelRequest,
        plan: &Plan,
        names: &ToolNames,
    ) -> Result<(Call, Decoder), Failure> {
        let conversation = messages::conversation(request, &plan.history, names, &self.endpoint);
        self.endpoint.open(conversation, plan.output_tokens)
    }

    /// One HTTP request.
    fn attempt(
        &self,
        opened: Result<(Call, Decoder), Failure>,
        plan: &Plan,
        names: &ToolNames,
    ) -> impl Stream<Item = Result<ModelEvent, Failure>> {
        async_stream::try_stream! {
            let (call, mut decoder) = opened?;
            let mut reply = ReplyBuilder::new(names);
            let mut alarm = pin!(sleep(self.first_token_timeout));
            let mut lateness = Cause::NoFirstToken;
            let mut frames = before(alarm.as_mut(), call.send()).await.ok_or(lateness)??;
            while !decoder.has_ended() {
                decoder.handle_frame(before(alarm.as_mut(), frames.next()).await.ok_or(lateness)?);
                // Keep-alives yield no event, so they do not move the alarm: a stuck model can send them for ever.
                while let Some(event) = decoder.poll_event() {
                    if let Some(event) = reply.absorb(event?) {
                        lateness = Cause::Silence;
                        yield event;
                    }
                    if lateness == Cause::Silence {
                        alarm.as_mut().reset(Instant::now() + self.silence_timeout);
                    }
                }
            }
            yield ModelEvent::Finished(reply.finish(decoder.finish().await?, &self.endpoint.author, plan.input_tokens)?);
        }
    }
}

impl Provider for Remote {
    fn stream(&self, request: ModelRequest) -> ModelStream {
        let remote = self.clone();
        // Built on the caller's thread, since a large request would hold up the one that reads every reply.
        let names = ToolNames::new(request.tools.iter().map(|tool| tool.name.as_str()));
        let mut plan = remote.window.plan(&request);
        let mut opened = remote.open(&request, &plan, &names);
        Box::pin(async_stream::stream! {
            let mut retries = 0;
            loop {
                let mut shown = false;
                let failure = {
                    let mut events = pin!(remote.attempt(opened, &plan, &names));
                    loop {
                        match events.next().await {
                            None => return,
                            Some(Err(failure)) => break failure,
                            Some(Ok(event)) => {
                                if !std::mem::replace(&mut shown, true) {
                                    remote.window.accepted(&plan);
                                }
                                yield Ok(event);
                            }
                        }
                    }
                };
                if !shown && failure.cause == Cause::ContextFull
                    && let Some(smaller) = remote.window.shrink(&request, &plan)
                {
                    plan = smaller;
                } else if !shown && failure.cause == Cause::Rejected
                    && let Some(history) = files::without_binaries(&plan.history)
                {
                    tracing::warn!(%failure, "asking the model again without images and PDFs");
                    plan.history = history;
                } else if !shown && let Some(wait) = backoff(&failure, retries) {
                    tracing::info!(%failure, ?wait, "asking the model again");
                    retries += 1;
                    sleep(wait).await;
                } else {
                    yield Err(ModelError::from(failure));
                    return;
                }
                opened = remote.open(&request, &plan, &names);
            }
        })
    }
}

/// A timeout whose timer serves again, since moving one is far cheaper than starting one.
async fn before<T>(alarm: Pin<&mut Sleep>, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        done = work => Some(done),
        () = alarm => None,
    }
}

fn backoff(failure: &Failure, retries: u32) -> Option<Duration> {
    let jittered = (FIRST_BACKOFF * 2u32.pow(retries)).mul_f64(0.5 + fastrand::f64() / 2.0);
    let wait = failure.retry_after.unwrap_or(jittered);
    (failure.transient && retries < RETRIES && wait <= LONGEST_WAIT).then_some(wait)
}
