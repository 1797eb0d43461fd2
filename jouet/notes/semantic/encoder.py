"""The model itself: a text goes in, and a vector of length one comes out."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jouet.notes.semantic import model

Floats = NDArray[np.float32]

# Time grows with length, and someone is waiting for a request.
REQUEST_TOKENS = 64
NOTE_TOKENS = 256


class Encoder:
    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The runtime reads this as it loads.
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            folder / model.WEIGHTS, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / model.TOKENIZER)).compile()
        self.name = "".join(model.digest(folder / name)[:8] for name in model.SHA256)
        self.width = len(self.encode("", REQUEST_TOKENS))

    def encode(self, text: str, most: int) -> Floats:
        """Texts go one at a time: a quantised model scales a batch as a whole, so a text's vector
        would depend on its neighbours."""
        text = text.encode(errors="replace").decode()
        ids = list(self._tokenizer.encode(text, padding=None, truncation=None).ids)
        if len(ids) > most:  # What is asked comes before a pasted log, or after it.
            ids = ids[: most // 2] + ids[-most // 2 :]
        row = np.array([ids], dtype=np.int64)
        inputs = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
        }
        vector: Floats = self._session.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)
