"""Check that a version of a config file loads, and merge two versions of it."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pygit2
from pygit2.enums import FileMode

from jouet.base.documents import saved_like
from jouet.base.files import parse_toml
from jouet.base.settings import Settings
from jouet.rules import schema
from jouet.rules.reading import SCRIPT_FILE
from jouet.store.config_repo import tracked, writer
from jouet.sync import toml_merge

SETTINGS = "config.toml"


def flaw(path: str, content: bytes) -> str | None:
    """Why this version of a file would not load, if it wouldn't."""
    try:
        if path == SETTINGS:
            return _settings_flaw(content)
        if _is_rule_file(path):
            return _rules_flaw(_text(content))
        if path.endswith(".toml"):
            parse_toml(_text(content))
        elif path.endswith((".lua", ".luau")):
            return _script_flaw(_text(content), path)
    except (ValueError, RecursionError, schema.Invalid) as error:
        return str(error)
    return None


def would_break(path: str, ours: bytes | None, theirs: bytes | None) -> str | None:
    """A slip on one machine must not stop a rule elsewhere. Bad settings stop every command."""
    works_here = path == SETTINGS or (ours is not None and not flaw(path, ours))
    return flaw(path, theirs) if theirs is not None and works_here else None


def scripts(path: str, content: bytes | None) -> list[str]:
    """The script files that a rule file names."""
    if content is None or not _is_rule_file(path) or flaw(path, content):
        return []
    tables = parse_toml(_text(content)).get("rule", [])
    return [f"rules/{table['script']}" for table in tables if "script" in table]


def merge(
    git: pygit2.Repository, path: str, base: str | None, ours: str, theirs: str
) -> str | None:
    """The blob that holds both sides' edits and loads, if there is one."""
    with suppress(UnicodeDecodeError, toml_merge.Clash, tracked.Unfit):
        old, mine, other = (writer.content(git, blob) or b"" for blob in (base, ours, theirs))
        if b"\0" in old + mine + other:
            return None
        text = _merge_text(git, path, _text(old), _text(mine), _text(other))
        if text is not None:
            content = saved_like(mine.decode(), text).encode()
            tracked.admit(path, content)
            return None if flaw(path, content) else str(git.create_blob(content))
    return None


def by_lines(git: pygit2.Repository, base: bytes, ours: bytes, theirs: bytes) -> tuple[bool, str]:
    """Whether the versions merge line by line, and the result, with markers where they don't."""
    sides = {"base": base, "ours": ours, "theirs": theirs}
    old, mine, other = (
        pygit2.IndexEntry(name, git.create_blob(content), FileMode.BLOB)
        for name, content in sides.items()
    )
    merged = git.merge_file_from_index(old, mine, other)
    return (bool(merged.automergeable), merged.contents or "") if merged else (False, "")


def _merge_text(git: pygit2.Repository, path: str, base: str, ours: str, theirs: str) -> str | None:
    def lines(*versions: str) -> str | None:
        clean, text = by_lines(git, *(version.encode() for version in versions))
        return text if clean else None

    if path.endswith(".toml"):
        with suppress(toml_merge.Shapeless):
            return toml_merge.merge(base, ours, theirs, lines)
    return lines(base, ours, theirs)


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig").replace("\r\n", "\n")


def _is_rule_file(path: str) -> bool:
    return path.rpartition("/")[0] == "rules" and path.endswith(".toml")


def _settings_flaw(content: bytes) -> str | None:
    with TemporaryDirectory() as folder:
        Path(folder, SETTINGS).write_bytes(content)
        return "; ".join(Settings(Path(folder), None, {}).errors).replace(f"{folder}/", "") or None


def _rules_flaw(text: str) -> str | None:
    document = parse_toml(text)
    schema.only(document, ("rule",))
    tables, names = document.get("rule", []), set()
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        return "a rule starts with [[rule]]"
    for rule in map(schema.rule, tables):
        if rule.name in names:
            return f"two rules are named {rule.name}"
        names.add(rule.name)
        inline = "" if SCRIPT_FILE.fullmatch(rule.script or "") else rule.script
        if inline and (why := _script_flaw(inline, rule.name)):
            return why
    return None


def _script_flaw(source: str, name: str) -> str | None:
    from jouet.rules import script

    return script.check(source, name)
