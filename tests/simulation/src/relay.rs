//! A relay process around the real `Session`: its log, its streams and its work, and its sudden deaths.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chat_proto::transport::ServerFrame;
use chat_proto::transport::server_frame::Frame;
use chat_proto::{Wire, v1};
use chat_relay::session::{Env, Input, Presence, Session};
use chat_relay::{Profile, Refusal, ServerTool};
use chat_sdk::Reply;
use serde_json::{Value, json};

use crate::browser::client_id;
use crate::model::Unused;
use crate::world::{Happening, Line, World};

pub struct Relay {
    /// What is on disk, by ordinal: which message each event is a delta of, and its text.
    pub log: BTreeMap<u64, (Option<u64>, String)>,
    pub process: Option<Process>,
    profile: Profile,
    starts: u32,
}

pub struct Process {
    pub session: Session,
    owner: String,
    presence: Presence,
    streams: BTreeMap<Line, Stream>,
    begun: BTreeSet<String>,
    alarm: Option<u64>,
}

#[derive(Default)]
struct Stream {
    is_subscribed: bool,
    /// A proxy has stopped forwarding, and neither end was told.
    is_silent: bool,
    /// Frames are delayed, but never overtake each other.
    last_arrival: u64,
}

impl Default for Relay {
    fn default() -> Self {
        let tool = |name: &str| {
            ServerTool::new(name, "", json!({}), |_| async { unreachable!("the world plays the tools") })
                .unwrap()
        };
        let tools = [("search".into(), tool("search").read_only()), ("charge".into(), tool("charge"))];
        let profile =
            Profile { server_tools: Arc::new(tools.into()), max_steps: 4, ..Profile::new(Arc::new(Unused)) };
        Self { log: BTreeMap::new(), process: None, profile, starts: 0 }
    }
}

impl Relay {
    pub fn events(&self) -> impl Iterator<Item = (u64, v1::Event)> {
        let decode = |text: &str| v1::Event::from_json(serde_json::from_str(text).unwrap()).unwrap();
        self.log.iter().map(move |(ordinal, (_, text))| (*ordinal, decode(text)))
    }

    pub fn replay(&self) -> Session {
        let mut session = Session::default();
        self.events().for_each(|(ordinal, event)| drop(session.apply(ordinal, &event)));
        session
    }
}

impl World {
    pub fn start_relay(&mut self) {
        self.relay.starts += 1;
        let session = self.relay.replay();
        let lost = session.work().map(|work| work.owner.into()).collect();
        let (owner, presence) = (format!("relay{}", self.relay.starts), Presence::new(self.now, true));
        self.relay.process = Some(Process {
            session,
            owner,
            presence,
            streams: BTreeMap::new(),
            begun: BTreeSet::new(),
            alarm: None,
        });
        self.drive(&Input::OwnersLost(lost)).ok();
    }

    pub fn kill_relay(&mut self) {
        let Some(process) = self.relay.process.take() else { return };
        self.ledger.coverage.note("relay killed");
        for (page, stream) in process.streams.into_keys() {
            self.within(
                100,
                Happening::ToPage(page, chat_sdk::Input::Closed { stream, reply: Reply::default() }),
            );
        }
        self.within(50_000, Happening::RelayStarts);
    }

    pub fn serve_command(&mut self, body: &str) -> Reply {
        let command = v1::Command::from_json(serde_json::from_str(body).unwrap()).unwrap();
        if let Some(process) = &mut self.relay.process {
            process.presence.seen(&command.client_id, self.now);
        }
        let id = command.id.clone();
        match self.drive(&Input::Command(command)) {
            Ok(ordinal) => {
                self.ledger.acknowledged.insert(id);
                Reply {
                    status: 202,
                    body: json!({ "ordinal": ordinal.to_string() }).to_string(),
                    retry_after: 0,
                }
            }
            Err(refusal) => {
                let retry_after = refusal.retry_after.unwrap_or_default().as_millis() as u64;
                Reply {
                    status: refusal.status,
                    body: refusal.to_failure().to_json().to_string(),
                    retry_after,
                }
            }
        }
    }

    pub fn report(&mut self, owner: &str, input: &Input) {
        if self.relay.process.as_ref().is_some_and(|process| process.owner == owner) {
            self.drive(input).ok();
        }
    }

    pub fn ring(&mut self, time: u64) {
        if self
            .relay
            .process
            .as_mut()
            .and_then(|process| process.alarm.take_if(|alarm| *alarm == time))
            .is_some()
        {
            self.drive(&Input::Tick).ok();
        }
    }

