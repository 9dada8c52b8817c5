//! all-MiniLM-L6-v2's forward pass, a BERT of six layers. States are row after row, one for each token.
//!
//! rten's crates read the file and do the vector math. Its graph runner is not used, as that cannot be given
//! a faster matrix product.

mod product;
mod quantized;
mod weights;

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

use self::product::Matrix;
use self::quantized::Quantized;
use self::weights::{Reader, Result};
use crate::wordpiece::Token;

pub const DIMENSIONS: usize = 384;
pub const VOCABULARY_SIZE: usize = 30_522;
const POSITIONS: usize = 512;
const LAYERS: usize = 6;
const HEAD_SIZE: usize = 32;
const INNER_SIZE: usize = 1536;
const NORM_EPSILON: f32 = 1e-12;

pub struct Bert {
    words: Table,
    segments: Table,
    positions: Table,
    norm: Norm,
    layers: Vec<Layer>,
}

impl Bert {
    /// Reads an ONNX file with float32 or 8-bit weights.
    pub fn read(file: Vec<u8>) -> Result<Self> {
        let mut file = Reader::parse(file)?;
        Ok(Self {
            words: file.table("word", VOCABULARY_SIZE)?,
            segments: file.table("token_type", 2)?,
            positions: file.table("position", POSITIONS)?,
            norm: file.norm("embeddings")?,
            layers: (0..LAYERS).map(|number| Layer::read(&mut file, number)).collect::<Result<_>>()?,
        })
    }

    /// The last layer's states, for 1 to 512 tokens.
    pub fn states(&self, tokens: &[Token]) -> Vec<f32> {
        let mut states = vec![0.0; tokens.len() * DIMENSIONS];
        for (position, (state, &token)) in states.chunks_exact_mut(DIMENSIONS).zip(tokens).enumerate() {
            self.words.add_row(token as usize, state);
            self.segments.add_row(0, state);
            self.positions.add_row(position, state);
        }
        self.norm.apply(&mut states);
        self.layers.iter().for_each(|layer| layer.apply(&mut states));
        states
    }
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    mix: Linear,
    attention_norm: Norm,
    widen: Linear,
    narrow: Linear,
    output_norm: Norm,
}

impl Layer {
    fn read(file: &mut Reader, number: usize) -> Result<Self> {
        let name = |part: &str| format!("encoder.layer.{number}.{part}");
        Ok(Self {
            query: file.linear(&name("attention.self.query"), DIMENSIONS, DIMENSIONS)?,
            key: file.linear(&name("attention.self.key"), DIMENSIONS, DIMENSIONS)?,
            value: file.linear(&name("attention.self.value"), DIMENSIONS, DIMENSIONS)?,
            mix: file.linear(&name("attention.output.dense"), DIMENSIONS, DIMENSIONS)?,
            attention_norm: file.norm(&name("attention.output"))?,
            widen: file.linear(&name("intermediate.dense"), DIMENSIONS, INNER_SIZE)?,
            narrow: file.linear(&name("output.dense"), INNER_SIZE, DIMENSIONS)?,
            output_norm: file.norm(&name("output"))?,
        })
    }

    fn apply(&self, states: &mut [f32]) {
        let attended = self.attend(states);
        add(states, &self.mix.apply(&attended));
        self.attention_norm.apply(states);
        let mut inner = self.widen.apply(states);
        Gelu {}.map_mut(&mut inner);
        add(states, &self.narrow.apply(&inner));
        self.output_norm.apply(states);
    }

    fn attend(&self, states: &[f32]) -> Vec<f32> {
        let count = states.len() / DIMENSIONS;
        let [mut queries, keys, values] = [&self.query, &self.key, &self.value].map(|it| it.apply(states));
        queries.iter_mut().for_each(|query| *query *= (HEAD_SIZE as f32).sqrt().recip());
        let mut attended = vec![0.0; states.len()];
        for head in (0..DIMENSIONS).step_by(HEAD_SIZE) {
            let keys = Matrix::new(HEAD_SIZE, count, |at, token| keys[token * DIMENSIONS + head + at]);
            let values = Matrix::new(count, HEAD_SIZE, |token, at| values[token * DIMENSIONS + head + at]);
            let mut scores = keys.multiply(&queries[head..], DIMENSIONS);
            for row in scores.chunks_exact_mut(keys.width()) {
                Softmax::new_mut(&mut row[..count]).dispatch();
            }
            let blends = values.multiply(&scores, keys.width());
            for (row, blend) in attended.chunks_exact_mut(DIMENSIONS).zip(blends.chunks_exact(HEAD_SIZE)) {
                row[head..][..HEAD_SIZE].copy_from_slice(blend);
            }
        }
        attended
    }
}

enum Table {
    Float(Vec<f32>),
    Quantized { levels: Vec<u8>, scale: f32, zero: u8 },
}

impl Table {
    fn add_row(&self, row: usize, state: &mut [f32]) {
        match self {
            Self::Float(values) => add(state, &values[row * DIMENSIONS..]),
            Self::Quantized { levels, scale, zero } => {
                for (sum, &level) in state.iter_mut().zip(&levels[row * DIMENSIONS..]) {
                    *sum += scale * (f32::from(level) - f32::from(*zero));
                }
            }
        }
    }
}

enum Weights {
    Float(Matrix<f32>),
    Quantized(Quantized),
}

struct Linear {
    weights: Weights,
    inputs: usize,
    bias: Vec<f32>,
}

impl Linear {
    fn apply(&self, input: &[f32]) -> Vec<f32> {
        let mut output = match &self.weights {
            Weights::Float(matrix) => matrix.multiply(input, self.inputs),
            Weights::Quantized(matrix) => matrix.multiply(input),
        };
        output.chunks_exact_mut(self.bias.len()).for_each(|row| add(row, &self.bias));
        output
    }
}

struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
}

impl Norm {
    fn apply(&self, states: &mut [f32]) {
        for state in states.chunks_exact_mut(DIMENSIONS) {
            let mean = Sum::new(state).dispatch() / DIMENSIONS as f32;
            let variance = SumSquareSub::new(state, mean).dispatch() / DIMENSIONS as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + NORM_EPSILON).sqrt().recip(),
                element_scale: Some(&self.scale),
                element_bias: Some(&self.bias),
                ..Default::default()
            };
            Normalize::new_mut(state, options).dispatch();
        }
    }
}

fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
