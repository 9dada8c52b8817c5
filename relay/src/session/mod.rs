//! One conversation, as a pure state machine.
//!
//! All state is a fold of canonical events, so a session that is replayed from the store is the session
//! that wrote them. [`Session::handle`] turns an input into more events. It never waits: what should be
//! running (a model request, server tools) is read back from [`Session::work`], and its outcome returns
//! as another input. So Stop is never queued behind a model, and work ends by no longer being listed.

mod actions;
mod assignment;
mod branches;
mod calls;
mod change;
mod commands;
mod fold;
mod handoff;
mod history;
mod labels;
mod pages;
mod presence;
mod reply;
mod run;
mod toolbox;
mod work;

use std::collections::{HashMap, HashSet, VecDeque};

use chat_proto::transport::SnapshotFrame;
use chat_proto::{Kind, Timeline, UiEvent, v1};
use serde_json::Value;

pub use self::change::{Commit, NewEvent};
pub use self::handoff::{Notice, OperatorInput};
pub use self::labels::one_line;
pub use self::presence::Presence;
pub use self::reply::Progress;
pub use self::work::{ModelJob, ToolJob, Work};
use self::{branches::Branches, change::Change, history::History, pages::Pages};
use crate::{Profile, Refusal, ToolError};

#[derive(Default)]
pub struct Session {
    head: u64,
    timeline: Timeline,
    /// The ordinal at which each command was accepted.
    command_ids: HashMap<String, u64>,
    queue: VecDeque<v1::MessageAccepted>,
    run: Option<ActiveRun>,
    /// The last run's id, and how it ended.
    last_run: Option<(String, v1::RunEnded)>,
    calls: Vec<PendingCall>,
    history: History,
    branches: Branches,
    pages: Pages,
    context: Value,
    consents: HashSet<String>,
    settled_widgets: HashSet<String>,
    handoff: v1::run::Handoff,
}

struct ActiveRun {
    id: String,
    /// The page that asked.
    client_id: String,
    steps: u32,
    step: Option<Step>,
}

/// A request to the model that is under way.
struct Step {
    id: String,
    owner: String,
    /// The id of the message that is streaming.
    open_message: Option<String>,
    open_widgets: Vec<String>,
    /// The id of the last assistant message, which later widgets belong to.
    last_message: String,
    /// The text of its finished assistant messages.
    text: String,
}

/// A call that has no result yet.
#[derive(Clone)]
struct PendingCall {
    call: v1::ToolCall,
    /// Its `call` is empty.
    terms: v1::CallRequested,
    requested_at: u64,
    /// When any relay last knew its page to be there, or else when it was requested.
    page_seen_at: u64,
    /// Another page was asked to run it before.
    has_moved: bool,
}

#[derive(Clone, Debug)]
pub enum Input {
    Command(v1::Command),
    Operator(OperatorInput),
    /// Makes the session exist, so that a file can be stored with it.
    Create,
    Model {
        step_id: String,
        progress: Vec<Progress>,
    },
    ServerToolDone {
        call_id: String,
        result: Result<Value, ToolError>,
    },
    /// These owners have died, and their work with them.
    OwnersLost(Vec<String>),
    /// Time has passed: see [`Session::deadline`].
    Tick,
}

/// What a session needs to know of the world.
#[derive(Clone, Copy)]
pub struct Env<'a> {
    /// Milliseconds since the Unix epoch.
    pub now: u64,
    /// Who will run the work that this input starts. Random, so it also makes ids unique.
    pub owner: &'a str,
    pub profile: &'a Profile,
    pub presence: &'a Presence,
    /// While true, queued messages stay queued.
    pub draining: bool,
}

impl Session {
    /// The ordinal of the last event.
    pub fn head(&self) -> u64 {
        self.head
    }

    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    pub fn is_handed_off(&self) -> bool {
        self.handoff != v1::run::Handoff::None
    }

    pub fn has_accepted(&self, command_id: &str) -> bool {
        self.command_ids.contains_key(command_id)
    }

    /// A refusal leaves the session as it was. Otherwise it already holds the commit's events, and must be
    /// replayed afresh if they cannot be stored.
    pub fn handle(&mut self, input: &Input, env: Env) -> Result<Commit, Refusal> {
        let mut change = Change::new(self, env);
        match input {
            Input::Command(command) => change.command(command)?,
            Input::Operator(input) => change.operator(input)?,
            Input::Model { step_id, progress } => change.model_progress(step_id, progress),
            Input::ServerToolDone { call_id, result } => change.server_tool_done(call_id, result),
            Input::OwnersLost(owners) => change.owners_lost(owners),
            Input::Create if change.session.head == 0 => drop(change.begin_command("")),
            Input::Create => {}
            Input::Tick => change.expire_calls(),
        }
        change.advance();
        Ok(change.finish())
    }

    pub fn snapshot(&self, session_id: &str, profile: &Profile) -> SnapshotFrame {
        let mut snapshot = self.timeline.to_snapshot(session_id, self.head);
        if self.shows_starters(profile) {
            let mut starters = Timeline::default();
            let (suggestions, welcome) = (profile.suggestions.clone(), profile.welcome.clone());
            starters.apply(0, &UiEvent::SuggestionsSet(v1::Suggestions { suggestions, welcome }));
            snapshot.entities.splice(..0, starters.to_snapshot(session_id, 0).entities);
        }
        snapshot
    }

    /// Starters come from the profile and not from an event, so that looking at a session stores nothing.
    fn shows_starters(&self, profile: &Profile) -> bool {
        !(profile.suggestions.is_empty() && profile.welcome.is_empty())
            && self.timeline.get(Kind::Suggestions, "suggestions").is_none()
    }

    fn step(&self) -> Option<&Step> {
        self.run.as_ref()?.step.as_ref()
    }

    fn pending(&self, call_id: &str) -> Option<&PendingCall> {
        self.calls.iter().find(|pending| pending.call.id == call_id)
    }
}

impl PendingCall {
    fn belongs_to_run(&self) -> bool {
        self.call.purpose() != v1::tool_call::Purpose::Action
    }

    fn runs_in_page(&self) -> bool {
        self.call.execution() == v1::tool_call::Execution::Client
    }
}

fn failure(code: &str, message: impl Into<String>) -> v1::Failure {
    v1::Failure { code: code.into(), message: message.into(), retryable: false }
}
