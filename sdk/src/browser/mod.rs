//! Drives the runtime in a page or in Node: carries out effects with web APIs, and turns their outcomes into inputs.
//!
//! A callback only queues an input and wakes the facade. The facade then calls `drain`, so all logic runs
//! beneath its `try`, where a trap is noticed and answered with a restart. Frames go to the facade first, and
//! come in by `append` or `frame`.

mod frame;
pub mod json;
mod mailbox;
mod network;
mod page;
mod records;
mod tab;

use std::cell::RefCell;
use std::rc::Rc;

use chat_proto::schema::{Matcher, PatternEngine};
use js_sys::{Function, Map};
use wasm_bindgen::prelude::*;

use crate::fields::decode;
use crate::{Config, Effect, Input, Millis};
use mailbox::{Mailbox, Texts};
use page::{Page, Settings};

/// A third of the size of the default allocator.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

#[wasm_bindgen]
extern "C" {
    /// Unlike the one in `js_sys`, this constructor may fail.
    type RegExp;
    #[wasm_bindgen(constructor, catch)]
    fn new(source: &str, flags: &str) -> Result<RegExp, JsValue>;
    #[wasm_bindgen(method)]
    fn test(this: &RegExp, text: &str) -> bool;
}

struct BrowserPatterns;

impl PatternEngine for BrowserPatterns {
    fn compile(&self, source: &str) -> Option<Matcher> {
        // Common patterns such as `[\w-.]` are errors with the `u` flag.
        let pattern = RegExp::new(source, "u").or_else(|_| RegExp::new(source, "")).ok()?;
        Some(Box::new(move |text| Some(pattern.test(text))))
    }
}

#[wasm_bindgen]
pub struct Runtime {
    core: crate::Runtime,
    settings: Settings,
    mailbox: Mailbox,
    texts: Texts<6>,
    /// Absent in a bare store, whose effects go nowhere.
    page: Option<Rc<Page>>,
    /// Calls that came before the page had started.
    early: Option<Vec<Input>>,
}

#[wasm_bindgen]
impl Runtime {
    #[wasm_bindgen(constructor)]
    pub fn new(config: &str, mailbox: Mailbox) -> Self {
        let texts = Texts::order(&mailbox, &frame::DELTA_PATHS);
        let config = decode(config);
        let core = crate::Runtime::new(Config::from_json(&config), Box::new(BrowserPatterns));
        Self { core, settings: Settings(config), mailbox, texts, page: None, early: None }
    }

    /// `wake` asks for a `drain` soon, and `receive` gets each frame of our own streams for `append` or `frame`.
    /// To stop, even after a trap, call every function in `resources`.
    pub fn start(&mut self, wake: Function, receive: Function, resources: Map) {
        let settings = std::mem::take(&mut self.settings);
        let page = Rc::new(Page {
            settings,
            wake,
            receive,
            resources,
            inputs: RefCell::default(),
            handles: RefCell::default(),
        });
        tab::start(page.clone());
        (self.page, self.early) = (Some(page), Some(Vec::new()));
    }

    pub fn call(&mut self, now: f64, name: String, id: String, json: String) {
        let input = Input::Call { name, id, json };
        match &mut self.early {
            Some(early) => early.push(input),
            None => self.handle(now as Millis, input),
        }
    }

    /// `is_translated` says that the integrator's code made it, or has seen it already.
    pub fn frame(&mut self, now: f64, stream: u32, frame: &JsValue, is_translated: bool) {
        self.handle(now as Millis, frame::input(stream, frame, is_translated));
    }

    /// Folds the event that the mailbox has just copied, if it is a plain delta, and returns its message's
    /// index, or else -1. It needs no `drain`. Only our own streams have a heartbeat, so only they give a time.
    pub fn append(&mut self, now: f64, stream: u32, is_translated: bool) -> i32 {
        if self.core.takes_deltas(is_translated)
            && let Some(delta) = frame::delta(stream, self.texts.get())
            && let Some(index) = self.core.append(now as Millis, &delta)
        {
            return index as i32;
        }
        -1
    }

    /// Handles what has happened, and posts the notices.
    pub fn drain(&mut self, now: f64) {
        let now = now as Millis;
        for input in self.page.as_ref().map(|page| page.inputs.take()).unwrap_or_default() {
            self.handle(now, input);
            for call in self.early.take().unwrap_or_default() {
                self.handle(now, call);
            }
        }
        for effect in self.core.take_effects() {
            if let Some(page) = &self.page {
                perform(page, effect, now);
            }
        }
        let notices = self.core.take_notices();
        self.post(notices);
    }
}

impl Runtime {
    fn handle(&mut self, now: Millis, input: Input) {
        self.core.handle(now, input);
        // At once, so that they are ahead of a delta's.
        let notices = self.core.take_early_notices();
        self.post(notices);
    }

    fn post(&self, notices: Vec<serde_json::Value>) {
        if !notices.is_empty() {
            self.mailbox.post(&json::encode(&serde_json::Value::Array(notices)));
        }
    }
}

fn perform(page: &Rc<Page>, effect: Effect, now: Millis) {
    match effect {
        Effect::Wake(at) => page.wake_in(at.saturating_sub(now)),
        Effect::Open { stream, channel, session, token } => {
            network::open(page, stream, channel, &session, &token)
        }
        Effect::Send(frame) => network::send(page, &frame),
        Effect::Close => page.release(network::STREAM),
        Effect::Request { request, route, token, body } => {
            network::request(page, request, route, &token, &body)
        }
        Effect::Recall => tab::recall(page.clone()),
        Effect::NoteIdentity(record) => tab::note_identity(page, &record),
        Effect::Remember(record) => tab::remember(page, record),
        Effect::Load { prefix } => records::load(page, prefix),
        Effect::Put { key, record } => records::put(page, &key, &record),
        Effect::Claim { key, record } => records::claim(page, key, &record),
        Effect::Erase { prefix } => records::erase(page, &prefix),
        Effect::Flush { id } => records::flush(page, id),
        Effect::Broadcast(message) => tab::broadcast(page, &message),
        Effect::NoteTab(note) => tab::note(page, &note),
        Effect::NoteBusy(busy) => tab::note_busy(page, busy),
    }
}
