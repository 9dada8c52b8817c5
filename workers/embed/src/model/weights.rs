//! The model's weights, taken from its ONNX file by name and checked for their shape.

use std::collections::HashMap;

use bytemuck::cast_slice;
use rten_onnx::onnx::{DataType, ModelProto, NodeProto, TensorProto};

use super::product::Matrix;
use super::quantized::Quantized;
use super::{DIMENSIONS, Linear, Norm, Table, Weights};

/// The error says what is wrong with the file.
pub type Result<T> = std::result::Result<T, String>;

pub struct Reader {
    tensors: HashMap<String, TensorProto>,
    nodes: Vec<NodeProto>,
}

impl Reader {
    pub fn parse(file: Vec<u8>) -> Result<Self> {
        let model = ModelProto::parse_buf(&file).map_err(|error| format!("it is not ONNX ({error})"))?;
        let graph = model.graph.ok_or("it has no graph")?;
        let named = graph.initializer.into_iter().filter_map(|tensor| Some((tensor.name.clone()?, tensor)));
        Ok(Self { tensors: named.collect(), nodes: graph.node })
    }

    pub fn table(&mut self, name: &str, rows: usize) -> Result<Table> {
        let (name, shape) = (format!("embeddings.{name}_embeddings.weight"), [rows, DIMENSIONS]);
        if self.tensors.contains_key(&name) {
            return Ok(Table::Float(self.floats(&name, &shape)?));
        }
        Ok(Table::Quantized {
            levels: self.bytes(&format!("{name}_quantized"), DataType::UINT8, &shape)?,
            scale: self.floats(&format!("{name}_scale"), &[])?[0],
            zero: self.bytes(&format!("{name}_zero_point"), DataType::UINT8, &[])?[0],
        })
    }

    pub fn norm(&mut self, name: &str) -> Result<Norm> {
        Ok(Norm {
            scale: self.floats(&format!("{name}.LayerNorm.weight"), &[DIMENSIONS])?,
            bias: self.floats(&format!("{name}.LayerNorm.bias"), &[DIMENSIONS])?,
        })
    }

    pub fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<Linear> {
        let bias = format!("{name}.bias");
        let matrix = self.matrix_before(&bias).ok_or_else(|| format!("it has no weights for {name}"))?;
        let weights = if let Some(stem) = matrix.strip_suffix("_quantized") {
            if self.bytes(&format!("{stem}_zero_point"), DataType::INT8, &[outputs])? != vec![0; outputs] {
                return Err(format!("the weights of {name} are not symmetric"));
            }
            let levels = self.bytes(&matrix, DataType::INT8, &[inputs, outputs])?;
            let scales = self.floats(&format!("{stem}_scale"), &[outputs])?;
            Weights::Quantized(Quantized::new(cast_slice(&levels), scales))
        } else {
            let values = self.floats(&matrix, &[inputs, outputs])?;
            Weights::Float(Matrix::new(inputs, outputs, |row, column| values[row * outputs + column]))
        };
        Ok(Linear { weights, inputs, bias: self.floats(&bias, &[outputs])? })
    }

    /// An export numbers its matrices, so each is found by going back from where its bias is added.
    fn matrix_before(&self, bias: &String) -> Option<String> {
        let addition = self.nodes.iter().position(|node| node.input.contains(bias))?;
        let mut value = self.nodes[addition].input.iter().find(|&input| input != bias)?;
        for node in self.nodes[..addition].iter().rev() {
            if node.output.contains(value) {
                if node.op_type.as_ref()?.starts_with("MatMul") {
                    return node.input.get(1).cloned();
                }
                value = node.input.first()?;
            }
        }
        None
    }

    fn floats(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let bytes = self.bytes(name, DataType::FLOAT, shape)?;
        Ok(bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect())
    }

    /// Takes the tensor out, so that its memory serves the next one.
    fn bytes(&mut self, name: &str, kind: DataType, shape: &[usize]) -> Result<Vec<u8>> {
        let tensor = self.tensors.remove(name).ok_or_else(|| format!("it has no {name}"))?;
        let (bytes, size): (Vec<u8>, _) = match kind {
            DataType::FLOAT => (cast_slice(&tensor.float_data).to_vec(), size_of::<f32>()),
            _ => (tensor.int32_data.iter().map(|&value| value as u8).collect(), 1),
        };
        let bytes = tensor.raw_data.map_or(bytes, |raw| raw.into_inner());
        let fits = tensor.data_type == Some(kind)
            && tensor.dims.iter().copied().eq(shape.iter().map(|&length| length as i64))
            && bytes.len() == size * shape.iter().product::<usize>();
        fits.then_some(bytes).ok_or_else(|| format!("its {name} has another shape or type"))
    }
}
