//! A page's runtime and its browser's records, as these tests and the simulation both drive them.

use std::collections::BTreeMap;

use chat_proto::schema::{Matcher, PatternEngine};
use chat_sdk::{Config, Effect, Input, Runtime};
use serde_json::{Value, json};

struct NoPatterns;

impl PatternEngine for NoPatterns {
    fn compile(&self, _: &str) -> Option<Matcher> {
        None
    }
}

/// `settings` go beside or in place of the usual ones.
pub fn runtime(client_id: &str, settings: Value) -> Runtime {
    let mut config = json!({ "clientId": client_id, "relay": "relay", "app": "default", "sessionId": "s", "relayRoutes": true });
    for (key, value) in settings.as_object().into_iter().flatten() {
        config[key] = value.clone();
    }
    Runtime::new(Config::from_json(&config), Box::new(NoPatterns))
}

pub fn call(name: &str, id: &str, argument: &Value) -> Input {
    Input::Call { name: name.into(), id: id.into(), json: argument.to_string() }
}

/// Carries out an effect on the records, and gives its answer if it has one. Other effects are ignored.
pub fn store(records: &mut BTreeMap<String, String>, effect: Effect, durable: bool) -> Option<Input> {
    match effect {
        Effect::Put { key, record } if durable => drop(records.insert(key, record)),
        Effect::Erase { prefix } => records.retain(|key, _| !key.starts_with(&prefix)),
        Effect::Load { prefix } => {
            let found = records.iter().filter(|(key, _)| key.starts_with(&prefix));
            return Some(Input::Loaded {
                records: found.map(|(_, record)| record.clone()).collect(),
                prefix,
            });
        }
        Effect::Claim { key, record } => {
            let previous = records.get(&key).cloned().unwrap_or_default();
            if durable {
                records.entry(key.clone()).or_insert(record);
            }
            return Some(Input::Claimed { key, previous, durable });
        }
        _ => {}
    }
    None
}
