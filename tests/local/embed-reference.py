"""Writes embed-reference.json: all-MiniLM-L6-v2's vectors from ONNX Runtime and Hugging Face's tokenizer.

    pip install onnxruntime "tokenizers<0.23" huggingface_hub
    python tests/local/embed-reference.py

Pooling follows the model card: at most 256 tokens, the mean over them, scaled to length 1.
A vector is stored as base64 of little-endian float32.
"""

import base64
import json
from pathlib import Path

import numpy
import onnxruntime
import tokenizers
from huggingface_hub import hf_hub_download

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
TEXTS = [
    "",
    "The cat sat on the mat.",
    "Crème brûlée à São Paulo, İstanbul'da; STRAẞE, ΟΔΟΣ, cafe\u0301",
    "東京で寿司を食べました。北京大学的学生",
    "한국어 문장입니다",
    "Привет, мир! مرحبا بالعالم नमस्ते दुनिया",
    "\ufeffsoft\u00adhyphen zero\u200bwidth\x00 tab\tend\r\nnext\u00a0line 🧵 “quoted” — $19.99…",
    'fn main() { println!("{}", 6 * 7); } // ' + "x" * 120,
    "Water the seedlings early. " * 45 + "Then the subject turns to volcanoes and lava. " * 20,
]

tokenizer = tokenizers.Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(256)
session = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"))


def embed(text):
    ids = numpy.array([tokenizer.encode(text).ids])
    inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return base64.b64encode((mean / numpy.linalg.norm(mean)).astype("<f4").tobytes()).decode()


reference = {
    "madeWith": f"embed-reference.py, onnxruntime {onnxruntime.__version__}, tokenizers {tokenizers.__version__}",
    "cases": [{"text": text, "vector": embed(text)} for text in TEXTS],
}
Path(__file__).with_suffix(".json").write_text(json.dumps(reference, indent=2) + "\n")
