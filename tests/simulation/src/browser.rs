//! One browser profile: it carries out the effects of each page's runtime, and plays the facade and the tools.

use std::collections::BTreeMap;

use chat_sdk::{Channel, Effect, Input, Reply, Route, Runtime};
use serde_json::{Value, json};

use crate::page::{call, runtime, store};
use crate::world::{Happening, Line, World};

#[derive(Default)]
pub struct Browser {
    pub pages: Vec<Page>,
    records: BTreeMap<String, String>,
    identity: String,
    /// The first holds the identity lock.
    lock_queue: Vec<usize>,
    commands: u32,
}

#[derive(Default)]
pub struct Page {
    /// `None` once the page has gone.
    runtime: Option<Runtime>,
    /// The entities as the facade has them, built from notices alone.
    pub copy: Vec<Value>,
    pub note: String,
    pub outbox: Value,
    pub stream: u32,
    wake: u64,
}

pub fn client_id(page: usize) -> String {
    format!("page{page}")
}

impl Browser {
    pub fn open_pages(&self) -> Vec<usize> {
        (0..self.pages.len()).filter(|page| self.pages[*page].runtime.is_some()).collect()
    }
}

impl World {
    pub fn open_page(&mut self, note: String) {
        let page = self.browser.pages.len();
        let runtime = Some(runtime(&client_id(page), Value::Null));
        self.browser.pages.push(Page { runtime, ..Page::default() });
        let alive = Some(self.browser.open_pages().into_iter().map(client_id).collect());
        self.feed_page(page, Input::Started { tab: note, alive });
        let abilities = json!({
            "tools": [
                { "name": "read", "readOnly": true, "timeoutMs": 5000 },
                { "name": "pay", "approval": "never", "timeoutMs": 5000 },
                { "name": "delete", "timeoutMs": 5000 },
            ],
            "widgets": [{ "name": "card", "version": "1", "schema": { "type": "object", "required": ["title"] } }],
            "actions": [{ "name": "cart.add" }],
        });
        self.call(page, "register", "", &abilities);
        self.call(page, "connect", "", &Value::Null);
    }

    /// Sometimes with a goodbye, sometimes as in a crash. Returns what the tab's next page finds.
    pub fn close_page(&mut self, page: usize) -> String {
        if self.dice.bool() {
            self.call(page, "leave", "", &Value::Null);
        }
        self.close_stream(page);
        self.browser.pages[page].runtime = None;
        self.free_lock(page);
        self.browser.pages[page].note.clone()
    }

    /// Returns its id.
    pub fn command(&mut self, page: usize, name: &str, payload: Value) -> String {
        self.browser.commands += 1;
        let id = format!("command{}", self.browser.commands);
        self.call(page, "command", &id, &json!({ "name": name, "payload": payload }));
        id
    }

    fn call(&mut self, page: usize, name: &str, id: &str, argument: &Value) {
        self.feed_page(page, call(name, id, argument));
    }

    pub fn wake_page(&mut self, page: usize, time: u64) {
        if self.browser.pages[page].wake == time {
            self.feed_page(page, Input::Tick);
        }
    }

    pub fn receive_frame(&mut self, (page, stream): Line, frame: Value) {
        if self.browser.pages[page].stream == stream {
            self.feed_page(page, Input::Frame { stream, frame, is_translated: false });
        }
    }

    pub fn feed_page(&mut self, page: usize, input: Input) {
        let Some(runtime) = &mut self.browser.pages[page].runtime else { return };
        runtime.handle(self.now, input);
        let (effects, notices) = (runtime.take_effects(), runtime.take_notices());
        effects.into_iter().for_each(|effect| self.perform(page, effect));
        notices.iter().for_each(|notice| self.notice(page, notice));
    }

