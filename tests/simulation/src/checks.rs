//! What must hold, whatever went wrong on the way.

use std::collections::{BTreeMap, BTreeSet};

use chat_proto::v1::event::Fact;
use chat_proto::v1::{message, run, widget};
use chat_proto::{Body, Entity};
use serde_json::Value;

use crate::world::World;

const SAFE_TO_REPEAT: [&str; 2] = ["read", "search"];

/// What the world witnessed, apart from what either side recorded.
#[derive(Default)]
pub struct Ledger {
    /// Each message that the user sent, with its page.
    pub messages: Vec<(usize, String)>,
    pub acknowledged: BTreeSet<String>,
    /// The commands that reached the browser's storage.
    stored: BTreeSet<String>,
    started: BTreeSet<String>,
    /// The calls of unsafe tools that started.
    had_effect: BTreeSet<String>,
    pub coverage: Coverage,
}

impl Ledger {
    pub fn stored(&mut self, record: &str) {
        if record.starts_with(r#"{"kind":"command""#) {
            let record: Value = serde_json::from_str(record).unwrap();
            self.stored.insert(record["id"].as_str().unwrap().into());
        }
    }

    pub fn tool_started(&mut self, call_id: &str, tool: &str, is_approved: bool) {
        assert!(is_approved || tool != "delete", "{call_id} started without approval");
        if !SAFE_TO_REPEAT.contains(&tool) {
            assert!(self.had_effect.insert(call_id.into()), "{tool} started twice for {call_id}");
        } else if !self.started.insert(call_id.into()) {
            self.coverage.note("safe tool repeated");
        }
    }
}

/// How often each rare path was taken, so that a simulation that no longer reaches one fails.
#[derive(Debug, Default)]
pub struct Coverage(BTreeMap<String, u64>);

impl Coverage {
    pub fn note(&mut self, path: &str) {
        *self.0.entry(path.into()).or_default() += 1;
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(path, count)| *self.0.entry(path).or_default() += count);
    }

    pub fn assert_nothing_went_untried(&self) {
        let paths = [
            "message",
            "branch selected",
            "relay killed",
            "safe tool repeated",
            "OUTCOME_UNKNOWN",
            "CANCELLED",
            "DENIED",
            "TIMEOUT",
            "RUN_INTERRUPTED",
        ];
        paths.into_iter().for_each(|path| assert!(self.0.contains_key(path), "no seed reached {path}"));
    }
}

pub fn verify(world: &mut World) {
    let entities =
        world.relay.process.as_ref().expect("the relay is up again").session.timeline().entities().to_vec();
    assert_eq!(world.relay.replay().timeline().entities(), entities, "the log replays to the live state");
    commands_took_effect_once_and_in_order(world);
    calls_and_runs_ended_once(world);
    let expected: Vec<_> = entities.iter().map(as_the_facade_has_it).collect();
    for page in world.browser.open_pages() {
        assert_eq!(world.browser.pages[page].copy, expected, "page {page} converged");
        let mut listed = world.browser.pages[page].outbox.as_array().into_iter().flatten();
        let is_refused_edit = |entry: &&Value| entry["text"] == "edited" && entry["status"] == "failed";
        assert_eq!(
            listed.find(|entry| !is_refused_edit(entry)),
            None,
            "page {page} has nothing left to send"
        );
    }
}

fn commands_took_effect_once_and_in_order(world: &mut World) {
    let session = world.relay.replay();
    let branches = session.hidden_branches().into_iter().chain([session.timeline().entities()]);
    let entities: Vec<_> = branches.flatten().collect();
    entities.iter().copied().for_each(nothing_is_left_open);
    let mut accepted = BTreeSet::new();
    for (_, event) in world.relay.events() {
        if let Some(Fact::CommandAccepted(command)) = event.fact {
            assert!(accepted.insert(command.id.clone()), "{} took effect twice", command.id);
        }
    }
    let ledger = &mut world.ledger;
    assert_eq!(ledger.acknowledged.difference(&accepted).next(), None, "an acknowledged command was lost");
    let mut last_place_by_page = BTreeMap::new();
    // A page that dies before it knows who its user is has nowhere to keep a message.
    for (page, id) in ledger.messages.iter().filter(|(_, id)| ledger.stored.contains(id)) {
        let place =
            entities.iter().find(|entity| entity.body.id() == id).map(|entity| entity.created_ordinal);
        assert!(place.is_some(), "{id} was in the outbox and never arrived");
        assert!(
            last_place_by_page.insert(page, place).flatten() < place,
            "{id} overtook an earlier message of its page"
        );
        ledger.coverage.note("message");
    }
}

fn calls_and_runs_ended_once(world: &mut World) {
    let (mut open_calls, mut ended_calls, mut is_running) = (BTreeSet::new(), BTreeSet::new(), false);
    for (_, event) in world.relay.events() {
        let error = match event.fact {
            Some(Fact::CallRequested(requested)) => {
                open_calls.insert(requested.call.unwrap().id);
                continue;
            }
            Some(Fact::CallFinished(result)) => {
                assert!(
                    open_calls.remove(&result.id) && ended_calls.insert(result.id.clone()),
                    "{} has two results",
                    result.id
                );
                let never_ran = ["DENIED", "CLIENT_UNAVAILABLE", "INVALID_ARGS"];
                let says_it_never_ran =
                    result.error.as_ref().is_some_and(|error| never_ran.contains(&&*error.code));
                assert!(
                    !says_it_never_ran || !world.ledger.had_effect.contains(&result.id),
                    "{} ran, and is reported as not run",
                    result.id
                );
                result.error
            }
            Some(Fact::VersionSelected(_)) => {
                world.ledger.coverage.note("branch selected");
                continue;
            }
            Some(Fact::RunStarted(_)) => {
                assert!(!std::mem::replace(&mut is_running, true), "two runs overlap");
                continue;
            }
            Some(Fact::RunEnded(ended)) => {
                assert!(std::mem::take(&mut is_running), "a run ended twice");
                ended.error
            }
            _ => continue,
        };
        error.inspect(|error| world.ledger.coverage.note(&error.code));
    }
    assert_eq!(open_calls.first(), None, "a call never got its result");
    assert!(!is_running, "a run never ended");
}

fn nothing_is_left_open(entity: &Entity) {
    let is_open = match &entity.body {
        Body::Message(message) => message.status() == message::Status::Streaming,
        Body::Widget(widget) => matches!(widget.status(), widget::Status::Draft | widget::Status::Streaming),
        Body::Run(run) => {
            !matches!(run.status(), run::Status::Idle | run::Status::Error) || !run.queued.is_empty()
        }
        _ => false,
    };
    assert!(!is_open, "{entity:?} would spin for ever");
}

fn as_the_facade_has_it(entity: &Entity) -> Value {
    let mut fields = entity.body.to_json();
    fields["createdOrdinal"] = entity.created_ordinal.to_string().into();
    fields["updatedOrdinal"] = entity.updated_ordinal.to_string().into();
    fields
}
