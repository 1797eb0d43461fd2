"""Implement `jouet notes model`."""

from __future__ import annotations

from jouet.cli import here, output
from jouet.notes.semantic import model_files
from jouet.notes.semantic.model import NAME, downloads

app = output.group()


@app.callback()
def model() -> None:
    """Manage the local model that ranks notes by meaning."""


@app.command()
def download() -> None:
    """Fetch the model (24 MB) and check it. With notes.rerank, the cross-encoder too (92 MB)."""
    caller = here.caller()
    fetched, folder = model_files.download(caller), downloads(caller)
    text = f"Downloaded {NAME} to" if fetched else f"{NAME} is already in"
    output.show({"folder": folder, "fetched": fetched}, f"{text} {folder}.")


@app.command()
def status() -> None:
    """Say whether the model answers, or why not."""
    found = model_files.status(here.caller())
    if found.ready:
        name = NAME if found.verified else f"a model that is not the pinned {NAME}"
        text = f"Notes are ranked by words and by meaning, with {name} in {found.folder}."
        if found.reranks:
            text += " The cross-encoder reranks them."
        elif found.reranker_problem:
            text += f" They are not reranked: {found.reranker_problem}."
    else:
        why = "; ".join(filter(None, [found.problem, found.hint]))
        text = f"Notes are ranked by words only: {why}."
    output.show(found, text)


@app.command()
def remove() -> None:
    """End the model's process, and delete the download and its vectors."""
    removed = model_files.remove(here.caller())
    lines = [f"Removed {folder}." for folder in removed] or ["Nothing to remove."]
    output.show({"removed": removed}, *lines)
