"""The sentence model. Importing this module needs the `semantic` extra."""

import os
from functools import cache
from zlib import crc32

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from kmd.errors import KmdError
from kmd.text import words

Vectors = NDArray[np.float32]

HUB_NAME = "Xenova/all-MiniLM-L6-v2"
_HUB_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# Not a key of vault.yaml: a model is a program, and a cloned vault must not get to choose one.
FOLDER_VARIABLE = "KMD_MODEL_DIR"

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 256
_ENGLISH_WORDS_PER_TOKEN = 0.7  # at the least


class Model:
    def __init__(self, weights: str, tokenizer: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # it works in the background of someone's day
        with open(weights, "rb") as file:
            graph = file.read()
        self.stamp = f"{crc32(graph):08x}"
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        spec = Tokenizer.from_file(tokenizer)
        spec.padding, spec.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = spec.compile()

    def embed(self, text: str) -> Vectors:
        """Return a text's unit vector. There are no batches: quantised, each text would sway the others."""
        ids = np.array([self._tokens(text)], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: Vectors = self._session.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)

    def familiarity(self, text: str) -> float:
        """Rate from 0 to 1 how well the model knows a text's words. It spells out all but English ones."""
        typed = words.split(text)[: _MOST_TOKENS // 4]
        tokens = len(self._tokens(" ".join(typed))) - len(self._tokens(""))
        return min(1, sum(map(str.isascii, typed)) / max(tokens, 1) / _ENGLISH_WORDS_PER_TOKEN) ** 2

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text.encode(errors="ignore").decode()).ids)


def model_files(may_download: bool) -> tuple[str, str]:
    """Return the paths of the weights and the tokenizer."""
    if not (folder := os.path.expanduser(os.environ.get(FOLDER_VARIABLE, ""))):
        return _from_hub(_WEIGHTS[0], may_download), _from_hub(_TOKENIZER, may_download)
    weights = next(filter(os.path.isfile, (os.path.join(folder, name) for name in _WEIGHTS)), None)
    if not weights or not os.path.isfile(tokenizer := os.path.join(folder, _TOKENIZER)):
        raise KmdError(f"{FOLDER_VARIABLE} names {folder}, which must hold {_TOKENIZER} and {_WEIGHTS[0]}")
    return weights, tokenizer


@cache
def load_model(weights: str, tokenizer: str) -> Model:
    try:
        return Model(weights, tokenizer)
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise KmdError(f"cannot load the model {weights}: {error}") from error


def _from_hub(name: str, may_download: bool) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(HUB_NAME, name, revision=_HUB_REVISION), str):
        return cached
    if not may_download:
        raise KmdError("the model is not downloaded yet; run `kmd sync`")
    try:
        return hf_hub_download(HUB_NAME, name, revision=_HUB_REVISION)
    except Exception as error:  # the hub's errors and its HTTP client's share no narrower base
        remedy = f"try again online, or set {FOLDER_VARIABLE} to a copy of it"
        raise KmdError(f"cannot download {HUB_NAME} ({type(error).__name__}); {remedy}") from error
