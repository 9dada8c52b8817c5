//! The `scripted` provider: plays a rules file as a model would stream it.
//!
//! It keeps no state. The step to play follows from the history, so a run carries on after a restart.

mod rules;
mod template;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{ModelEvent, ModelRequest, ModelStream, Provider, SetupError};
use rules::{Performance, Script};

const BUILT_IN: &str = include_str!("built-in.toml");
const ARGUMENT_FRAGMENT_CHARS: usize = 16;

pub struct Scripted(Arc<Script>);

impl Scripted {
    pub fn load(path: Option<&Path>) -> Result<Self, SetupError> {
        let script = match path {
            None => Script::parse(BUILT_IN).expect("the built-in script is valid"),
            Some(path) => std::fs::read_to_string(path)
                .map_err(|error| format!("{error}; point `script` at a UTF-8 TOML rules file"))
                .and_then(|text| Script::parse(&text))
                .map_err(|cause| SetupError(format!("script {}: {cause}", path.display())))?,
        };
        Ok(Self(Arc::new(script)))
    }
}

impl Provider for Scripted {
    fn stream(&self, request: ModelRequest) -> ModelStream {
        let script = self.0.clone();
        Box::pin(async_stream::try_stream! {
            let performance = script.perform(&request)?;
            pause(performance.delay).await;
            for (position, event) in fragments(&performance).into_iter().enumerate() {
                if position > 0 {
                    pause(performance.pace).await;
                }
                yield event;
            }
            if let Some(error) = performance.error {
                Err(error)?;
            }
            yield ModelEvent::Finished(performance.reply);
        })
    }
}

async fn pause(duration: Duration) {
    if duration.is_zero() {
        tokio::task::coop::consume_budget().await;
    } else {
        tokio::time::sleep(duration).await;
    }
}

fn fragments(Performance { reasoning, reply, .. }: &Performance) -> Vec<ModelEvent> {
    let words = |text: &str| text.split_inclusive([' ', '\n']).map(String::from).collect::<Vec<_>>();
    let mut events: Vec<_> = words(reasoning).into_iter().map(ModelEvent::Reasoning).collect();
    events.extend(words(&reply.text).into_iter().map(ModelEvent::Text));
    for (index, call) in reply.calls.iter().enumerate() {
        events.push(ModelEvent::CallStarted { index, name: call.name.clone() });
        let json: Vec<char> =
            call.arguments.iter().map(ToString::to_string).collect::<String>().chars().collect();
        events.extend(
            json.chunks(ARGUMENT_FRAGMENT_CHARS)
                .map(|chars| ModelEvent::CallArguments { index, fragment: chars.iter().collect() }),
        );
    }
    events
}
