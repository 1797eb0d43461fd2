"""A handoff as a file: JSON, or markdown that ends with the same JSON in a comment."""

from __future__ import annotations

import json
import re
from pathlib import Path

import msgspec

from jouet import files
from jouet.errors import NotFound, Precondition
from jouet.handoff import markdown
from jouet.handoff.record import FORMAT, Handoff

MAX_BYTES = 32 << 20
OPENING = "<!-- jouet:handoff"


class Envelope(msgspec.Struct):
    """Enough to tell a handoff's version, and to see through what `--json` wraps round one."""

    format: int = 0
    handoff: msgspec.Raw = msgspec.Raw()


def write(path: Path, handoff: Handoff) -> None:
    # ASCII survives an editor's choice of encoding.
    plain = msgspec.to_builtins(handoff)
    if path.suffix.lower() == ".json":
        text = json.dumps(plain, indent=2)
    else:
        data = json.dumps(plain).replace("<", r"\u003c").replace(">", r"\u003e")
        facts = markdown.facts(handoff, all_in="the JSON comment that ends this file")
        text = f"{facts}\n\n{OPENING}\n{data}\n-->"
    files.replace(path, f"{text}\n".encode())


def check_replaceable(path: Path) -> None:
    """A new handoff may take the place of an old one, but never of somebody's work."""
    if path.is_file() and path.stat().st_size:
        try:
            read(path)
        except Precondition:
            hint = "choose another name, or remove it first"
            raise Precondition(f"{path} exists and is not a handoff", hint=hint) from None


def read(path: Path) -> Handoff:
    if not path.exists():
        raise NotFound(f"there is no file {path}", hint="`--from` takes an id, branch or worktree")
    if path.is_dir():
        raise Precondition(f"{path} is a folder", hint="`--from PATH` reads a worktree's handoff")
    text = files.read_text(path, MAX_BYTES, errors="replace")
    # No text in a handoff can start a line, so a comment that does is ours.
    *before, last = re.split(rf"(?m)^{OPENING}", text)
    if not before and not text.lstrip().startswith("{"):
        why = "it is not UTF-8" if "\0" in text else f"it has no `{OPENING}` comment"
        raise Precondition(
            f"{path} is not a handoff: {why}", hint="`jouet handoff -o FILE` writes one"
        )
    try:
        return _decode(last.partition("-->")[0] if before else text, path)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Precondition(
            f"{path} is not a handoff: {error}", hint="`jouet handoff --list` shows the stored ones"
        ) from error


def _decode(data: str | msgspec.Raw, path: Path) -> Handoff:
    envelope = msgspec.json.decode(data, type=Envelope)
    if envelope.handoff:
        return _decode(envelope.handoff, path)
    if envelope.format > FORMAT:
        raise Precondition(f"{path} has handoff format {envelope.format}", hint="upgrade jouet")
    return msgspec.json.decode(data, type=Handoff)
