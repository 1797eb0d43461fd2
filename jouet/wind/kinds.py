"""List the kinds of wind note, in the order that a session hears of them."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from shutil import which
from typing import NamedTuple

from jouet.base.caller import Caller
from jouet.base.text import code, printable, shorten
from jouet.wind.note import Note
from jouet.wind.session_start_lines import AUTHOR

LONGEST_SENTENCE = 400
LONGEST_NAME = 64
TASK_FILES = {"local": "mise.local.toml", "shared": "mise.toml"}
PROPOSAL_STEPS = {
    "task": "add the task to the mise file that they choose",
    "routine": "write it with `jouet routine new NAME`",
    "rule": "write it with `jouet rule new NAME --file FILE`, check it with `jouet rule test NAME`",
    "agents_md": "add it to AGENTS.md",
    "project_change": "make the change and verify it",
    "memory": "save it as a memory",
    "memory_update": "rewrite the memory",
    "memory_delete": "delete the memory",
}


class Kind(NamedTuple):
    letter: str
    line: Callable[[str, Note], str]
    adopter: Callable[[str, Note], str]
    """The command that adopts such a note."""
    private: bool = False
    """It names or quotes a person's memories or transcripts, so it stays on this machine."""


def _sentence(text: str) -> str:
    return shorten(printable(text), LONGEST_SENTENCE).removesuffix(".")


def _name(text: str) -> str:
    return shorten(printable(text), LONGEST_NAME)


def _rule_adopter(id: str, note: Note) -> str:
    name = shlex.quote(_name(note.draft.name)) if note.draft else "NAME"
    return f"jouet rule new {name} --from-note {id}"


def _rule_line(id: str, note: Note) -> str:
    return (
        f"jouet wind noticed: {_sentence(note.noticed)}. `{_rule_adopter(id, note)}{AUTHOR}` adopts"
        f" a warning for it, and `jouet wind dismiss {id}` drops it."
    )


def _task_adopter(id: str, note: Note) -> str:
    return f"jouet task apply {id} --file local|shared" if note.task else "jouet task propose"


def _task_line(id: str, note: Note) -> str:
    task = note.task
    assert task
    return (
        f"jouet wind noticed: {_sentence(note.noticed)}. At a natural pause, ask the user whether"
        f" to add it as mise task {code(_name(task.name))}, and to which file; jouet suggests"
        f" {task.file} ({TASK_FILES[task.file]}). Then run `{_task_adopter(id, note)}`;"
        f" `jouet wind dismiss {id}` drops it."
    )


def can_be_adopted(caller: Caller, note: Note) -> bool:
    """Only such a note is suggested. A task needs a command to run, and mise to add it."""
    return note.kind != "task" or bool(note.task and has_mise(caller))


def has_mise(caller: Caller) -> bool:
    return which("mise", path=caller.env.get("PATH", "")) is not None


def step_by_hand(note: Note) -> str | None:
    """Say what the person has to do for a note that `jouet wind adopt` only marks as done."""
    if note.kind == "memory":
        return "correct or delete the memory"
    if not note.proposal:
        return None
    if note.kind == "instruction":
        file = "this project's AGENTS.md" if note.repository else "your personal instruction file"
        return f"add the line {code(note.proposal.draft)} to {file}"
    return PROPOSAL_STEPS.get(note.proposal.kind, "apply it").replace("they choose", "you choose")


def _plain_adopter(id: str, note: Note) -> str:
    return f"jouet wind adopt {id}"


def _memory_line(id: str, note: Note) -> str:
    return (
        f"jouet wind: {_sentence(note.noticed)}. At a natural pause, check whether the memory still"
        f" holds, and ask the user before changing or deleting it. `jouet wind show {id}` gives its"
        f" path, `jouet wind adopt {id}` marks it done, and `jouet wind dismiss {id}` drops it."
    )


def _review_adopter(id: str, note: Note) -> str:
    return f"jouet wind review {shlex.quote(_sentence(note.review or ''))}"


def _review_line(id: str, note: Note) -> str:
    return (
        f"jouet wind: {_sentence(note.noticed)}. At a natural pause, give a subagent the output of"
        f" {code(_review_adopter(id, note))}; it records what it finds with `jouet wind propose`."
        f" `jouet wind dismiss {id}` skips it."
    )


def _proposal_line(id: str, note: Note) -> str:
    kind = note.proposal.kind if note.proposal else ""
    what, step = (kind, PROPOSAL_STEPS[kind]) if kind in PROPOSAL_STEPS else ("other", "apply it")
    return (
        f"jouet wind: a review made a proposal ({what}) titled {code(_sentence(note.noticed))}."
        f" At a natural pause, read `jouet wind show {id}` and ask the user. If they agree, {step},"
        f" then run `jouet wind adopt {id}`; `jouet wind dismiss {id}` drops it."
    )


def _instruction_line(id: str, note: Note) -> str:
    whose = "this project's" if note.repository else "their personal"
    return (
        f"jouet wind noticed: {code(_sentence(note.noticed))}. At a natural pause, read"
        f" `jouet wind show {id}` and ask the user whether to add it to {whose} instruction file."
        f" Then run `jouet wind adopt {id}`; `jouet wind dismiss {id}` drops it."
    )


KINDS = {
    "rule": Kind("n", _rule_line, _rule_adopter),
    "task": Kind("t", _task_line, _task_adopter),
    "instruction": Kind("i", _instruction_line, _plain_adopter, private=True),
    "memory": Kind("m", _memory_line, _plain_adopter, private=True),
    "review": Kind("r", _review_line, _review_adopter, private=True),
    "proposal": Kind("p", _proposal_line, _plain_adopter, private=True),
}