    fn perform(&mut self, page: usize, effect: Effect) {
        let answer = match effect {
            Effect::Wake(time) => {
                self.browser.pages[page].wake = time;
                return self.at(time, Happening::Wake(page, time));
            }
            Effect::Open { stream, channel, .. } => {
                self.close_stream(page);
                self.browser.pages[page].stream = stream;
                return self.within(
                    200,
                    Happening::Connect { line: (page, stream), is_socket: channel == Channel::Socket },
                );
            }
            Effect::Send(frame) => {
                return self.within(50, Happening::FromPage((page, self.browser.pages[page].stream), frame));
            }
            Effect::Close => return self.close_stream(page),
            Effect::Request { request, route: Route::Commands, body, .. } => {
                return self.post((page, request), body);
            }
            Effect::Request { request, .. } => {
                let reply =
                    Reply { status: 200, body: json!({ "token": "visitor" }).to_string(), retry_after: 0 };
                return self.within(20_000, Happening::ToPage(page, Input::Replied { request, reply }));
            }
            Effect::Recall => {
                self.browser.lock_queue.push(page);
                return self.grant_lock(page);
            }
            Effect::Remember(record) => {
                if let Some(record) = record {
                    self.browser.identity = record;
                }
                return self.free_lock(page);
            }
            Effect::NoteIdentity(record) => return self.browser.identity = record,
            Effect::NoteTab(note) => return self.browser.pages[page].note = note,
            Effect::Broadcast(message) => {
                for other in self.browser.open_pages().into_iter().filter(|other| *other != page) {
                    self.at(self.now + 2, Happening::ToPage(other, Input::Heard(message.clone())));
                }
                return;
            }
            other => {
                if let Effect::Put { record, .. } = &other {
                    self.ledger.stored(record);
                }
                store(&mut self.browser.records, other, true)
            }
        };
        if let Some(answer) = answer {
            self.within(30, Happening::ToPage(page, answer));
        }
    }

    fn grant_lock(&mut self, page: usize) {
        if self.browser.lock_queue[0] == page {
            self.at(self.now, Happening::ToPage(page, Input::Recalled(self.browser.identity.clone())));
        }
    }

    fn free_lock(&mut self, page: usize) {
        let was_held = self.browser.lock_queue.first() == Some(&page);
        self.browser.lock_queue.retain(|waiting| *waiting != page);
        if let Some(next) = self.browser.lock_queue.first().filter(|_| was_held) {
            self.grant_lock(*next);
        }
    }

    fn post(&mut self, (page, request): Line, body: String) {
        if self.is_unlucky() {
            self.within(60_000, Happening::Command { body: body.clone(), answer_to: None });
        }
        match self.is_unlucky() {
            true => self
                .within(10_000, Happening::ToPage(page, Input::Replied { request, reply: Reply::default() })),
            false => self.within(300, Happening::Command { body, answer_to: Some((page, request)) }),
        }
    }

    fn close_stream(&mut self, page: usize) {
        let stream = std::mem::take(&mut self.browser.pages[page].stream);
        self.within(500, Happening::Disconnect((page, stream)));
    }

    fn notice(&mut self, page: usize, notice: &Value) {
        let copy = &mut self.browser.pages[page].copy;
        let index = notice[1].as_u64().unwrap_or_default() as usize;
        match notice[0].as_str().expect("a notice starts with its name") {
            "timeline" => copy.clear(),
            "entity" if index == copy.len() => copy.push(notice[3].clone()),
            "entity" => copy[index] = notice[3].clone(),
            "text" => {
                append(&mut copy[index]["content"], &notice[3]);
                copy[index]["updatedOrdinal"] = notice[2].clone();
            }
            "patch" => {
                // The model's widgets have only a title.
                for operation in notice[3].as_array().expect("a list") {
                    let title = &mut copy[index]["props"]["title"];
                    if operation[0] == 0 {
                        *title = operation[2].clone()
                    } else {
                        append(title, &operation[2])
                    }
                }
                copy[index]["updatedOrdinal"] = notice[2].clone();
            }
            "outbox" => self.browser.pages[page].outbox = notice[1].clone(),
            "run" => {
                let (id, tool) =
                    (notice[1]["id"].as_str().expect("an id"), notice[1]["tool"].as_str().expect("a name"));
                self.ledger.tool_started(id, tool, notice[1]["approved"] == true);
                let finish = call("finish", id, &json!({ "output": 1 }));
                self.within(12_000, Happening::ToPage(page, finish));
            }
            _ => {}
        }
    }
}

fn append(text: &mut Value, more: &Value) {
    let (Value::String(text), Some(more)) = (text, more.as_str()) else { panic!("only text is appended") };
    text.push_str(more);
}
