//! Edits and regenerated answers. The timeline and the model's history hold the branch that is shown, and
//! the others are set aside here, whole, so a call never loses its result.
//!
//! A conversation forks just before a user's message, for its edits, or just after it, for its answers.

use std::collections::HashMap;

use chat_proto::v1::event::Fact;
use chat_proto::v1::run_ended::Outcome;
use chat_proto::{Entity, Kind, UiEvent, v1};

use super::Session;
use super::change::Change;
use super::history::History;
use crate::Refusal;

#[derive(Default)]
pub struct Branches {
    /// Those of the shown branch, oldest first.
    exchanges: Vec<Exchange>,
    /// For each edit, the id of the message's first wording.
    originals: HashMap<String, String>,
    forks: HashMap<(Side, String), Fork>,
    /// The ordinal of the last change of branch.
    changed_at: u64,
}

/// A user's message that started a run.
struct Exchange {
    message_id: String,
    /// Its place in the model's history.
    turn: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Edits,
    Answers,
}

struct Fork {
    /// The one that is shown is empty.
    versions: Vec<Branch>,
    shown: usize,
}

/// All that follows a fork.
#[derive(Default)]
struct Branch {
    entities: Vec<Entity>,
    history: History,
    exchanges: Vec<Exchange>,
    last_run: Option<(String, v1::RunEnded)>,
}

impl Branches {
    pub fn begin_exchange(&mut self, message_id: &str, turn: usize) {
        self.exchanges.push(Exchange { message_id: message_id.into(), turn });
    }

    fn original<'a>(&'a self, message_id: &'a str) -> &'a str {
        self.originals.get(message_id).map_or(message_id, String::as_str)
    }

    /// The shown exchange that opens with this message, in any of its wordings.
    fn find(&self, message_id: &str) -> Option<usize> {
        let original = self.original(message_id);
        self.exchanges.iter().rposition(|exchange| self.original(&exchange.message_id) == original)
    }

    fn key(&self, side: Side, exchange: usize) -> (Side, String) {
        let id = &self.exchanges[exchange].message_id;
        (side, if side == Side::Edits { self.original(id) } else { id }.into())
    }
}

impl Session {
    /// Whether the event at `ordinal` changed the branch, which only a snapshot can tell clients.
    fn changed_branch_at(&self, ordinal: u64) -> bool {
        self.branches.changed_at == ordinal
    }

    /// Whether clients must be sent a snapshot in place of these events.
    pub fn needs_snapshot(&self, ui_events: &[(u64, UiEvent)]) -> bool {
        ui_events.iter().any(|(ordinal, _)| self.changed_branch_at(*ordinal))
    }

    /// The entities of each branch that is not shown.
    pub fn hidden_branches(&self) -> Vec<&[Entity]> {
        let branches = self.branches.forks.values().flat_map(|fork| &fork.versions);
        let mut hidden: Vec<_> =
            branches.map(|branch| &branch.entities[..]).filter(|entities| !entities.is_empty()).collect();
        hidden.sort_by_key(|entities| entities[0].created_ordinal);
        hidden
    }

    /// Sets aside the message that `edit` replaces, with all that followed it.
    pub(super) fn fork_for_edit(&mut self, edit: &v1::MessageAccepted) -> Option<v1::Versions> {
        let exchange = self.branches.find(&edit.replaces)?;
        let original = self.branches.original(&edit.replaces).to_owned();
        self.branches.originals.insert(edit.id.clone(), original);
        let actions = self.history.actions_before(self.branches.exchanges[exchange].turn);
        let versions = self.swap(Side::Edits, exchange, None);
        self.history.restore_actions(actions);
        versions
    }

    pub(super) fn fork_for_answer(&mut self, message_id: &str) -> Vec<UiEvent> {
        self.show_version(Side::Answers, message_id, None).into_iter().collect()
    }

    pub(super) fn version_selected(&mut self, select: &v1::ChatSelect) -> Vec<UiEvent> {
        let (side, number) = wanted(select);
        self.show_version(side, &select.message_id, Some(number - 1)).into_iter().collect()
    }

    fn show_version(&mut self, side: Side, message_id: &str, version: Option<usize>) -> Option<UiEvent> {
        let exchange = self.branches.find(message_id)?;
        let versions = self.swap(side, exchange, version);
        let mut message = self.message(&self.branches.exchanges[exchange].message_id)?.clone();
        match side {
            Side::Edits => message.edits = versions,
            Side::Answers => message.answers = versions,
        }
        Some(UiEvent::MessageUpsert(message))
    }

