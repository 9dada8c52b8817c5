//! The `embed` task: a vector for each text.

use chat_storage::{Code, Error, Result, worker};
use js_sys::Function;
use serde::{Deserialize, Serialize};

use super::encoder::Encoder;
use crate::model::DIMENSIONS;

const MAX_TEXTS: usize = 10_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Args {
    text: Option<String>,
    texts: Option<Vec<String>>,
}

impl Args {
    pub fn validate(self) -> Result<Vec<String>> {
        match (self.text, self.texts) {
            (Some(text), None) => Ok(vec![text]),
            (None, Some(texts)) if texts.len() <= MAX_TEXTS => Ok(texts),
            (None, Some(_)) => {
                Err(Error::new(Code::TooLarge, format!("Embed at most {MAX_TEXTS} texts a call.")))
            }
            _ => Err(Error::invalid("Give either `text` or `texts`.")),
        }
    }
}

#[derive(Serialize)]
pub struct Output {
    dimensions: usize,
    vectors: Vec<Vec<f32>>,
    /// The positions of the texts that were longer than the model reads.
    truncated: Vec<usize>,
}

pub fn run(encoder: &Encoder, texts: &[String], progress: &Function) -> Result<Output> {
    let mut output = Output { dimensions: DIMENSIONS, vectors: Vec::new(), truncated: Vec::new() };
    for (position, text) in texts.iter().enumerate() {
        worker::report(progress, "Embedding", position, texts.len());
        let embedding = encoder.embed(text)?;
        output.vectors.push(embedding.vector);
        output.truncated.extend(embedding.truncated.then_some(position));
    }
    Ok(output)
}
