"""List the kinds of wind note, in the order that a session hears of them."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from typing import NamedTuple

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
    name = f" {code(_name(note.draft.name))}" if note.draft else ""
    return (
        f"jouet wind noticed: {_sentence(note.noticed)}. A rule{name} is drafted, in warn mode:"
        f" read it with `jouet wind show {id}`, adopt it with `{_rule_adopter(id, note)}{AUTHOR}`,"
        f" or drop it with `jouet wind dismiss {id}`."
    )


def _task_adopter(id: str, note: Note) -> str:
    return f"jouet task apply {id} --file local|shared" if note.task else "jouet task propose"


def _task_line(id: str, note: Note) -> str:
    if task := note.task:
        step = (
            f"At a natural pause, ask the user whether to add it as mise task"
            f" {code(_name(task.name))}, and to which file; jouet suggests {task.file}"
            f" ({TASK_FILES[task.file]}): {_sentence(task.why)}. Then run"
            f" `{_task_adopter(id, note)}`"
        )
    else:
        step = (
            "A mise task could replace it. At a natural pause, draft one with"
            " `jouet task propose` and ask the user before adding it"
        )
    noticed = _sentence(note.noticed)
    return f"jouet wind noticed: {noticed}. {step}; `jouet wind dismiss {id}` drops it."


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


KINDS = {
    "rule": Kind("n", _rule_line, _rule_adopter),
    "task": Kind("t", _task_line, _task_adopter),
    "memory": Kind("m", _memory_line, _plain_adopter, private=True),
    "review": Kind("r", _review_line, _review_adopter, private=True),
    "proposal": Kind("p", _proposal_line, _plain_adopter, private=True),
}
