"""Check what a `[[rule]]` table holds."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from datetime import date
from typing import Any

from jouet.rules import never_fires
from jouet.rules.rule import Example, Match, Rule

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
PROSE = ("why", "message", "suggest", "author")
RULE_KEYS = ("name", "mode", *PROSE, "created", "match", "script", "examples")
MATCH_KEYS = tuple(field.rstrip("_") for field in Match._fields)
FLAG_KEYS = ("flags", "unless_flags", "exact_flags", "value_flags")
PHRASE_KEYS = ("command", "unless_command", "with")
EXAMPLE_KEYS = ("command", "tool", "paths", "text", "given")

Table = dict[str, Any]


class Invalid(Exception):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def rule(table: Table) -> Rule:
    """Its `script` is still as it was written, which may be a file's name."""
    return able_to_fire(well_formed(table))


def able_to_fire(rule: Rule) -> Rule:
    if mistake := next(never_fires.in_rule(rule), None):
        raise Invalid(*mistake)
    return rule


def well_formed(table: Table) -> Rule:
    only(table, RULE_KEYS)
    name = _string(table, "name")
    if not NAME.fullmatch(name):
        raise Invalid("name", "needs a `name` of up to 64 letters, digits, dots and dashes")
    _choice("mode", mode := _string(table, "mode") or "warn", ("warn", "deny"))
    why, message, suggest, author = (" ".join(_string(table, key).split()) for key in PROSE)
    script = _string(table, "script") or None
    match = tuple(map(_match, _list(table, "match")))
    if not match and not script:
        raise Invalid("match", "needs a `match` or a `script`")
    if not (message or why or script):
        raise Invalid("message", "needs a `message`")
    created = table.get("created")
    return Rule(
        name,
        why,
        "deny" if mode == "deny" else "warn",
        message,
        suggest,
        author,
        created.isoformat() if isinstance(created, date) else _string(table, "created"),
        match,
        script,
        tuple(_examples(table.get("examples", {}), match)),
    )


def definition(rule: Rule) -> Table:
    """What the rule's file says, under the file's own keys."""
    matches = [
        {key.rstrip("_"): value for key, value in match._asdict().items() if value}
        | ({"exact_flags": True} if match.exact_flags == () else {})
        for match in rule.match
    ]
    return {
        **{key: getattr(rule, key) for key in ("message", "suggest", "author", "created")},
        "match": matches,
        "script": rule.script,
        "examples": {
            "fires": [_written(example) for example in rule.examples if example.fires],
            "quiet": [_written(example) for example in rule.examples if not example.fires],
        },
    }


def _written(example: Example) -> object:
    if example.command and not (example.given or example.paths):
        return example.command
    return {key: value for key, value in example._asdict().items() if value and key != "fires"}


def only(table: Table, keys: Collection[str]) -> None:
    for key in table:
        if key not in keys:
            raise Invalid(key, f"unknown key `{key}`; {_suggestion(key, keys)}")


def _match(table: object) -> Match:
    if not isinstance(table, dict):
        raise Invalid("match", "`match` must be a table, or a list of tables")
    only(table, MATCH_KEYS)
    table = dict(table)
    if isinstance(table.get("exact_flags"), bool) and table.pop("exact_flags"):
        table["exact_flags"] = table.pop("flags", [])
    fields = {key: _strings(table, key) for key in table}
    for key, values in fields.items():
        for value in values:
            _check_entry(key, value)
    fields["tool"] = tuple(never_fires.SYNONYMS.get(name, name) for name in fields.get("tool", ()))
    match = Match(
        **{key: values for key, values in fields.items() if key not in PHRASE_KEYS},
        command=tuple(map(_phrase, fields.get("command", ()))),
        unless_command=tuple(map(_phrase, fields.get("unless_command", ()))),
        with_=tuple(map(_phrase, fields.get("with", ()))),
    )
    if match._replace(value_flags=()) == Match():
        raise Invalid("match", "`match` has no condition, so it would fire on every call")
    return match


