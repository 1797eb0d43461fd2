"""Read rule files, so that a mistake costs only the rule that it is in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from jouet.base.errors import Precondition
from jouet.base.files import parse_toml, read_text
from jouet.rules import schema
from jouet.rules.rule import Rule, Source

HEADER = re.compile(r"(?m)^[ \t]*\[\[[ \t]*rule[ \t]*\]")
NAME_LINE = re.compile(rf"""(?m)^[ \t]*name[ \t]*=[ \t]*["']({schema.NAME.pattern})["']""")
POSITION = re.compile(r" \(at line (\d+), column \d+\)$")
SCRIPT_FILE = re.compile(r"[^\n()=]+\.luau?")


class Problem(NamedTuple):
    path: str
    line: int
    message: str
    name: str | None = None

    def __str__(self) -> str:
        rule = f"rule {self.name}: " if self.name else ""
        return f"{self.path}:{self.line}: {rule}{self.message}"


Reading = tuple[list[Rule], list[Problem]]


class Section(NamedTuple):
    """The part of a file from one `[[rule]]` to the next."""

    line: int
    text: str

    def line_of(self, key: str) -> int:
        found = re.search(rf"(?m)(?:^|[ \t{{,.\[]){re.escape(key)}[ \t]*[=\].]", self.text)
        return self.line + self.text.count("\n", 0, found.end() if found else 0)

    def problem(self, path: Path, line: int, message: str) -> Problem:
        named = NAME_LINE.search(self.text)
        return Problem(str(path), line, message, named[1] if named else None)


def rule_files(folder: Path) -> list[Path]:
    try:
        return _listing(folder)
    except OSError:
        return []


def _listing(folder: Path) -> list[Path]:
    # Editors keep their lock files and backups under hidden names.
    names = sorted(os.listdir(folder))
    return [folder / name for name in names if name.endswith(".toml") and name[0] != "."]


def read_folder(folder: Path, source: Source) -> Reading:
    try:
        paths = _listing(folder)
    except OSError as error:
        is_absent = isinstance(error, FileNotFoundError | NotADirectoryError)
        # A link into dotfiles that have moved is a mistake, and not a deletion.
        if is_absent and not any(map(_is_broken_link, (folder, folder.parent))):
            return [], []
        return [], [Problem(str(folder), 1, f"can't be read: {error.strerror}")]
    readings = [read_file(path, source) for path in paths]
    return (
        [rule for rules, _ in readings for rule in rules],
        [problem for _, problems in readings for problem in problems],
    )


def _is_broken_link(path: Path) -> bool:
    return os.path.islink(path) and not os.path.exists(path)


def read_file(path: Path, source: Source) -> Reading:
    """No script runs here, and only a built-in rule comes back able to deny."""
    try:
        text = _read(path, within=path.parent if source == "repository" else None)
    except Precondition as error:
        return [], [Problem(str(path), 1, error.message)]
    rules, scripts, problems = [], [], []
    for section, table in _tables(path, text):
        if isinstance(table, Problem):
            problems.append(table)
            continue
        try:
            rule = _with_script(schema.well_formed(table), path, source)
            # A stricter check must not change the digest, or the file's other rules lose trust.
            scripts.append(rule.script)
            schema.able_to_fire(rule)
        except schema.Invalid as error:
            problems.append(section.problem(path, section.line_of(error.key), str(error)))
            continue
        rule = rule._replace(source=source, path=str(path), line=section.line)
        rules.append(rule._replace(enforced=rule.mode) if source == "built-in" else rule)
    if source == "repository":
        from hashlib import sha256

        digest = sha256(ascii([text, *scripts]).encode()).hexdigest()
        rules = [rule._replace(digest=digest) for rule in rules]
    return rules, problems


def _tables(path: Path, text: str) -> Iterator[tuple[Section, schema.Table | Problem]]:
    preamble, *sections = _sections(text)
    whole = Section(1, text)
    tables = _parse(path, whole)
    if isinstance(tables, Problem):
        # TOML has no recovery of its own, so each section gets its chance alone.
        parts = [(section, _parse(path, section)) for section in (preamble, *sections)]
        if not any(isinstance(part, Problem) for _, part in parts):
            yield whole, tables
        for section, part in parts:
            yield from ((section, t) for t in ([part] if isinstance(part, Problem) else part))
    elif len(tables) == len(sections):
        yield from zip(sections, tables, strict=True)
    else:
        # The rules are inline tables, or a string holds what looks like a header.
        named = {found[1]: s for s in sections if (found := NAME_LINE.search(s.text))}
        yield from ((named.get(str(t.get("name")), Section(1, "")), t) for t in tables)


def _sections(text: str) -> Iterator[Section]:
    line = 1
    for start, end in pairwise((0, *(found.start() for found in HEADER.finditer(text)), len(text))):
        yield Section(line, text[start:end])
        line += text.count("\n", start, end)


def _parse(path: Path, section: Section) -> list[schema.Table] | Problem:
    try:
        document = parse_toml(section.text)
        schema.only(document, ("rule",))
    except schema.Invalid as error:
        message = f"`{error.key}` is outside any rule; write [[rule]], then [rule.match]"
        return section.problem(path, section.line_of(error.key), message)
    except (ValueError, RecursionError) as error:
        at = POSITION.search(str(error))
        line = section.line + (int(at[1]) - 1 if at else 0)
        return section.problem(path, line, f"not valid TOML: {POSITION.sub('', str(error))}")
    tables = document.get("rule", [])
    if isinstance(tables, list) and all(isinstance(table, dict) for table in tables):
        return tables
    return section.problem(path, section.line_of("rule"), "a rule starts with [[rule]]")


def _with_script(rule: Rule, path: Path, source: Source) -> Rule:
    script = rule.script
    if script is None or not SCRIPT_FILE.fullmatch(script):
        return rule
    if "/" in script or "\0" in script:
        raise schema.Invalid("script", f"the script {script} must be beside its rule file")
    # A dotfile manager links a user's rule and its script from one folder elsewhere.
    linked = source == "user" and os.path.islink(path.parent / script)
    folder = path.resolve().parent if linked else path.parent
    try:
        return rule._replace(script=_read(path.parent / script, folder), script_file=script)
    except Precondition as error:
        raise schema.Invalid("script", error.message) from error


def _read(path: Path, within: Path | None) -> str:
    try:
        if not path.is_file():
            raise Precondition(f"there is no file {path}")
        if within and path.resolve().parent != within.resolve():
            raise Precondition(f"{path} is a link that leaves the rules folder")
        return read_text(path)
    except OSError as error:
        raise Precondition(f"{path} can't be read: {error.strerror}") from error
