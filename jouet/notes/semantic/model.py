"""Name the embedding model and its files, and tell whether it can run."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.settings import NOTES_MODEL_FOLDER

NAME = "all-MiniLM-L6-v2"
REPOSITORY = f"Xenova/{NAME}"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER = "tokenizer.json"
WEIGHTS = "onnx/model_quantized.onnx"
SHA256 = {
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    WEIGHTS: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
RERANKER_WEIGHTS = "model.safetensors"


class Pinned(NamedTuple):
    """A model on the hub, at one revision."""

    repository: str
    revision: str
    sha256: dict[str, str]
    """For each file that is used."""
    subfolder: str = ""


EMBEDDER = Pinned(REPOSITORY, REVISION, SHA256)
RERANKER = Pinned(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    {
        TOKENIZER: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        RERANKER_WEIGHTS: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    },
    "reranker",
)
EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
INSTALL_HINT = "install jouet again as `jouet[semantic]`, such as `pip install 'jouet[semantic]'`"


def downloads(caller: Caller) -> Path:
    return caller.places.data / "models" / NAME


def folder(caller: Caller) -> Path:
    """The folder in use. A relative one is under the home folder, never in a repository."""
    chosen = caller.settings[NOTES_MODEL_FOLDER]
    return caller.places.home / chosen.removeprefix("~/") if chosen else downloads(caller)


def has_extra() -> bool:
    from importlib.util import find_spec

    return all(map(find_spec, EXTRA))


def require_extra() -> None:
    if not has_extra():
        raise Precondition("the semantic extra is not installed", hint=INSTALL_HINT)


def digest(path: Path) -> str:
    from hashlib import file_digest

    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
