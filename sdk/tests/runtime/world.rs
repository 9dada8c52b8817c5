//! One browser profile with any number of tabs, and a relay that only stores commands.

use std::collections::{BTreeMap, VecDeque};

use chat_sdk::{Channel, Delta, Effect, Input, Millis, Reply, Route, Runtime};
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
    /// Streams are neither opened nor refused.
    Silent,
}

/// What the host's token function does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    User(&'static str),
    Throws,
    Offline,
    Hangs,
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
    /// Each command that the relay took, once, with its `token`.
    pub commands: Vec<Value>,
    /// What a snapshot holds.
    pub entities: Vec<Value>,
    pub registry: Value,
    pub identity: String,
    /// Settings beside or in place of the usual ones.
    pub settings: Value,
    pub host: Option<Host>,
    /// How many visitor tokens have been asked for.
    pub visitors: u32,
    pages: u32,
    inputs: VecDeque<(usize, Input)>,
}

impl World {
    /// With one tab open, whose index is 0.
    pub fn with_tab(prepare: impl FnOnce(&mut Self)) -> Self {
        let mut world = Self::default();
        prepare(&mut world);
        world.open_tab();
        world
    }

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
        let mut settings = self.settings.clone();
        settings["hostTokens"] = self.host.is_some().into();
        let runtime = page::runtime(&id, settings);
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

    /// The text is also the command's id.
    pub fn submit(&mut self, tab: usize, text: &str) {
        self.call(tab, "command", text, json!({ "name": "chat.submit", "payload": { "text": text } }));
    }

    /// Answers the last question to the host, as `host` now says.
    pub fn answer_host(&mut self, tab: usize) {
        let question = self.notices(tab, "token").pop().expect("the host was asked");
        if let Some(answer) = self.host_answer(&question) {
            self.feed(tab, answer);
        }
    }

    fn host_answer(&self, question: &Value) -> Option<Input> {
        let answer = match self.host? {
            Host::User(name) => json!({ "token": name, "subject": name }),
            Host::Hangs => return None,
            host => json!({ "error": "no", "offline": host == Host::Offline }),
        };
        Some(page::call("token", &question.to_string(), &answer))
    }

    pub fn frame(&mut self, tab: usize, frame: Value) {
        let stream = self.tabs[tab].stream.expect("the tab is connected");
        self.feed(tab, Input::Frame { stream, frame, is_translated: false });
    }

    /// Offers a delta by the short way.
    pub fn append(&mut self, tab: usize, delta: &Delta) -> Option<usize> {
        self.tabs[tab].runtime.append(self.now, delta)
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

    pub fn errors(&self, tab: usize) -> Vec<Value> {
        self.notices(tab, "error").iter().map(|error| error["code"].clone()).collect()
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
            let runtime = &mut self.tabs[tab].runtime;
            runtime.handle(self.now, input);
            let (notices, effects) = (runtime.take_notices(), runtime.take_effects());
            for effect in effects {
                self.perform(tab, effect);
            }
            for question in notices.iter().filter(|notice| notice[0] == "token") {
                self.inputs.extend(self.host_answer(&question[1]).map(|answer| (tab, answer)));
            }
            self.tabs[tab].notices.extend(notices);
        }
    }

    fn perform(&mut self, tab: usize, effect: Effect) {
        match effect {
            Effect::Wake(at) => self.tabs[tab].wake = Some(at),
            Effect::Open { stream, channel, .. } => self.connect(tab, stream, channel),
            Effect::Send(frame) => self.tabs[tab].sent.push(frame),
            Effect::Close => self.tabs[tab].stream = None,
            Effect::Request { request, route, token, body } => {
                let reply = self.serve(route, &token, &body);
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
        if self.network == Network::Silent {
            return;
        }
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

    fn serve(&mut self, route: Route, token: &str, body: &str) -> Reply {
        if self.network == Network::Down {
            return Reply::default();
        }
        if self.network == Network::RefusesEveryone {
            return Reply { status: 401, ..Reply::default() };
        }
        if let Network::Limited(retry_after) = self.network {
            return Reply { status: 429, retry_after, ..Reply::default() };
        }
        self.visitors += u32::from(route == Route::Visitors);
        if route == Route::Commands {
            let mut command: Value = serde_json::from_str(body).expect("a command is JSON");
            command["token"] = token.into();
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
