"""Download the embedding model, report its state and remove it."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from jouet.base import socket_servers
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Remote
from jouet.base.records import Record
from jouet.base.settings import NOTES_MODEL_FOLDER, NOTES_RERANK, NOTES_SEMANTIC
from jouet.notes.semantic import client, model
from jouet.recall import cache_folder


class Status(Record, frozen=True):
    folder: str
    ready: bool = False
    problem: str | None = None
    hint: str | None = None
    verified: bool = False
    """Whether the files are the pinned ones."""
    pid: int | None = None
    reranks: bool = False
    reranker_problem: str | None = None
    """Why the cross-encoder is not used, although it is turned on."""


def download(caller: Caller) -> list[str]:
    """The files that had to be fetched. Each takes its place only once it is verified."""
    model.require_extra()
    if caller.settings[NOTES_MODEL_FOLDER]:
        raise Precondition(
            f"{NOTES_MODEL_FOLDER.key} names {model.folder(caller)}, so a download would go unused",
            hint="unset it first",
        )
    models = [model.EMBEDDER, *[model.RERANKER] * caller.settings[NOTES_RERANK]]
    return [name for pinned in models for name in _download(caller, pinned)]


def _download(caller: Caller, pinned: model.Pinned) -> list[str]:
    folder = model.downloads(caller) / pinned.subfolder
    wanted = _unverified(folder, pinned)
    folder.mkdir(parents=True, exist_ok=True)
    for name in wanted:
        with TemporaryDirectory(dir=folder, prefix=".download-") as stage:
            fetched = _fetch(caller, pinned, name, stage)
            if model.digest(fetched) != pinned.sha256[name]:
                raise Remote(f"the {name} that was sent has the wrong SHA-256, and was not kept")
            (folder / name).parent.mkdir(exist_ok=True)
            fetched.replace(folder / name)
    return [os.path.join(pinned.subfolder, name) for name in wanted]


def status(caller: Caller) -> Status:
    """It is ready if it really answers, so this starts its process."""
    folder = model.folder(caller)
    verified = not _unverified(folder, model.EMBEDDER)
    try:
        model.require_extra()
        if not caller.settings[NOTES_SEMANTIC]:
            raise Precondition(f"{NOTES_SEMANTIC.key} is off")
        client.ask(caller, client.PATIENT_SECONDS, "embed", [])
    except Precondition as error:
        return Status(str(folder), problem=error.message, hint=error.hint, verified=verified)
    pid = socket_servers.pid(client.address(caller))
    found = Status(str(folder), ready=True, verified=verified, pid=pid)
    if not caller.settings[NOTES_RERANK]:
        return found
    try:
        client.ask(caller, client.PATIENT_SECONDS, "rerank", "", [])
    except Precondition as error:
        return replace(found, reranker_problem=error.message)
    return replace(found, reranks=True)


def remove(caller: Caller) -> list[Path]:
    """End the process, and delete the download and the vectors, but no folder of the user's."""
    with suppress(FileNotFoundError):
        socket_servers.stop(client.address(caller))
    cache = caller.places.cache
    ours = model.downloads(caller), cache / "vectors", cache_folder(caller) / "vectors"
    present = [folder for folder in ours if folder.exists()]
    for folder in present:
        shutil.rmtree(folder)
    return present


def _unverified(folder: Path, pinned: model.Pinned) -> list[str]:
    return [
        name
        for name, digest in pinned.sha256.items()
        if not ((folder / name).is_file() and model.digest(folder / name) == digest)
    ]


def _fetch(caller: Caller, pinned: model.Pinned, name: str, stage: str) -> Path:
    # The library reads these as it loads. Xet would keep a cache of its own in the user's home.
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1")
    from huggingface_hub import hf_hub_download

    try:
        path = hf_hub_download(
            pinned.repository,
            name,
            revision=pinned.revision,
            local_dir=stage,
            cache_dir=stage,
            endpoint=caller.env.get("HF_ENDPOINT"),
            token=False,
        )
    except Exception as error:  # Its own errors and its HTTP library's share no base.
        cause = " ".join(str(error.__cause__ or error).split())
        raise Remote(f"could not download {name} of {pinned.repository}: {cause}") from error
    return Path(path)