    /// Commit, publish, start the work. The process may die before or after the commit.
    fn drive(&mut self, input: &Input) -> Result<u64, Refusal> {
        let down = || Refusal::unavailable("down");
        let (dies, commits) = (self.is_unlucky() && self.dice.u8(..10) == 0, self.dice.bool());
        let Process { session, owner, presence, .. } = self.relay.process.as_mut().ok_or_else(down)?;
        let commit = session.handle(
            input,
            Env { now: self.now, owner, profile: &self.relay.profile, presence, draining: false },
        )?;
        let ordinal = commit.repeats.unwrap_or(session.head());
        let frames = match session.needs_snapshot(&commit.ui_events) {
            true => vec![Frame::Snapshot(session.snapshot("s", &self.relay.profile))],
            false => commit
                .ui_events
                .iter()
                .map(|(ordinal, event)| Frame::UiEvent(event.to_frame("s", *ordinal)))
                .collect(),
        };
        if commits || !dies {
            let rows = commit
                .events
                .iter()
                .map(|new| (new.ordinal, (new.delta_of, new.event.to_json().to_string())));
            self.relay.log.extend(rows);
            self.relay
                .log
                .retain(|_, (delta_of, _)| delta_of.is_none_or(|began| !commit.finished.contains(&began)));
        }
        if dies {
            self.kill_relay();
            return Err(down());
        }
        for frame in frames {
            let frame = ServerFrame { frame: Some(frame) }.to_json();
            self.lines(|stream| stream.is_subscribed)
                .into_iter()
                .for_each(|line| self.send(line, frame.clone()));
        }
        self.begin_work();
        self.set_alarm();
        Ok(ordinal)
    }

    fn begin_work(&mut self) {
        let Some(Process { session, owner, begun, .. }) = &mut self.relay.process else { return };
        let own = session.work().filter(|work| work.owner == owner && begun.insert(work.id.into()));
        let jobs: Vec<_> = own
            .map(|work| {
                (
                    work.id.to_owned(),
                    session.model_job(work.id, &self.relay.profile),
                    session.tool_job(work.id),
                )
            })
            .collect();
        let owner = owner.clone();
        for (id, model_job, tool_job) in jobs {
            if let Some(job) = model_job {
                self.play_model(&owner, &id, &job.request);
            } else if let Some(job) = tool_job {
                self.ledger.tool_started(&id, &job.tool, true);
                let input = Input::ServerToolDone { call_id: id, result: Ok(json!(1)) };
                self.within(5000, Happening::Work { owner: owner.clone(), input });
            }
        }
    }

    fn set_alarm(&mut self) {
        let Some(process) = &mut self.relay.process else { return };
        let due = process.session.deadline(&self.relay.profile, &process.presence);
        if std::mem::replace(&mut process.alarm, due) != due
            && let Some(time) = due
        {
            self.at(time, Happening::RelayAlarm(time));
        }
    }

    pub fn accept(&mut self, line: Line, is_socket: bool) {
        let (page, stream) = line;
        let is_refused = self.is_unlucky() || self.browser.pages[page].stream != stream;
        let Some(process) = self.relay.process.as_mut().filter(|_| !is_refused) else {
            return self.within(
                100,
                Happening::ToPage(page, chat_sdk::Input::Closed { stream, reply: Reply::default() }),
            );
        };
        process.streams.insert(line, Stream::default());
        self.send(line, json!({ "hello": {} }));
        if !is_socket {
            self.subscribe(line);
        }
    }

    pub fn hear(&mut self, line: Line, frame: &str) {
        let frame: Value = serde_json::from_str(frame).unwrap();
        if frame["subscribe"].is_object() {
            self.subscribe(line);
        } else if frame["ping"].is_object() {
            self.send(line, json!({ "pong": frame["ping"] }));
        }
    }

    fn subscribe(&mut self, line: Line) {
        let Some(process) = &mut self.relay.process else { return };
        let Some(stream) = process.streams.get_mut(&line).filter(|stream| !stream.is_silent) else { return };
        stream.is_subscribed = true;
        process.presence.connected(&client_id(line.0), self.now);
        let snapshot = Frame::Snapshot(process.session.snapshot("s", &self.relay.profile));
        self.send(line, ServerFrame { frame: Some(snapshot) }.to_json());
        self.set_alarm();
    }

    pub fn hang_up(&mut self, line: Line) {
        let Some(process) = &mut self.relay.process else { return };
        if process.streams.remove(&line).is_some_and(|stream| stream.is_subscribed) {
            process.presence.disconnected(&client_id(line.0), self.now);
        }
        self.set_alarm();
    }

    pub fn break_line(&mut self, page: usize, silently: bool) {
        let stream = self.browser.pages[page].stream;
        if !silently {
            self.hang_up((page, stream));
            self.feed_page(page, chat_sdk::Input::Closed { stream, reply: Reply::default() });
        } else if let Some(known) =
            self.relay.process.as_mut().and_then(|process| process.streams.get_mut(&(page, stream)))
        {
            known.is_silent = true;
        }
    }

    pub fn ping(&mut self) {
        self.lines(|_| true)
            .into_iter()
            .for_each(|line| self.send(line, json!({ "ping": { "nonce": "1" } })));
    }

    fn lines(&self, wanted: fn(&Stream) -> bool) -> Vec<Line> {
        let streams = self.relay.process.iter().flat_map(|process| &process.streams);
        streams.filter(|(_, stream)| wanted(stream)).map(|(line, _)| *line).collect()
    }

    fn send(&mut self, line: Line, frame: Value) {
        let longest = if self.is_unlucky() { 3000 } else { 40 };
        let earliest = self.now + self.span(longest);
        let stream = self.relay.process.as_mut().and_then(|process| process.streams.get_mut(&line));
        if let Some(stream) = stream.filter(|stream| !stream.is_silent) {
            stream.last_arrival = stream.last_arrival.max(earliest);
            let arrival = stream.last_arrival;
            self.at(arrival, Happening::Frame(line, frame));
        }
    }
}
