//! The outbox, the tool journal and the cached timeline in IndexedDB: one store of JSON texts.
//! Where it is missing or refused, reads find nothing and writes are dropped.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::Array;
use wasm_bindgen::prelude::*;
use web_sys::{IdbDatabase, IdbFactory, IdbKeyRange, IdbObjectStore, IdbRequest, IdbTransactionMode};

use super::page::{Page, after, bound, feature, function, listen, member, set_timeout, signal, text_of};
use crate::Input;
use crate::fields::join;

const DATABASE: &str = "chat-overlay";
const FORMAT: u32 = 1;
const STORE: &str = "records";
/// Some browsers never answer, and the chat must not wait with them.
const OPEN_PATIENCE_MS: u32 = 5_000;

pub fn open(next: impl FnOnce(Option<IdbDatabase>) + 'static) {
    let request =
        feature::<IdbFactory>("indexedDB").and_then(|factory| factory.open_with_u32(DATABASE, FORMAT).ok());
    let Some(request) = request else { return next(None) };
    let create = function(Box::new(|event| {
        let database: IdbDatabase = member(&member(&event, "target"), "result").unchecked_into();
        let _ = database.create_object_store(STORE);
        JsValue::UNDEFINED
    }));
    listen(&request, "upgradeneeded", &create);
    let (answered, answer) = signal();
    listen(&request, "success", &answer);
    listen(&request, "error", &answer);
    set_timeout(&answer, OPEN_PATIENCE_MS);
    let opened = move |_| {
        let database = member(&request, "result");
        next(database.is_truthy().then(|| database.unchecked_into()));
    };
    after(&answered, Box::new(opened));
}

type Work<'a> = &'a dyn Fn(&IdbObjectStore) -> Result<IdbRequest, JsValue>;
/// Takes the result of the work's request, and whether the transaction was committed.
type Answer = Box<dyn Fn(JsValue, bool) -> Input>;

fn transact(page: &Rc<Page>, work: Work, answer: Option<Answer>) {
    let database = page.handles.borrow().database.clone();
    let begun = database.and_then(|database| {
        let transaction =
            database.transaction_with_str_and_mode(STORE, IdbTransactionMode::Readwrite).ok()?;
        let request = work(&transaction.object_store(STORE).ok()?).ok()?;
        // A transaction that waits to commit by itself is lost if the page navigates first.
        let _ = bound(&transaction, "commit", &JsValue::UNDEFINED).call0(&JsValue::UNDEFINED);
        Some((transaction, request))
    });
    let Some(answer) = answer else { return };
    let Some((transaction, request)) = begun else { return page.push(answer(JsValue::UNDEFINED, false)) };
    // The request leads back to this listener, and the garbage collector cannot follow a cycle through WASM.
    let request = Cell::new(JsValue::from(request));
    let ended = page.callback(Box::new(move |event| {
        Some(answer(member(&request.take(), "result"), text_of(&event, "type") == "complete"))
    }));
    listen(&transaction, "complete", &ended);
    listen(&transaction, "abort", &ended);
}

fn under(prefix: &str) -> Result<IdbKeyRange, JsValue> {
    IdbKeyRange::bound(&prefix.into(), &join(&[prefix, "\u{ffff}"]).into())
}

pub fn load(page: &Rc<Page>, prefix: String) {
    let wanted = prefix.clone();
    let answer = move |found: JsValue, _| {
        let mut records = Vec::new();
        if found.is_truthy() {
            let found: Array = found.unchecked_into();
            for index in 0..found.length() {
                records.push(found.get(index).as_string().unwrap_or_default());
            }
        }
        Input::Loaded { prefix: prefix.clone(), records }
    };
    transact(page, &|store| store.get_all_with_key(under(&wanted)?.as_ref()), Some(Box::new(answer)));
}

pub fn put(page: &Rc<Page>, key: &str, record: &str) {
    transact(page, &|store| store.put_with_key(&record.into(), &key.into()), None);
}

/// If the key is taken, `add` fails and aborts the transaction, after `get` has read what is there.
pub fn claim(page: &Rc<Page>, key: String, record: &str) {
    let wanted = JsValue::from(&key);
    let work = |store: &IdbObjectStore| {
        let previous = store.get(&wanted)?;
        store.add_with_key(&record.into(), &wanted)?;
        Ok(previous)
    };
    let answer = move |previous: JsValue, durable| Input::Claimed {
        key: key.clone(),
        previous: previous.as_string().unwrap_or_default(),
        durable,
    };
    transact(page, &work, Some(Box::new(answer)));
}

pub fn erase(page: &Rc<Page>, prefix: &str) {
    transact(page, &|store| store.delete(under(prefix)?.as_ref()), None);
}

pub fn flush(page: &Rc<Page>, id: String) {
    transact(
        page,
        &|store| store.get(&"".into()),
        Some(Box::new(move |_, _| Input::Flushed { id: id.clone() })),
    );
}
