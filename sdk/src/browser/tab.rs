//! This tab among the others: Web Locks, Web Storage and the broadcast channel. Any of them may be missing.

use std::rc::Rc;

use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;
use web_sys::{BroadcastChannel, IdbDatabase, Storage};

use super::page::{
    Page, after, bound, feature, function, global, listen, member, set_timeout, signal, text_of,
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

/// Asks for the lock, and holds it until `resource` is released. Returns what to wait for.
fn lock(page: &Page, resource: &str, name: &str) -> JsValue {
    let Some(locks) = locks() else { return JsValue::UNDEFINED };
    let ((granted, grant), (released, release)) = (signal(), signal());
    page.resources.set(&resource.into(), &release);
    let on_refusal = grant.clone();
    let hold = function(Box::new(move |_| {
        let _ = grant.call0(&JsValue::UNDEFINED);
        released.clone().into()
    }));
    let _ = bound(&locks.request(name, &hold), "catch", &on_refusal).call0(&JsValue::UNDEFINED);
    granted.into()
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

/// Takes this page's lock, learns which other pages hold theirs, and opens the database.
pub fn start(page: Rc<Page>) {
    let locked = lock(&page, "page", page.settings.text("clientId"));
    let queried = |state: Option<JsValue>| {
        let alive = state.filter(JsValue::is_truthy).map(|state| {
            let held: Array = member(&state, "held").unchecked_into();
            (0..held.length()).map(|index| text_of(&held.get(index), "name")).collect()
        });
        records::open(move |database| finish_start(&page, alive, database));
    };
    let query = |_| after(&locks().map_or(JsValue::UNDEFINED, |locks| locks.query()), Box::new(queried));
    after(&locked, Box::new(query));
}

fn finish_start(page: &Rc<Page>, alive: Option<Vec<String>>, database: Option<IdbDatabase>) {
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
    page.push(Input::Started { tab: read(page, "sessionStorage", "tabKey"), alive });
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

pub fn recall(page: Rc<Page>) {
    // Once the other effects of this step are done, as one of them may let go of the lock.
    let begin = |_| {
        let locked = lock(&page, IDENTITY, page.settings.text("identityKey"));
        after(
            &locked,
            Box::new(move |_| page.push(Input::Recalled(read(&page, "localStorage", "identityKey")))),
        );
    };
    after(&JsValue::UNDEFINED, Box::new(begin));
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
