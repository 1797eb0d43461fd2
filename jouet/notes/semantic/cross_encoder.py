"""Score how well a note answers a request, with a model that reads the two together.

The model is a small BERT. Its makers' weights are run as they are, with numpy.
"""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np

from jouet.base.errors import NotFound
from jouet.notes.semantic import model
from jouet.notes.semantic.vectors import REQUEST_TOKENS, Floats, token_ids

NOTE_TOKENS = 128
LAYERS = 6
HEADS = 12


class CrossEncoder:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        if not all((folder / name).is_file() for name in model.RERANKER.sha256):
            fetch = "`jouet notes model download` fetches it"
            raise NotFound(f"there is no cross-encoder in {folder}; {fetch}")
        self._tokenizer = Tokenizer.from_file(str(folder / model.TOKENIZER)).compile()
        self._weights = _read_safetensors(folder / model.RERANKER_WEIGHTS)

    def score(self, request: str, note: str) -> float:
        """From about -11 for a note on another subject to about 10 for the very answer."""
        asked = token_ids(self._tokenizer, request, REQUEST_TOKENS)
        answer = token_ids(self._tokenizer, note, NOTE_TOKENS)[1:]  # A pair has one start token.
        states = self._embed(asked, answer)
        for layer in range(LAYERS):
            # Only the first token is read at the end.
            wanted = states[:1] if layer == LAYERS - 1 else states
            states = self._layer(f"bert.encoder.layer.{layer}", wanted, states)
        pooled = np.tanh(self._linear("bert.pooler.dense", states))
        return float(self._linear("classifier", pooled)[0, 0])

    def _embed(self, first: list[int], second: list[int]) -> Floats:
        places = {
            "word": first + second,
            "position": list(range(len(first) + len(second))),
            "token_type": [0] * len(first) + [1] * len(second),
        }
        rows = [
            self._weights[f"bert.embeddings.{table}_embeddings.weight"][ids]
            for table, ids in places.items()
        ]
        return self._normalize("bert.embeddings", np.sum(rows, axis=0))

    def _layer(self, name: str, wanted: Floats, states: Floats) -> Floats:
        def heads(part: str, of: Floats) -> Floats:
            projected = self._linear(f"{name}.attention.self.{part}", of)
            return projected.reshape(len(of), HEADS, -1).transpose(1, 0, 2)

        query, key, value = heads("query", wanted), heads("key", states), heads("value", states)
        attention = query @ key.transpose(0, 2, 1) * query.shape[-1] ** -0.5
        attention = np.exp(attention - attention.max(axis=-1, keepdims=True))
        mixed = attention @ value / attention.sum(axis=-1, keepdims=True)
        mixed = mixed.transpose(1, 0, 2).reshape(wanted.shape)
        attended = self._add(f"{name}.attention.output", mixed, wanted)
        widened = _gelu(self._linear(f"{name}.intermediate.dense", attended))
        return self._add(f"{name}.output", widened, attended)

    def _add(self, name: str, change: Floats, states: Floats) -> Floats:
        return self._normalize(name, states + self._linear(f"{name}.dense", change))

    def _linear(self, name: str, states: Floats) -> Floats:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalize(self, name: str, states: Floats) -> Floats:
        centred = states - states.mean(axis=-1, keepdims=True)
        scaled: Floats = centred / np.sqrt(centred.var(axis=-1, keepdims=True) + 1e-12)
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return scaled * scale + shift


def _gelu(x: Floats) -> Floats:
    """This is the usual approximation, since numpy has no error function."""
    result: Floats = 0.5 * x * (1 + np.tanh(0.7978846 * (x + 0.044715 * x * x * x)))
    return result


def _read_safetensors(path: Path) -> dict[str, Floats]:
    """The file is the length of a JSON header, the header, and the bytes that it describes."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = file.read()
    return {
        name: np.frombuffer(data[slice(*tensor["data_offsets"])], "<f4").reshape(tensor["shape"])
        for name, tensor in header.items()
        if tensor.get("dtype") == "F32"
    }
