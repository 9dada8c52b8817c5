//! One browser profile with any number of tabs, and a relay that only stores commands.

use std::collections::{BTreeMap, VecDeque};

use chat_sdk::{Channel, Effect, Input, Millis, Reply, Route, Runtime};
use serde_json::{Value, json};

use crate::page;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Network {
    #[default]
    Up,
    Down,
    /// Commands arrive, and their answers do not.
    LosesAnswers,
    RefusesSockets,
    /// Commands meet a rate limit that lasts this long.
    Limited(Millis),
    /// A proxy answers every request with 401.
    RefusesEveryone,
}

pub struct Tab {
    runtime: Runtime,
    pub id: String,
    note: String,
    wake: Option<Millis>,
    pub stream: Option<u32>,
    pub notices: Vec<Value>,
    pub attempts: Vec<(Millis, Channel)>,
    pub sent: Vec<String>,
}

#[derive(Default)]
pub struct World {
    pub now: Millis,
    pub network: Network,
    pub tabs: Vec<Tab>,
    pub records: BTreeMap<String, String>,
    pub storage_refused: bool,
    /// Each command that the relay took, once.
    pub commands: Vec<Value>,
    /// What a snapshot holds.
    pub entities: Vec<Value>,
    pub registry: Value,
    pub identity: String,
    pages: u32,
    inputs: VecDeque<(usize, Input)>,
}

impl World {
    pub fn open_tab(&mut self) -> usize {
        let tab = self.page();
        self.tabs.push(tab);
        self.start(self.tabs.len() - 1, String::new());
        self.tabs.len() - 1
    }

    /// The page dies without a word.
    pub fn reload(&mut self, tab: usize) {
        let page = self.page();
        let old = std::mem::replace(&mut self.tabs[tab], page);
        self.start(tab, old.note);
    }

    fn page(&mut self) -> Tab {
        self.pages += 1;
        let id = format!("page{}", self.pages);
        let runtime = page::runtime(&id);
        let (note, notices, attempts, sent) = Default::default();
        Tab { runtime, id, note, wake: None, stream: None, notices, attempts, sent }
    }

    fn start(&mut self, tab: usize, note: String) {
        let alive = Some(self.tabs.iter().map(|tab| tab.id.clone()).collect());
        self.feed(tab, Input::Started { tab: note, alive });
        self.call(tab, "register", "", self.registry.clone());
        self.call(tab, "connect", "", Value::Null);
    }

    pub fn call(&mut self, tab: usize, name: &str, id: &str, argument: Value) {
        self.feed(tab, page::call(name, id, &argument));
    }

    pub fn frame(&mut self, tab: usize, frame: Value) {
        let stream = self.tabs[tab].stream.expect("the tab is connected");
        self.feed(tab, Input::Frame { stream, frame, is_translated: false });
    }

    pub fn drop_stream(&mut self, tab: usize) {
        if let Some(stream) = self.tabs[tab].stream.take() {
            self.feed(tab, Input::Closed { stream, reply: Reply::default() });
        }
    }

    pub fn pass(&mut self, millis: Millis) {
        let end = self.now + millis;
        while let Some((at, tab)) =
            (0..self.tabs.len()).filter_map(|tab| Some((self.tabs[tab].wake?, tab))).min()
            && at <= end
        {
            (self.now, self.tabs[tab].wake) = (self.now.max(at), None);
            self.feed(tab, Input::Tick);
        }
        self.now = end;
    }

    /// The details of a tab's notices of that name.
    pub fn notices(&self, tab: usize, name: &str) -> Vec<Value> {
        self.tabs[tab]
            .notices
            .iter()
            .filter(|notice| notice[0] == name)
            .map(|notice| notice[1].clone())
            .collect()
    }

    pub fn payloads(&self, name: &str) -> Vec<Value> {
        self.commands
            .iter()
            .filter(|command| command["name"] == name)
            .map(|command| command["payload"].clone())
            .collect()
    }

    pub fn feed(&mut self, tab: usize, input: Input) {
        self.inputs.push_back((tab, input));
        while let Some((tab, input)) = self.inputs.pop_front() {
            let Tab { runtime, notices, .. } = &mut self.tabs[tab];
            runtime.handle(self.now, input);
            notices.extend(runtime.take_notices());
            for effect in runtime.take_effects() {
                self.perform(tab, effect);
            }
        }
    }

    fn perform(&mut self, tab: usize, effect: Effect) {
        match effect {
            Effect::Wake(at) => self.tabs[tab].wake = Some(at),
            Effect::Open { stream, channel, .. } => self.connect(tab, stream, channel),
            Effect::Send(frame) => self.tabs[tab].sent.push(frame),
            Effect::Close => self.tabs[tab].stream = None,
            Effect::Request { request, route, body, .. } => {
                let reply = self.serve(route, &body);
                self.inputs.push_back((tab, Input::Replied { request, reply }));
            }
            Effect::Recall => self.inputs.push_back((tab, Input::Recalled(self.identity.clone()))),
            Effect::Remember(Some(record)) => self.identity = record,
            Effect::Broadcast(message) => {
                let others = (0..self.tabs.len()).filter(|other| *other != tab);
                self.inputs.extend(others.map(|other| (other, Input::Heard(message.clone()))));
            }
            Effect::NoteTab(note) => self.tabs[tab].note = note,
            other => {
                let answer = page::store(&mut self.records, other, !self.storage_refused);
                self.inputs.extend(answer.map(|input| (tab, input)));
            }
        }
    }

    fn connect(&mut self, tab: usize, stream: u32, channel: Channel) {
        self.tabs[tab].attempts.push((self.now, channel));
        if self.network == Network::Down
            || (self.network, channel) == (Network::RefusesSockets, Channel::Socket)
        {
            return self.inputs.push_back((tab, Input::Closed { stream, reply: Reply::default() }));
        }
        self.tabs[tab].stream = Some(stream);
        for frame in
            [json!({ "hello": {} }), json!({ "snapshot": { "sessionId": "s", "entities": self.entities } })]
        {
            self.inputs.push_back((tab, Input::Frame { stream, frame, is_translated: false }));
        }
    }

    fn serve(&mut self, route: Route, body: &str) -> Reply {
        if self.network == Network::Down {
            return Reply::default();
        }
        if self.network == Network::RefusesEveryone {
            return Reply { status: 401, ..Reply::default() };
        }
        if let Network::Limited(retry_after) = self.network {
            return Reply { status: 429, retry_after, ..Reply::default() };
        }
        if route == Route::Commands {
            let command: Value = serde_json::from_str(body).expect("a command is JSON");
            if self.commands.iter().all(|other| other["id"] != command["id"]) {
                self.commands.push(command);
            }
            if self.network == Network::LosesAnswers {
                return Reply::default();
            }
        }
        Reply { status: 202, body: json!({ "token": "visitor" }).to_string(), retry_after: 0 }
    }
}
