//! What the driver's callbacks share: the queue of inputs, and the things that must be let go of at the end.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use js_sys::{Function, Map, Promise, Reflect};
use serde_json::Value;
use wasm_bindgen::prelude::*;
use web_sys::{BroadcastChannel, EventTarget, IdbDatabase, WebSocket};

use crate::fields::Fields;
use crate::{Input, Millis};

// Node has these too, but no `window` to find them on.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    pub fn set_timeout(callback: &JsValue, millis: u32) -> JsValue;
    #[wasm_bindgen(thread_local_v2, js_name = globalThis)]
    static GLOBAL: JsValue;

    type Thenable;
    #[wasm_bindgen(js_namespace = Promise)]
    fn resolve(value: &JsValue) -> Thenable;
    #[wasm_bindgen(method)]
    fn then(this: &Thenable, fulfilled: &Function, rejected: &Function);
}

/// The configuration as the facade gave it. The driver reads the URLs, headers and storage keys.
#[derive(Default)]
pub struct Settings(pub Value);

impl Settings {
    pub fn text(&self, key: &str) -> &str {
        self.0.text(key)
    }
}

#[derive(Default)]
pub struct Handles {
    pub socket: Option<WebSocket>,
    pub channel: Option<BroadcastChannel>,
    pub database: Option<IdbDatabase>,
}

pub struct Page {
    pub settings: Settings,
    pub wake: Function,
    /// The facade's, for a stream's number and a frame's text or `MessageEvent`.
    pub receive: Function,
    /// Name → a function that lets go of it. They are the browser's own functions, so they work after a trap.
    pub resources: Map,
    pub inputs: RefCell<Vec<Input>>,
    pub handles: RefCell<Handles>,
}

impl Page {
    pub fn push(&self, input: Input) {
        self.inputs.borrow_mut().push(input);
        let _ = self.wake.call0(&JsValue::UNDEFINED);
    }

    /// Lets go of what had that name before.
    pub fn own(&self, name: &str, release: &JsValue) {
        self.release(name);
        self.resources.set(&name.into(), release);
    }

    pub fn release(&self, name: &str) {
        // Calling what is not there throws, and that is all.
        let _ = self.resources.get(&name.into()).unchecked_ref::<Function>().call0(&JsValue::UNDEFINED);
    }

    /// A function that queues the input, if any, that `read` makes of its argument.
    pub fn callback(self: &Rc<Self>, read: Box<dyn Fn(JsValue) -> Option<Input>>) -> Function {
        let page = self.clone();
        function(Box::new(move |argument| {
            if let Some(input) = read(argument) {
                page.push(input);
            }
            JsValue::UNDEFINED
        }))
    }

    pub fn wake_in(self: &Rc<Self>, delay: Millis) {
        let timer = set_timeout(&self.callback(Box::new(|_| Some(Input::Tick))), delay.min(3_600_000) as u32);
        self.own("timer", &bound(&global(), "clearTimeout", &timer));
    }
}

/// The garbage collector frees it.
pub fn function(body: Box<dyn Fn(JsValue) -> JsValue>) -> Function {
    Closure::wrap(body).into_js_value().unchecked_into()
}

pub fn global() -> JsValue {
    GLOBAL.with(JsValue::clone)
}

/// Undefined if there is no such member, or if reading it throws, as refused storage does.
pub fn member(owner: &JsValue, name: &str) -> JsValue {
    Reflect::get(owner, &name.into()).unwrap_or_default()
}

pub fn text_of(owner: &JsValue, name: &str) -> String {
    member(owner, name).as_string().unwrap_or_default()
}

/// A global that this browser has, and lets the page use.
pub fn feature<T: JsCast>(name: &str) -> Option<T> {
    let found = member(&global(), name);
    found.is_truthy().then(|| found.unchecked_into())
}

pub fn bound(owner: &JsValue, method: &str, argument: &JsValue) -> Function {
    member(owner, method).unchecked_ref::<Function>().bind1(owner, argument).unchecked_into()
}

/// A promise, and the function that fulfils it.
pub fn signal() -> (Promise, Function) {
    let mut fulfil = JsValue::UNDEFINED.unchecked_into();
    let promise = Promise::new(&mut |resolve, _| fulfil = resolve);
    (promise, fulfil)
}

pub fn listen(target: &JsValue, event: &str, listener: &Function) {
    let _ = target.unchecked_ref::<EventTarget>().add_event_listener_with_callback(event, listener);
}

/// Gives `next` what `await promise` would, or `None` if it is rejected. With `async`, the page would
/// download an executor and a state machine for each task.
pub fn after(promise: &JsValue, next: Box<dyn FnOnce(Option<JsValue>)>) {
    let next = Rc::new(Cell::new(Some(next)));
    let handler = |is_fulfilled: bool| {
        let next = next.clone();
        function(Box::new(move |value| {
            if let Some(next) = next.take() {
                next(is_fulfilled.then_some(value));
            }
            JsValue::UNDEFINED
        }))
    };
    resolve(promise).then(&handler(true), &handler(false));
}
