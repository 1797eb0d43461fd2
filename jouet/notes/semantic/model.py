"""Name the embedding model and its files, and tell whether it can run."""

from __future__ import annotations

from pathlib import Path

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