def _check_entry(key: str, value: str) -> None:
    if key in FLAG_KEYS and (not value.startswith("-") or " " in value.partition("=")[0]):
        raise Invalid(key, f"`{key}` takes flags such as -f or --force, one each, not `{value}`")
    if key in PHRASE_KEYS and any(word.startswith("-") for word in value.split()):
        raise Invalid(key, f"`{key}` takes a program and subcommands, without flags: `{value}`")
    if key == "check":
        _choice(key, value, ("test", "lint", "build"))
    if key == "text":
        try:
            re.compile(value)
        except (re.error, OverflowError, RecursionError) as error:
            raise Invalid(key, f"`text` is not a regular expression: {error}") from error


def _phrase(text: str) -> str:
    program, *words = text.split()
    return " ".join((program.rpartition("/")[2] or program, *words))


def _examples(table: object, matches: tuple[Match, ...]) -> Iterator[Example]:
    if not isinstance(table, dict):
        raise Invalid("examples", "`examples` must be a table with `fires` and `quiet`")
    only(table, ("fires", "quiet"))
    for kind in ("fires", "quiet"):
        for entry in _list(table, kind):
            yield example(kind, _spelled_out(entry, matches) if isinstance(entry, str) else entry)


def _spelled_out(entry: str, matches: tuple[Match, ...]) -> Table:
    """A plain example is a command, unless the rule is only about the text of other tools."""
    if not (matches and all(map(_is_about_input, matches))):
        return {"command": entry}
    tool, paths = (*matches[0].tool, "edit")[0], matches[0].paths[:1]
    return {"tool": _fitting(tool), "paths": list(map(_fitting, paths)), "text": entry}


def _is_about_input(match: Match) -> bool:
    if match.tool:
        return bool(match.text) and not any(map(never_fires.may_be_shell, match.tool))
    return bool(match.text and match.paths) and match._replace(paths=(), text=()) == Match()


def _fitting(glob: str) -> str:
    """A name that the glob matches."""
    first_choices = re.sub(r"\{([^,{}]*),[^{}]*\}|\[([^!\]])[^\]]*\]", r"\1\2", glob)
    return re.sub(r"\*+|\?|(?<=/)$", "x", first_choices)


def example(kind: str, table: object) -> Example:
    if not isinstance(table, dict) or not table.keys() - {"given"}:
        raise Invalid(
            kind, "an example is a command, or a table of `command`, `tool`, `paths`, `text`"
        )
    only(table, EXAMPLE_KEYS)
    given = table.get("given", {})
    if not isinstance(given, dict):
        raise Invalid("given", "`given` must be a table")
    command = _string(table, "command") or None
    tool = _string(table, "tool") or ("shell" if "command" in table else "edit")
    tool, text = never_fires.SYNONYMS.get(tool, tool), _string(table, "text") or None
    if text and (command or never_fires.kind_of(tool) == "shell"):
        raise Invalid("text", "an example of a shell call has a `command`, and no `text`")
    return Example(kind == "fires", command, tool, _strings(table, "paths"), given, text)


def _list(table: Table, key: str) -> list[Any]:
    value = table.get(key, [])
    return value if isinstance(value, list) else [value]


def _strings(table: Table, key: str) -> tuple[str, ...]:
    values = tuple(_list(table, key))
    if not all(isinstance(value, str) and value.strip() for value in values):
        raise Invalid(key, f"`{key}` must be text or a list of texts, none of them blank")
    return values


def _string(table: Table, key: str) -> str:
    value = table.get(key, "")
    if not isinstance(value, str):
        raise Invalid(key, f"`{key}` must be text")
    return value


def _choice(key: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise Invalid(key, f"`{key}` can't be `{value}`; {_suggestion(value, choices)}")


def _suggestion(word: str, choices: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word, choices, n=1)
    return f"did you mean `{close[0]}`?" if close else f"use one of {', '.join(choices)}"
