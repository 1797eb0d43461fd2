"""Which of a repository's rule files and routines the user has agreed to run.

Each agreement is one file in the state folder, named for the repository and for the hash of the
content, so there is no list to lock or to damage, and all worktrees of a repository share them.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from jouet import files
from jouet.caller import Caller
from jouet.errors import Precondition
from jouet.rules.cache import repository_folder, trust_folder
from jouet.rules.reading import read_folder
from jouet.rules.rule import Rule

Kind = Literal["rule", "routine"]
MARKS = {"rule": "-", "routine": ".routine-"}


def holds(caller: Caller, rule: Rule) -> bool:
    return rule.source != "repository" or agreed(caller, rule.digest)


def agreed(caller: Caller, digest: str, kind: Kind = "rule") -> bool:
    return caller.worktree is not None and os.path.exists(_agreement(caller, digest, kind))


def agree(caller: Caller, digest: str, kind: Kind = "rule") -> None:
    files.replace(_agreement(caller, digest, kind), _repository(caller) + b"\n")


def trust(caller: Caller, shown: Sequence[Rule] | None = None) -> list[Rule]:
    """Trust the rules that the user was shown, or else all. Returns those that were not before."""
    _repository(caller)  # Outside one, that is an error and not merely nothing to do.
    if shown is None:
        folder = repository_folder(caller)
        shown = read_folder(folder, "repository")[0] if folder else []
    new = [rule for rule in shown if not holds(caller, rule)]
    for digest in {rule.digest for rule in new}:
        agree(caller, digest)
    return new


def untrust(caller: Caller, kind: Kind = "rule") -> bool:
    """Withdraw trust from every version of a kind in this repository. False if there was none."""
    _repository(caller)  # Outside one, that is an error and not merely nothing to do.
    withdrawn = agreements(caller, kind)
    for path in withdrawn:
        path.unlink(missing_ok=True)
    return bool(withdrawn)


def agreements(caller: Caller, kind: Kind = "rule") -> list[Path]:
    if caller.worktree is None or not os.path.isdir(trust_folder(caller)):
        return []
    return list(trust_folder(caller).glob(_agreement(caller, "*", kind).name))


def _agreement(caller: Caller, digest: str, kind: Kind) -> Path:
    from hashlib import sha256

    repository = sha256(_repository(caller)).hexdigest()[:32]
    return trust_folder(caller) / f"{repository}{MARKS[kind]}{digest}"


def _repository(caller: Caller) -> bytes:
    if caller.worktree is None:
        raise Precondition(f"{caller.cwd} is not in a git repository")
    return os.fsencode(caller.worktree.common_dir.resolve())
