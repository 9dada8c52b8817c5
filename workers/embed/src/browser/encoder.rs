//! all-MiniLM-L6-v2: text in, a unit vector out.

use chat_storage::{Code, Error, Result};

use crate::model::{Bert, DIMENSIONS, VOCABULARY_SIZE};
use crate::wordpiece::WordPiece;

/// Where sentence-transformers cuts this model's input.
const MAX_TOKENS: usize = 256;

pub struct Encoder {
    model: Bert,
    pub tokenizer: WordPiece,
}

pub struct Embedding {
    pub vector: Vec<f32>,
    /// The text was longer than the model reads.
    pub truncated: bool,
}

impl Encoder {
    /// Fails unless both files are whole and the model runs.
    pub fn load(weights: Vec<u8>, vocabulary: &[u8]) -> Result<Self> {
        let vocabulary = String::from_utf8_lossy(vocabulary);
        let tokenizer = WordPiece::parse(&vocabulary)
            .filter(|_| vocabulary.lines().count() == VOCABULARY_SIZE)
            .ok_or_else(|| failure("vocab.txt is not its whole vocabulary"))?;
        let encoder = Self { model: Bert::read(weights).map_err(failure)?, tokenizer };
        encoder.embed("")?;
        Ok(encoder)
    }

    /// One text at a time: no work goes to padding, and a vector never depends on the texts beside it.
    pub fn embed(&self, text: &str) -> Result<Embedding> {
        let sequence = self.tokenizer.encode(text, MAX_TOKENS);
        // The mean over the tokens, scaled to length 1; scaling makes dividing by their number needless.
        let mut vector = vec![0.0; DIMENSIONS];
        for state in self.model.states(&sequence.tokens).chunks_exact(DIMENSIONS) {
            vector.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
        }
        let length = dot(&vector, &vector).sqrt();
        if !length.is_normal() {
            return Err(failure("its weights are damaged"));
        }
        vector.iter_mut().for_each(|value| *value /= length);
        Ok(Embedding { vector, truncated: sequence.truncated })
    }
}

/// For unit vectors, their cosine.
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::ToolFailed, format!("The files are not a working all-MiniLM-L6-v2: {cause}"))
}
