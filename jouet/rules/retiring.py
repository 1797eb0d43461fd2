"""Move one of the user's rules to `rules/retired/`, where nothing loads it."""

from __future__ import annotations

import os
import re
from itertools import count
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.settings import RULES_ALLOWED
from jouet.rules import catalog, schema
from jouet.rules.catalog import Summary
from jouet.rules.change_log import RETIRE
from jouet.rules.judge import MODE_SETTINGS, names_of
from jouet.rules.reading import read_file
from jouet.store.config_repo import ConfigRepo, login

# A rule's text starts with the comments right above its header.
START = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?(?:[ \t]*#.*\n)*([ \t]*\[\[[ \t]*rule[ \t]*\])?")
SCRIPT = re.compile(rb"""\bscript[ \t]*=[ \t]*["']([^\n\0/"'()=]+\.luau?)["']""")


def retire(caller: Caller, rule: Summary, *, why: str) -> str:
    """Returns where it went. The rules above it in its file keep their lines."""
    path = Path(rule.path)
    name = rule.name if rule.name and schema.NAME.fullmatch(rule.name) else path.stem
    with ConfigRepo(caller).writing() as writer:
        yours = (s for s, _ in catalog.everything(caller) if s.source == "user")
        if (rule.name, rule.path, rule.line) not in {(s.name, s.path, s.line) for s in yours}:
            raise Precondition(f"{path} has changed", hint="run the command again")
        if not path.is_file():
            raise Precondition(f"{path} is not a file", hint="move it by hand")
        taken, rest = _cut(path, rule.line)
        moved = {f"{name}.toml": taken}
        left = {path.name: rest}
        for script in map(os.fsdecode, SCRIPT.findall(taken)):
            if (path.parent / script).is_file():
                moved[script] = (path.parent / script).read_bytes()
                if not _needed(script, path, rest):
                    left[script] = None
        folder = next(
            folder
            for folder in (f"retired/{n}" if n > 1 else "retired" for n in count(1))
            if not any(os.path.lexists(path.parent / folder / file) for file in moved)
        )
        # The copies go first, so that a kill loses nothing.
        contents = {f"rules/{folder}/{file}": content for file, content in moved.items()}
        changes = contents | {f"rules/{file}": content for file, content in left.items()}
        writer.change(changes, who=login(caller), what=RETIRE + name, why=why)
    _drop_settings(caller.at(caller.cwd), name)
    return str(path.parent / folder / f"{name}.toml")


def _drop_settings(caller: Caller, name: str) -> None:
    """A later rule of that name must not inherit them. They stay while they mean another rule."""
    from jouet.edits import own_settings

    if any(name in names_of(summary.name or "") for summary, _ in catalog.everything(caller)):
        return
    for setting in (*MODE_SETTINGS.values(), RULES_ALLOWED):
        own_settings.remove_from_list(caller, setting, name)


def _cut(path: Path, line: int) -> tuple[bytes, bytes | None]:
    """The rule at a line, and what is left of its file. It is cut as text, which may not parse."""
    content = path.read_bytes()
    rules, problems = read_file(path, "user")
    lines = [each.line for each in rules] + [each.line for each in problems]
    if len(lines) == 1:
        return content, None
    starts = [found.start() for found in START.finditer(content) if found[1]]
    above = [start for start in starts if content.count(b"\n", 0, start) < line]
    if not above or len(starts) != len(set(lines)):
        hint = "move it by hand"
        raise Precondition(f"{path}:{line} can't be told from the file's other rules", hint=hint)
    start, end = above[-1], [*starts, len(content)][len(above)]
    return content[start:end], content[:start] + content[end:]


def _needed(script: str, path: Path, rest: bytes | None) -> bool:
    others = (f.read_bytes() for f in path.parent.glob("*.toml") if f != path and f.is_file())
    return any(os.fsencode(script) in text for text in (rest or b"", *others))
