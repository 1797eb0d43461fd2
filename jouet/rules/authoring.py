"""Write and promote the user's rules. Each change is a commit in the config repository."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.documents import BOM, saved_like
from jouet.base.errors import Precondition, Usage
from jouet.base.redact import redact
from jouet.rules import catalog, examples, library, schema
from jouet.rules.cache import user_folder
from jouet.rules.reading import SCRIPT_FILE
from jouet.rules.rule import Rule
from jouet.rules.verdict import Mode
from jouet.store.config_repo import ConfigRepo, login

TEMPLATE = Path(__file__).with_name("template.toml")
FIRED_ON = {"match", "script", "examples"}


@dataclass(frozen=True, slots=True)
class Written:
    name: str
    mode: Mode
    path: str
    commit: str | None
    warnings: tuple[str, ...] = ()


def draft(fields: Mapping[str, Any]) -> str:
    """A rule file with these keys. Without anything to fire on, it is the commented template."""
    fields = {key: value for key, value in fields.items() if value}
    if fields.keys() & FIRED_ON:
        document = tomlkit.parse('[[rule]]\nname = "name"\nmode = "warn"\n')
    else:
        document = tomlkit.parse(files.read_text(TEMPLATE))
    _tables(document)[0].update(fields)
    return document.as_string()


def create(
    caller: Caller, name: str, text: str, *, beside: Path, author: str = "", why: str = ""
) -> Written:
    """Add the one rule in `text`, in warn mode. A script file that it names is in `beside`."""
    if not schema.NAME.fullmatch(name):
        raise Usage(f"{name!r} can't name a rule; use up to 64 letters, digits, dots and dashes")
    try:
        document = tomlkit.parse(text)
        if len(tables := _tables(document)) != 1:
            raise Usage(f"give one [[rule]], not {len(tables)}")
        table = tables[0]
        if table.setdefault("name", name) != name:
            raise Usage(f"that rule is named {table['name']}, not {name}")
        asked_to_deny = table.get("mode", "warn") != "warn"
        table["mode"] = "warn"
        if why := why or table.get("why"):
            table["why"] = redact(why) if isinstance(why, str) else why
        table["author"] = author or table.get("author") or login(caller)
        table.setdefault("created", date.fromtimestamp(caller.clock()))
        script = _take_script(table, name, beside)
        content = document.as_string().encode()
        rule = _read_back(content, script)
    except (TOMLKitError, ValueError, RecursionError, schema.Invalid) as error:
        raise Usage(f"rule {name}: {error}") from error

    # The script goes first, so that no hook meets the rule without it.
    contents = {f"rules/{name}.lua": script.encode()} if script is not None else {}
    contents[f"rules/{name}.toml"] = content
    with ConfigRepo(caller).writing() as writer:
        _refuse_taken(caller, name, contents)
        recorded = writer.change(contents, who=rule.author, what=f"Create {name}", why=rule.why)
    library.load(caller)  # This keeps the rule as its last good version.
    warnings = list(recorded.left_out)
    if asked_to_deny:
        warnings.append(f"a new rule only warns; `jouet rule promote {name}` makes it deny")
    if rule.examples and (reason := examples.shortfall(examples.check(rule, caller))):
        warnings.append(f"{name} can't be promoted yet: {reason}")
    path = str(user_folder(caller) / f"{name}.toml")
    chosen = catalog.override(caller, name)
    return Written(name, (chosen and chosen.mode) or "warn", path, recorded.commit, tuple(warnings))


def promote(caller: Caller, name: str, *, author: str = "", why: str = "") -> Written:
    """Make a rule deny. Promoting one that does changes nothing."""
    with ConfigRepo(caller).writing() as writer:
        summary, rule = catalog.find(caller, name)
        if rule.source != "user":
            raise Precondition(f"{name} is a {rule.source} rule, and only yours can be promoted")
        if summary.last_good:
            raise Precondition(f"{name}: {summary.note}", hint=f"mend {rule.path} first")
        if reason := examples.shortfall(examples.check(rule, caller)):
            raise Precondition(f"{name} can't deny: {reason}", hint=f"edit {rule.path}")
        if rule.mode == "deny":
            return Written(name, "deny", rule.path, None, writer.recorded.left_out)
        path = Path(rule.path)
        recorded = writer.change(
            {f"rules/{path.name}": _denying(path, name)},
            who=author or login(caller),
            what=f"Promote {name}",
            why=why or f"Its {len(rule.examples)} examples pass.",
        )
    library.load(caller)  # This keeps the deny as the rule's last good version.
    idle = [f"{name} is disabled: {summary.note}"] if summary.status == "disabled" else []
    return Written(name, "deny", rule.path, recorded.commit, (*recorded.left_out, *idle))


def _denying(path: Path, name: str) -> bytes:
    """The file with one mode changed, and its comments, line ends and BOM as they were."""
    text = path.read_bytes().decode()
    try:
        document = tomlkit.parse(text.removeprefix(BOM))
    except TOMLKitError as error:
        raise Precondition(f"{path} is not valid TOML: {error}", hint="mend it first") from error
    next(table for table in _tables(document) if table.get("name") == name)["mode"] = "deny"
    return saved_like(text, document.as_string()).encode()


def _tables(document: tomlkit.TOMLDocument) -> list[Any]:
    tables = document.get("rule")
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise Usage("a rule starts with [[rule]]")
    return tables


def _take_script(table: Any, name: str, beside: Path) -> str | None:
    """The text of the rule's script file, which gets the rule's name in its new folder."""
    file = table.get("script")
    if not (isinstance(file, str) and SCRIPT_FILE.fullmatch(file)):
        return None
    table["script"] = f"{name}.lua"
    return files.read_text(beside / file)


def _read_back(content: bytes, script_text: str | None) -> Rule:
    if len(content) > files.MAX_TYPED_BYTES:
        raise Usage(f"a rule file holds at most {files.MAX_TYPED_BYTES >> 10} KiB")
    document = tomllib.loads(content.decode())
    schema.only(document, ("rule",))
    rule = schema.rule(document["rule"][0])
    if script_text is not None:
        rule = rule._replace(script=script_text)
    if rule.script is not None:
        from jouet.rules import script

        if error := script.check(rule.script, rule.name):
            raise schema.Invalid("script", f"its script doesn't load: {error}")
    return rule


def _refuse_taken(caller: Caller, name: str, contents: Mapping[str, bytes]) -> None:
    for other, _ in catalog.everything(caller):
        counts = other.source != "repository" or other.status in ("active", "disabled")
        # Two files whose names differ only in case are one file on macOS.
        if counts and (other.name or "").casefold() == name.casefold():
            owner = "a built-in rule" if other.source == "built-in" else f"a rule in {other.path}"
            raise Precondition(f"{other.name} is {owner}", hint="choose another name")
    for relative, content in contents.items():
        path = caller.places.config / relative
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == content):
            raise Precondition(f"{path} exists", hint="edit it, or choose another name")
