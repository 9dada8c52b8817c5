//! A model that says, shows and calls whatever the dice decide, and refuses what real providers refuse.

use chat_proto::Wire;
use chat_proto::v1::message::Role;
use chat_proto::v1::{Failure, PatchOperation};
use chat_relay::provider::{ModelCall, ModelRequest, ModelStream, Provider, Reply, Turn};
use chat_relay::session::{Input, Progress};
use serde_json::json;

use crate::world::{Happening, World};

const TOOLS: [&str; 7] = ["read", "pay", "delete", "search", "charge", "show_card", "no.such.tool"];

/// A profile needs a provider, but a session never calls it.
pub struct Unused;

impl Provider for Unused {
    fn stream(&self, _: ModelRequest) -> ModelStream {
        unreachable!("the world plays the model")
    }
}

impl World {
    pub fn play_model(&mut self, owner: &str, step_id: &str, request: &ModelRequest) {
        check_history(request);
        let (mut progress, mut reply) = (Vec::new(), Reply::default());
        for word in 0..self.dice.usize(0..5) {
            let (role, text) =
                (if self.dice.u8(..4) == 0 { Role::Reasoning } else { Role::Assistant }, format!("w{word} "));
            if role == Role::Assistant {
                reply.text += &text;
            }
            progress.push(Progress::Text(role, text));
        }
        for index in 0..self.dice.usize(0..6).saturating_sub(2) {
            let name = TOOLS[self.dice.usize(..TOOLS.len())];
            if name == "show_card" {
                progress.push(Progress::WidgetStarted { index, tool: name.into() });
                for (op, value) in [("set", "Bo"), ("append", "ots")] {
                    let operation =
                        PatchOperation::from_json(json!({ "op": op, "path": "/title", "value": value }))
                            .unwrap();
                    progress.push(Progress::WidgetGrew { index, patch: vec![operation] });
                }
            }
            let arguments =
                if self.is_unlucky() { Err("cut off".into()) } else { Ok(json!({ "title": "Boots" })) };
            reply.calls.push(ModelCall { id: format!("{step_id}/{index}"), name: name.into(), arguments });
        }
        if self.is_unlucky() {
            progress.truncate(self.dice.usize(..=progress.len()));
            progress
                .push(Progress::Failed(Failure { code: "MODEL_UNAVAILABLE".into(), ..Failure::default() }));
        } else {
            progress.push(Progress::Finished(reply));
        }
        let mut time = self.now;
        for item in progress {
            time += self.span(600);
            self.at(
                time,
                Happening::Work {
                    owner: owner.into(),
                    input: Input::Model { step_id: step_id.into(), progress: vec![item] },
                },
            );
        }
    }
}

fn check_history(request: &ModelRequest) {
    let mut unanswered = Vec::new();
    for turn in &request.history {
        let answered: Vec<_> = match &**turn {
            Turn::Results(results) => results.iter().map(|result| &result.call_id).collect(),
            _ => Vec::new(),
        };
        assert_eq!(answered, std::mem::take(&mut unanswered), "each call is followed by its result");
        if let Turn::Assistant(reply) = &**turn {
            assert!(!reply.text.is_empty() || !reply.calls.is_empty(), "no assistant turn is empty");
            unanswered = reply.calls.iter().map(|call| &call.id).collect();
        }
    }
    assert!(
        matches!(request.history.last().map(|turn| &**turn), Some(Turn::User(_) | Turn::Results(_))),
        "the model has the word"
    );
}
