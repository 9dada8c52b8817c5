//! The tasks that do a session's work: its model request and its server tools.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use futures::FutureExt;
use tokio_util::task::AbortOnDropHandle;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tracing::Instrument;

use super::seating::Seating;
use super::{Mailbox, Request, step};
use crate::relay::Shared;
use crate::session::{Input, Session, ToolJob};
use crate::store::{Lease, SessionKey};
use crate::{Profile, ToolError, ToolInput, attachments, budget};

pub struct Crew {
    /// Random, so work that an earlier room or process left behind is never taken for this one's.
    pub owner: String,
    /// Held while it works.
    pub seating: Seating,
    mailbox: Mailbox,
    /// Dropping a task closes its connection.
    tasks: HashMap<String, AbortOnDropHandle<()>>,
    busy: Option<TaskTrackerToken>,
}

impl Crew {
    pub fn new(mailbox: Mailbox) -> Self {
        let owner = uuid::Uuid::new_v4().simple().to_string().split_off(18);
        Self { owner, seating: Seating::default(), mailbox, tasks: HashMap::new(), busy: None }
    }

    /// Ends all work and takes a new name.
    pub fn renew(&mut self) {
        *self = Self::new(self.mailbox.clone());
    }

    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty()
    }

    /// The lease for the write that leads to this state of the session.
    pub fn lease(&self, session: &Session) -> Option<Lease> {
        let held = !self.is_idle();
        (held || session.work().any(|work| work.owner == self.owner))
            .then(|| Lease { owner: self.owner.clone(), held })
    }

    /// Starts the work that the session lists for this owner, and ends the rest.
    pub fn follow(
        &mut self,
        session: &Session,
        key: &SessionKey,
        profile: &Arc<Profile>,
        shared: &Arc<Shared>,
    ) {
        self.tasks.retain(|id, _| session.work().any(|work| work.id == id && work.owner == self.owner));
        for work in session.work().filter(|work| work.owner == self.owner) {
            if self.tasks.contains_key(work.id) {
                continue;
            }
            let (id, mailbox, shared) = (work.id.to_owned(), self.mailbox.clone(), shared.clone());
            let span = tracing::info_span!("work", app = key.app, id);
            let seated = self.seating.clone().wait(shared.clone(), key.principal.clone());
            let job = if let Some(job) = session.model_job(&id, profile) {
                let model =
                    attachments::with_files(&shared, key, profile, budget::metered(&shared, key, profile));
                step::run(shared, model, job, id, mailbox).boxed()
            } else if let Some(job) = session.tool_job(&id) {
                run_tool(shared, profile.clone(), key.clone(), job, id, mailbox).boxed()
            } else {
                continue;
            };
            let task = tokio::spawn(seated.then(|()| job).instrument(span));
            self.tasks.insert(work.id.into(), AbortOnDropHandle::new(task));
        }
        if self.is_idle() {
            self.busy = None;
            self.seating = Seating::default();
        } else if self.busy.is_none() {
            self.busy = Some(shared.busy_rooms.token());
        }
    }
}

async fn run_tool(
    shared: Arc<Shared>,
    profile: Arc<Profile>,
    key: SessionKey,
    job: ToolJob,
    call_id: String,
    mailbox: Mailbox,
) {
    let (ToolJob { unique_id, tool, args, context, history }, started) = (job, Instant::now());
    let provider = budget::metered(&shared, &key, &profile);
    let SessionKey { app, principal, session_id } = key;
    let input =
        ToolInput { args, principal, app, session_id, call_id: unique_id, context, history, provider };
    let result = match profile.server_tool(&tool).or(profile.command(&tool)) {
        Some(tool) => tool.run(input).await,
        None => Err(ToolError::new("UNKNOWN_TOOL", "The relay no longer has this tool.")),
    };
    let outcome = result.as_ref().map_or_else(|error| error.code.as_str(), |_| "ok");
    tracing::info!(tool, outcome, elapsed = ?started.elapsed(), "a server tool ended");
    shared.metrics.server_tool_seconds.observe(started.elapsed().as_secs_f64());
    mailbox.send(Box::new(Request::Report(Input::ServerToolDone { call_id, result }))).await.ok();
}
