"""Find the files, tasks and commands that a memory depends on, and whether they are gone.

Whether each claim still holds is checked elsewhere.
"""

from __future__ import annotations

import os
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from jouet.github.batch_lookup import Reference
from jouet.rules.library import BUILT_IN
from jouet.store.checkout import Checkout
from jouet.wind.memories.github_references import Origin, waits
from jouet.wind.memories.listing import SPAN, sentences
from jouet.wind.tasks import mise

NAME = re.compile(r"[a-z][a-z-]*")
FLAG = re.compile(r"--[a-z][a-z-]*|-[A-Za-z]")
END = re.compile(r"--|[;&|<>()]+")


class Command(NamedTuple):
    flags: Mapping[str, bool]
    """Each flag, and whether it takes a value."""
    subcommands: Mapping[str, Callable[[], Command]]
    passes_on: bool = False
    """What follows its first argument belongs to something else."""


def lacking(jouet: Command, line: str) -> str | None:
    """`line` as far as the first command or flag that doesn't exist."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = iter(list(lexer)[1:])
    except ValueError:
        return None
    command, path = jouet, "jouet"
    for word in words:
        flag, has_value, _ = word.partition("=")
        if END.fullmatch(word):
            break
        if FLAG.fullmatch(flag):
            if flag not in command.flags:
                return f"{path} {flag}"
            if command.flags[flag] and not has_value:
                next(words, None)
        elif command.passes_on:
            break
        elif command.subcommands:
            if not NAME.fullmatch(word):  # A placeholder, which could be any command.
                break
            path += f" {word}"
            if word not in command.subcommands:
                return path
            command = command.subcommands[word]()
    return None


TASK_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")
COMMITS_TRIED = 5
PATHS_AT_ONCE = 200


def files(checkout: Checkout, names: Collection[str]) -> set[str]:
    """A file that is now ignored may be built when it is needed, so it doesn't count."""
    absent = sorted(name for name in names if not os.path.lexists(checkout.root / name))
    lost = {
        str(path)
        for start in range(0, len(absent), PATHS_AT_ONCE)
        for file in _deleted(checkout, absent[start : start + PATHS_AT_ONCE])
        for path in (file, *file.parents)
    }.intersection(absent)
    return {
        name
        for name in lost
        if not _git(checkout, "ls-files", "--", name, f"*/{name}")
        and not _git(checkout, "check-ignore", "--", name, f"{name}/")
    }


def tasks(checkout: Checkout, names: Collection[str]) -> set[str]:
    if not names:
        return set()
    known = {name for task in mise.known_tasks(checkout) for name in (task.name, *task.aliases)}
    return {name for name in set(names) - known if _task_is_lost(checkout, name)}


def _task_is_lost(checkout: Checkout, name: str) -> bool:
    scripts = [f"{folder}/{name.replace(':', '/')}" for folder in TASK_FOLDERS]
    if any(os.path.lexists(checkout.root / script) for script in scripts):
        return False
    return name in _former_tasks(checkout, name) or bool(files(checkout, scripts))


def _former_tasks(checkout: Checkout, name: str) -> Iterator[str]:
    """The tasks just before each of the last commits that changed a line with `name` in it."""
    for file in mise.FILES["shared"]:
        log = ("log", f"-{COMMITS_TRIED}", "--format=%H", "--no-textconv", f"-G{name}")
        for commit in _git(checkout, *log, "--", file).split():
            with suppress(tomllib.TOMLDecodeError):
                before = tomllib.loads(_git(checkout, "cat-file", "blob", f"{commit}^:{file}"))
                if isinstance(table := before.get("tasks"), dict):
                    yield from table


def _deleted(checkout: Checkout, paths: list[str]) -> Iterator[PurePosixPath]:
    log = ("log", "--diff-filter=D", "--no-renames", "--name-only", "-z")
    listed = _git(checkout, *log, "--format=", "--", *paths)
    return map(PurePosixPath, filter(None, listed.split("\0")))


def _git(checkout: Checkout, *args: str) -> str:
    done = checkout.repository.offline().attempt(*args)
    return done.stdout.decode("utf-8-sig", errors="replace")


Kind = Literal["wait", "release", "command", "rule", "file", "task"]

PAST = re.compile(
    r"(?i)\b(?:used to|no longer|formerly|previously|removed|deleted|renamed|replaced|moved|dropped"
    r"|gone|retired|old|was|were|there is no|there's no|has no|(?:does not|doesn't) exist)\b"
)
GETS_PAST = re.compile(
    r"(?i)\b(?:overrid(?:e|ing)|bypass(?:ing)?|(?:work|get) (?:around|past)|misfires"
    r"|false positives?|(?:fires|triggers|blocks) (?:wrongly|incorrectly|by mistake)"
    r"|(?:wrongly|incorrectly) (?:fires|triggers|blocks|denies))\b"
)
FORBIDS = re.compile(r"(?i)\b(?:never|don't|do not|not to|must not) (?:\w+ ){0,2}(?:overr|bypass)")
TASK = re.compile(r"mise (?:run|r) (\w[\w:.-]*)(?: |$)")
# A relative path with a folder or an extension, none of whose steps is `..`.
FILE = re.compile(r"(?:\./)?((?=.*[./])(?:\.?\w[\w.-]*/)*\.?\w[\w.-]*)/?(?::\d+| .*)?")
LONGEST_SPAN = 300


class Claim(NamedTuple):
    kind: Kind
    subject: str
    reference: Reference | None = None


def claims_in(text: str, origin: Origin) -> list[Claim]:
    """`origin` gives the repository of the memory's project, if it has one."""
    said = list(sentences(text))
    claims = [Claim(kind, str(reference), reference) for kind, reference in waits(said, origin)]
    claims += [claim for sentence in said for claim in _in_code_spans(sentence)]
    return list(dict.fromkeys(claims))


def _in_code_spans(sentence: str) -> Iterator[Claim]:
    prose = SPAN.sub("code", sentence)
    if PAST.search(prose):
        return
    gets_past = GETS_PAST.search(prose) and not FORBIDS.search(prose)
    for span in SPAN.findall(sentence):
        if len(span) > LONGEST_SPAN:
            continue
        if span.startswith("jouet "):
            yield Claim("command", span)
        elif gets_past and span in _built_in_rules():
            yield Claim("rule", span)
        elif task := TASK.match(span):
            yield Claim("task", task[1])
        elif file := FILE.fullmatch(span):
            yield Claim("file", file[1])


@cache
def _built_in_rules() -> frozenset[str]:
    return frozenset(path.stem for path in BUILT_IN.glob("*.toml"))
