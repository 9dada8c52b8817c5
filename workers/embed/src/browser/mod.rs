//! What the worker's script calls. It downloads the model; this module checks it, keeps it and runs it.

mod embed;
mod encoder;
mod search;

use chat_storage::{Code, Error, Folder, Result, Root, read_bytes, worker};
use js_sys::Function;
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use self::encoder::Encoder;
use self::search::{Query, Search};

const MODELS: &str = "models";

enum Work {
    Embed(Vec<String>),
    Search { root: String, query: Query },
}

/// A request whose arguments are good. It is made first, so a bad one fails before any download.
#[wasm_bindgen]
pub struct Job(Work);

#[wasm_bindgen]
impl Job {
    #[wasm_bindgen(constructor)]
    pub fn new(request: JsValue) -> Result<Job> {
        let request = worker::Request::parse(request)?;
        Ok(Job(match request.op.as_str() {
            "embed" => Work::Embed(request.args::<embed::Args>()?.validate()?),
            "search" => Work::Search {
                root: request.root.clone(),
                query: request.args::<search::Args>()?.validate()?,
            },
            other => return Err(Error::new(Code::InvalidArgs, format!("There is no task \"{other}\"."))),
        }))
    }
}

/// Loaded weights. `name` tells one set of weights from another, in storage and in the index.
#[wasm_bindgen]
pub struct Model {
    name: String,
    encoder: Encoder,
}

#[wasm_bindgen]
impl Model {
    /// Fails unless the files are whole and the model runs.
    pub async fn load(name: String, weights: Blob, vocabulary: Blob) -> Result<Model> {
        let encoder = Encoder::load(read_bytes(&weights).await?, &read_bytes(&vocabulary).await?)?;
        Ok(Model { name, encoder })
    }

    /// The copy that `keep` stored, unless it is missing or damaged.
    pub async fn restore(name: String) -> Option<Model> {
        let folder = Folder::shared(MODELS, false).await.ok()??;
        let weights = folder.file(&format!("{name}.onnx")).await.ok()??;
        let vocabulary = folder.file(&format!("{name}.vocab")).await.ok()??;
        Self::load(name, weights.into(), vocabulary.into()).await.ok()
    }

    /// Stores the files that this model was loaded from.
    pub async fn keep(&self, weights: Blob, vocabulary: Blob) -> Result<()> {
        let folder = Folder::shared(MODELS, true).await?.expect("the folder was just created");
        folder.write_blob(&format!("{}.vocab", self.name), &vocabulary).await?;
        folder.write_blob(&format!("{}.onnx", self.name), &weights).await
    }

    pub async fn run(&self, job: Job, progress: Function) -> Result<JsValue> {
        match job.0 {
            Work::Embed(texts) => worker::reply(&embed::run(&self.encoder, &texts, &progress)?),
            Work::Search { root, query } => {
                let search = Search { encoder: &self.encoder, model: &self.name, progress: &progress };
                worker::reply(&search.run(&Root::open(&root).await?, query).await?)
            }
        }
    }
}