    /// Shows that version, or else a new and empty one.
    fn swap(&mut self, side: Side, exchange: usize, version: Option<usize>) -> Option<v1::Versions> {
        let key = self.branches.key(side, exchange);
        let Branches { exchanges, forks, changed_at, .. } = &mut self.branches;
        let kept = usize::from(side == Side::Answers);
        let index = self.timeline.position(Kind::Message, &exchanges[exchange].message_id)? + kept;
        let turn = exchanges[exchange].turn + kept;
        let fork = forks.entry(key).or_insert_with(|| Fork { versions: vec![Branch::default()], shown: 0 });
        let version = version.unwrap_or_else(|| {
            fork.versions.push(Branch::default());
            fork.versions.len() - 1
        });
        let next = std::mem::take(&mut fork.versions[version]);
        fork.versions[fork.shown] = Branch {
            entities: self.timeline.swap_branch(index, next.entities),
            history: self.history.swap_branch(turn, next.history),
            exchanges: exchanges.splice(exchange + kept.., next.exchanges).collect(),
            last_run: std::mem::replace(&mut self.last_run, next.last_run),
        };
        (fork.shown, *changed_at) = (version, self.head);
        Some(v1::Versions { shown: version as u32 + 1, count: fork.versions.len() as u32 })
    }
}

impl Change<'_> {
    /// Gives an edit the attachments of the message that it replaces, unless it has its own.
    pub(super) fn check_edit(&self, edit: &mut v1::ChatSubmit) -> Result<(), Refusal> {
        let branches = &self.session.branches;
        let exchange = branches.find(&edit.replaces).ok_or_else(no_such_message)?;
        if edit.attachments.is_empty()
            && let Some(replaced) = self.session.message(&branches.exchanges[exchange].message_id)
        {
            edit.attachments.clone_from(&replaced.attachments);
        }
        Ok(())
    }

    pub(super) fn regenerate(
        &mut self,
        command: &v1::Command,
        asked: &v1::ChatRegenerate,
    ) -> Result<(), Refusal> {
        let Session { timeline, branches, .. } = &*self.session;
        let position = |id: &str| timeline.position(Kind::Message, id);
        let last = match asked.message_id.as_str() {
            "" => Some(usize::MAX),
            id => position(id),
        };
        let exchange = branches.exchanges.iter().rfind(|exchange| position(&exchange.message_id) <= last);
        let regenerates = exchange.ok_or_else(no_such_message)?.message_id.clone();
        self.leave_branch()?;
        let (run_id, client_id) = (self.new_id("run"), command.client_id.clone());
        self.emit(Fact::RunStarted(v1::RunStarted { run_id, client_id, regenerates, ..Default::default() }));
        self.clear_suggestions();
        Ok(())
    }

    pub(super) fn select_version(&mut self, select: v1::ChatSelect) -> Result<(), Refusal> {
        let (branches, (side, number)) = (&self.session.branches, wanted(&select));
        let exchange = branches.find(&select.message_id).ok_or_else(no_such_message)?;
        let fork = branches.forks.get(&branches.key(side, exchange));
        let (shown, count) = fork.map_or((0, 1), |fork| (fork.shown, fork.versions.len()));
        if !(1..=count).contains(&number) || (select.edit > 0 && select.answer > 0) {
            return Err(Refusal::invalid(format!("Give either `edit` or `answer`, from 1 to {count}.")));
        }
        if number - 1 != shown {
            self.leave_branch()?;
            self.emit(Fact::VersionSelected(select));
            self.clear_suggestions();
        }
        Ok(())
    }

    /// Stops the run, so that nothing is under way in a branch that is set aside.
    pub(super) fn leave_branch(&mut self) -> Result<(), Refusal> {
        let session = &*self.session;
        if session.is_handed_off() {
            return Err(Refusal::conflict("A person has this conversation, so it cannot be rewritten now."));
        }
        if !session.queue.is_empty() || session.calls.iter().any(|pending| !pending.belongs_to_run()) {
            return Err(Refusal::conflict("A message or an action is still waiting. Try again after it."));
        }
        if session.run.is_some() {
            self.end_run(Outcome::Stopped, None);
        }
        Ok(())
    }
}

/// The fork that is meant, and the version's number from 1.
fn wanted(select: &v1::ChatSelect) -> (Side, usize) {
    match select.edit {
        0 => (Side::Answers, select.answer as usize),
        edit => (Side::Edits, edit as usize),
    }
}

fn no_such_message() -> Refusal {
    Refusal::not_found("The shown branch has no such message that the assistant answered.")
}
