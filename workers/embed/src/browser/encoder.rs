//! all-MiniLM-L6-v2 on rten: text in, a unit vector out.

use chat_storage::{Code, Error, Result};
use rten::{Model, ModelOptions, op_registry};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;

use crate::wordpiece::{Token, WordPiece};

pub const DIMENSIONS: usize = 384;
/// Where sentence-transformers cuts this model's input.
const MAX_TOKENS: usize = 256;
const VOCABULARY_SIZE: usize = 30_522;

pub struct Encoder {
    model: Model,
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
        // Naming the operators lets the linker drop the rest. The last three serve the quantized weights.
        #[rustfmt::skip]
        let operators = op_registry!(
            Add, Cast, Concat, Div, Erf, Gather, MatMul, Mul, Pow, ReduceMean, Reshape, Shape, Slice, Softmax,
            Sqrt, Sub, Transpose, Unsqueeze, DequantizeLinear, DynamicQuantizeLinear, MatMulInteger
        );
        let model = ModelOptions::with_ops(operators).prepack_weights(true).load(weights).map_err(failure)?;
        let encoder = Self { model, tokenizer };
        encoder.embed("")?;
        Ok(encoder)
    }

    pub fn embed(&self, text: &str) -> Result<Embedding> {
        let sequence = self.tokenizer.encode(text, MAX_TOKENS);
        let states = self.run(sequence.tokens).map_err(failure)?;
        let states: NdTensor<f32, 3> = states.try_into().map_err(failure)?;
        if states.size(2) != DIMENSIONS {
            return Err(failure(format!("its vectors have {} dimensions", states.size(2))));
        }
        // The mean over the tokens, scaled to length 1; scaling makes dividing by their number needless.
        let mut vector = vec![0.0; DIMENSIONS];
        for state in states.into_data().chunks_exact(DIMENSIONS) {
            vector.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
        }
        let length = dot(&vector, &vector).sqrt();
        vector.iter_mut().for_each(|value| *value /= length);
        Ok(Embedding { vector, truncated: sequence.truncated })
    }

    /// One text a run: no work goes to padding, and a vector never depends on the texts beside it.
    fn run(&self, tokens: Vec<Token>) -> std::result::Result<rten::Value, rten::RunError> {
        let node = |name| self.model.node_id(name);
        let shape = [1, tokens.len()];
        let inputs = vec![
            (node("input_ids")?, NdTensor::from_data(shape, tokens).into()),
            (node("attention_mask")?, NdTensor::full(shape, 1).into()),
            (node("token_type_ids")?, NdTensor::full(shape, 0).into()),
        ];
        let [states] = self.model.run_n(inputs, [node("last_hidden_state")?], None)?;
        Ok(states)
    }
}

/// For unit vectors, their cosine.
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::ToolFailed, format!("The files are not a working all-MiniLM-L6-v2: {cause}"))
}
