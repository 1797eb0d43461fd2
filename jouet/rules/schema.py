"""Check what a `[[rule]]` table holds."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from datetime import date
from typing import Any, cast, get_args

from jouet import agents
from jouet.rules import never_fires
from jouet.rules.rule import Example, Match, Rule
from jouet.rules.verdict import Mode
from jouet.shell.deleted_places import PLACES

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
PROSE = ("why", "message", "suggest", "author")
RULE_KEYS = (
    *("name", "mode", *PROSE, "created", "match", "every_match", "script", "examples"),
    "after_hidden_failure",
)
SWITCH_KEYS = ("shown", "unparsed", "unless_dry_run")
REGEX_KEYS = ("text", "unless_text", "query")
MATCH_KEYS = tuple(field.rstrip("_") for field in Match._fields)
FLAG_KEYS = ("flags", "unless_flags", "exact_flags", "value_flags")
PHRASE_KEYS = ("command", "unless_command", "with")
AGENT_HOOKS = "$AGENT_HOOKS"
"""Among the globs of `writes`, it stands for the files in which the agents list their hooks."""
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
    _choice("mode", mode := _string(table, "mode") or "warn", get_args(Mode))
    why, message, suggest, author = (" ".join(_string(table, key).split()) for key in PROSE)
    script = _string(table, "script") or None
    match = tuple(_match(each, table.get("every_match", {})) for each in _list(table, "match"))
    if not match and not script:
        raise Invalid("match", "needs a `match` or a `script`")
    if not (message or why or script):
        raise Invalid("message", "needs a `message`")
    created = table.get("created")
    return Rule(
        name,
        why,
        cast(Mode, mode),
        message,
        suggest,
        author,
        created.isoformat() if isinstance(created, date) else _string(table, "created"),
        match,
        script,
        tuple(_examples(table.get("examples", {}), match)),
        after_hidden_failure=_switch(table, "after_hidden_failure"),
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


def _match(own: object, shared: object) -> Match:
    if not isinstance(own, dict):
        raise Invalid("match", "`match` must be a table, or a list of tables")
    if not isinstance(shared, dict):
        raise Invalid("every_match", "`every_match` must be a table")
    table = shared | own
    only(table, MATCH_KEYS)
    for key in shared.keys() & own.keys() - {*SWITCH_KEYS}:
        table[key] = _list(shared, key) + _list(own, key)
    switches: dict[str, Any] = {key: _switch(table, key) for key in SWITCH_KEYS}
    table = {key: value for key, value in table.items() if key not in SWITCH_KEYS}
    if isinstance(table.get("exact_flags"), bool) and table.pop("exact_flags"):
        table["exact_flags"] = table.pop("flags", [])
    fields: dict[str, Any] = {key: _strings(table, key) for key in table}
    for key, values in fields.items():
        for value in values:
            _check_entry(key, value)
    fields["tool"] = tuple(never_fires.SYNONYMS.get(name, name) for name in fields.get("tool", ()))
    fields["writes"] = tuple(one for glob in fields.get("writes", ()) for one in _files(glob))
    match = Match(
        **switches,
        **{key: values for key, values in fields.items() if key not in PHRASE_KEYS},
        command=tuple(map(_phrase, fields.get("command", ()))),
        unless_command=tuple(map(_phrase, fields.get("unless_command", ()))),
        with_=tuple(map(_phrase, fields.get("with", ()))),
    )
    if match._replace(value_flags=(), unless_paths=(), unless_dry_run=False) == Match():
        raise Invalid("match", "`match` has no condition, so it would fire on every call")
    return match


def _check_entry(key: str, value: str) -> None:
    if key in FLAG_KEYS and (not value.startswith("-") or " " in value.partition("=")[0]):
        raise Invalid(key, f"`{key}` takes flags such as -f or --force, one each, not `{value}`")
    if key in PHRASE_KEYS and any(word.startswith("-") for word in value.split()):
        raise Invalid(key, f"`{key}` takes a program and subcommands, without flags: `{value}`")
    if key == "check":
        _choice(key, value, ("test", "lint", "build"))
    if key == "deletes":
        _choice(key, value, PLACES)
    if key in REGEX_KEYS:
        try:
            re.compile(value)
        except (re.error, OverflowError, RecursionError) as error:
            raise Invalid(key, f"`{key}` is not a regular expression: {error}") from error


def _files(glob: str) -> list[str]:
    if glob != AGENT_HOOKS:
        return [glob]
    return [f"*/{path}" for agent in agents.every() for path in agent.hook_paths]


def _switch(table: Table, key: str) -> bool:
    if not isinstance(value := table.get(key, False), bool):
        raise Invalid(key, f"`{key}` must be true or false")
    return value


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
    """A plain example is a command, unless the rule is only about other tools' text or paths."""
    if not (matches and all(map(_is_about_input, matches))):
        return {"command": entry}
    tool, paths = _fitting((*matches[0].tool, "edit")[0]), matches[0].paths[:1]
    if matches[0].text:
        return {"tool": tool, "paths": list(map(_fitting, paths)), "text": entry}
    if " " in entry:
        return {"command": entry}
    return {"tool": tool, "paths": entry} if paths else {"tool": entry}


def _is_about_input(match: Match) -> bool:
    if match.tool:
        return not any(map(never_fires.may_be_shell, match.tool))
    return bool(match.paths) and match._replace(paths=(), text=()) == Match()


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
