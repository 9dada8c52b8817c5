//! Taking turns with other tabs and with the host's own code. Every wait is bounded.

use js_sys::{Date, Function, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::AbortSignal;

use crate::{Code, Error, Result};

const LOCK_WAIT_MS: u32 = 10_000;
const FILE_WAIT_MS: f64 = 3_000.0;
const RETRY_MS: u32 = 50;

#[wasm_bindgen]
extern "C" {
    // web-sys has Web Locks only among its unstable bindings.
    #[wasm_bindgen(js_namespace = ["navigator", "locks"], js_name = request)]
    fn request_lock(name: &str, options: &Object, granted: &JsValue) -> Promise;

    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, ms: u32);
}

/// A Web Lock, released on drop or when the worker ends.
pub struct Lock {
    release: Function,
}

impl Lock {
    pub async fn acquire(name: &str) -> Result<Self> {
        let options = Object::new();
        Reflect::set(&options, &"signal".into(), &AbortSignal::timeout_with_u32(LOCK_WAIT_MS))?;
        let (held, release) = pending();
        let (granted, grant) = pending();
        let on_grant = Closure::once(move || grant.call0(&JsValue::NULL).map(|_| held));
        let ended = request_lock(&format!("chat-overlay:{name}"), &options, on_grant.as_ref());
        match JsFuture::from(Promise::race(&js_sys::Array::of2(&granted, &ended))).await {
            Ok(_) => Ok(Self { release }),
            Err(_) => {
                Err(Error::new(Code::Busy, "Another tab is changing these files. Try again when it is done."))
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.release.call0(&JsValue::NULL).expect("resolving a promise cannot throw");
    }
}

/// Repeats `attempt` while it finds a file in use, for a few seconds.
pub async fn patiently<T>(attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
    let deadline = Date::now() + FILE_WAIT_MS;
    loop {
        match attempt().await {
            Err(error) if error.code == Code::Busy && Date::now() < deadline => {
                let (waited, wake) = pending();
                set_timeout(&wake, RETRY_MS);
                JsFuture::from(waited).await?;
            }
            outcome => return outcome,
        }
    }
}

/// A promise and the function that resolves it.
fn pending() -> (Promise, Function) {
    let mut resolver = None;
    let promise = Promise::new(&mut |resolve, _| resolver = Some(resolve));
    (promise, resolver.expect("a promise runs its executor at once"))
}
