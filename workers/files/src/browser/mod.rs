//! The module's entry: one request in, one reply out.
//!
//! A change is planned and carried out under one Web Lock for the whole origin, since roots may
//! overlap. An approval card shows the same plan, not carried out.

mod change;
mod history;
mod list;
mod plan;
mod read;
mod transfer;

use chat_storage::worker::{self, Request};
use chat_storage::{Error, Lock, Result, Root, patiently};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use self::history::History;
use self::plan::Plan;

#[wasm_bindgen]
pub async fn handle(request: JsValue, blob: Option<Blob>) -> std::result::Result<JsValue, JsValue> {
    let request = Request::parse(request)?;
    let root = Root::open(&request.root).await?;
    if request.op == "read" {
        return Ok(read::file(&root, request.args()?).await?.into());
    }
    Ok(worker::reply(&patiently(async || attempt(&root, &request, blob.as_ref()).await).await?)?)
}

#[derive(Deserialize)]
struct ChangeArgs {
    id: String,
}

async fn attempt(root: &Root, request: &Request, blob: Option<&Blob>) -> Result<Value> {
    match request.op.as_str() {
        "list_dir" => return list::list(root, request.args()?).await,
        "read_text" => return read::text(root, request.args()?).await,
        "recall" => return Ok(json!(history::recall(root, &request.args::<ChangeArgs>()?.id).await?)),
        _ => {}
    }
    if let Some(op) = request.op.strip_prefix("preview:") {
        return Ok(json!(Plan::make(root, op, request, blob).await?.summary));
    }
    let _lock = Lock::acquire("files").await?;
    match request.op.as_str() {
        "undo" => change::undo(root, &request.args::<ChangeArgs>()?.id).await,
        "clear_history" => History::open(root).await?.clear().await.map(|()| json!({})),
        op => change::apply(root, Plan::make(root, op, request, blob).await?, request.caller).await,
    }
}

/// A path that is changed needs a name: the root itself stays.
fn name_of(path: &chat_storage::Path) -> Result<&str> {
    path.name().ok_or_else(|| Error::invalid("The root folder itself cannot be written, moved or removed."))
}
