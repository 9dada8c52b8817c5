//! The module's entry. OPFS is opened only for a task that names files, so the others work without it.

mod grep;

use chat_storage::worker::{self, Request};
use chat_storage::{Code, Error, Path, Result, Root, check_whole_size, patiently, read_whole, text};
use js_sys::Function;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::tokenize::tokenize;
use crate::transcode::{Source, transcode};

const DEFAULT_WORDS: usize = 1_000;
const MAX_WORDS: usize = 1_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TokenizeArgs {
    text: Option<String>,
    path: Option<String>,
    encoding: Option<String>,
    limit: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TranscodeArgs {
    text: Option<String>,
    path: Option<String>,
    encoding: Option<String>,
    from: Option<String>,
    to: String,
}

#[wasm_bindgen]
pub async fn handle(
    request: JsValue,
    _blob: JsValue,
    progress: Function,
) -> std::result::Result<JsValue, JsValue> {
    Ok(run(Request::parse(request)?, &progress).await?)
}

async fn run(request: Request, progress: &Function) -> Result<JsValue> {
    match request.op.as_str() {
        "grep" => worker::reply(&grep::grep(&request.root, request.args()?, progress).await?),
        "tokenize" => {
            let args: TokenizeArgs = request.args()?;
            let text = match source(&request.root, args.text, args.path).await? {
                Source::Text(text) => text,
                Source::File(bytes) => text::decode(&bytes, text::encoding(args.encoding.as_deref())?)?.text,
            };
            worker::reply(&tokenize(&text, args.limit.unwrap_or(DEFAULT_WORDS).min(MAX_WORDS)))
        }
        "transcode" => {
            let args: TranscodeArgs = request.args()?;
            let encoding = text::encoding(args.encoding.as_deref())?;
            let source = source(&request.root, args.text, args.path).await?;
            worker::reply(&transcode(source, args.from.as_deref(), &args.to, encoding)?)
        }
        op => Err(Error::new(Code::InvalidArgs, format!("There is no task named {op}."))),
    }
}

async fn source(root: &str, text: Option<String>, path: Option<String>) -> Result<Source> {
    match (text, path) {
        (Some(text), None) => check_whole_size(text.len() as u64).map(|()| Source::Text(text)),
        (None, Some(path)) => {
            let (root, path) = (Root::open(root).await?, Path::parse(&path)?);
            patiently(async || read_whole(&root.file(&path).await?.into()).await).await.map(Source::File)
        }
        _ => Err(Error::invalid("Give either `text` or `path`.")),
    }
}
