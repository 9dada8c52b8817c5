//! This tab among the others: Web Locks, Web Storage and the broadcast channel. Any of them may be missing.

use std::rc::Rc;

use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;
use web_sys::{BroadcastChannel, Storage};

use super::page::{
    Page, bound, feature, function, global, listen, member, outcome, set_timeout, signal, text_of,
};
use super::records;
use crate::Input;

const IDENTITY: &str = "identity";
/// Another tab can get the lock before it sees a write to `localStorage`, so the lock lingers.
const PROPAGATION_MS: u32 = 50;

// `web_sys` has these only as unstable.
#[wasm_bindgen]
extern "C" {
    type LockManager;
    #[wasm_bindgen(method)]
    fn request(this: &LockManager, name: &str, granted: &Function) -> Promise;
    #[wasm_bindgen(method)]
    fn query(this: &LockManager) -> JsValue;
}

/// Outside a page there are no tabs: Node's locks and channels would only join overlays that share nothing.
fn locks() -> Option<LockManager> {
    feature::<JsValue>("document")?;
    let locks = member(&member(&global(), "navigator"), "locks");
    locks.is_truthy().then(|| locks.unchecked_into())
}

/// Waits for the lock, and holds it until `resource` is released.
async fn lock(page: &Page, resource: &str, name: &str) {
    let Some(locks) = locks() else { return };
    let ((granted, grant), (released, release)) = (signal(), signal());
    page.resources.set(&resource.into(), &release);
    let on_refusal = grant.clone();
    let hold = function(Box::new(move |_| {
        let _ = grant.call0(&JsValue::UNDEFINED);
        released.clone().into()
    }));
    let _ = bound(&locks.request(name, &hold), "catch", &on_refusal).call0(&JsValue::UNDEFINED);
    outcome(granted.into()).await;
}

fn read(page: &Page, storage: &str, key: &str) -> String {
    let stored = storage_named(storage).and_then(|storage| storage.get_item(page.settings.text(key)).ok());
    stored.flatten().unwrap_or_default()
}

/// An empty value removes the key.
fn write(page: &Page, storage: &str, key: &str, value: &str) {
    if let Some(storage) = storage_named(storage) {
        let key = page.settings.text(key);
        let _ = if value.is_empty() { storage.remove_item(key) } else { storage.set_item(key, value) };
    }
}

fn storage_named(name: &str) -> Option<Storage> {
    feature::<JsValue>("document").and_then(|_| feature(name))
}

pub async fn start(page: Rc<Page>) {
    lock(&page, "page", page.settings.text("clientId")).await;
    let mut alive = None;
    if let Some(locks) = locks()
        && let Some(state) = outcome(locks.query()).await
    {
        let held: Array = member(&state, "held").unchecked_into();
        alive = Some((0..held.length()).map(|index| text_of(&held.get(index), "name")).collect());
    }
    let database = records::open().await;
    let is_stopped = page.resources.has(&"stopped".into());
    if let Some(database) = database {
        let close = bound(&database, "close", &JsValue::UNDEFINED);
        listen(&database, "versionchange", &close);
        page.own("database", &close);
        page.handles.borrow_mut().database = Some(database);
    }
    if is_stopped {
        return page.release("database");
    }
    page.push(Input::Started { tab: read(&page, "sessionStorage", "tabKey"), alive });
    if feature::<JsValue>("document").is_some()
        && let Ok(channel) = BroadcastChannel::new(page.settings.text("identityKey"))
    {
        listen(
            &channel,
            "message",
            &page.callback(Box::new(|event| Some(Input::Heard(text_of(&event, "data"))))),
        );
        page.own("channel", &bound(&channel, "close", &JsValue::UNDEFINED));
        page.handles.borrow_mut().channel = Some(channel);
    }
}

pub async fn recall(page: Rc<Page>) {
    lock(&page, IDENTITY, page.settings.text("identityKey")).await;
    page.push(Input::Recalled(read(&page, "localStorage", "identityKey")));
}

pub fn note_identity(page: &Page, record: &str) {
    write(page, "localStorage", "identityKey", record);
}

pub fn remember(page: &Page, record: Option<String>) {
    let Some(record) = record else { return page.release(IDENTITY) };
    note_identity(page, &record);
    let release = page.resources.get(&IDENTITY.into());
    if release.is_truthy() {
        set_timeout(&release, PROPAGATION_MS);
    }
}

pub fn broadcast(page: &Page, message: &str) {
    if let Some(channel) = &page.handles.borrow().channel {
        let _ = channel.post_message(&message.into());
    }
}

pub fn note(page: &Page, note: &str) {
    write(page, "sessionStorage", "tabKey", note);
}

pub fn note_busy(page: &Page, busy: bool) {
    write(page, "localStorage", "busyKey", if busy { "1" } else { "" });
}
