"""Implement `jouet explain`."""

from __future__ import annotations

import json
import shlex
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, BinaryIO, NamedTuple

from typer import Argument, Exit, Option

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.text import count, printable
from jouet.cli import here
from jouet.cli.output import show, warn
from jouet.rules import examples, grants, library, never_fires
from jouet.rules.in_force import through_aliases
from jouet.rules.judge import judge
from jouet.rules.rule import Example, Rule
from jouet.rules.verdict import Verdict
from jouet.shell.model import Line


class Explanation(NamedTuple):
    line: Line | None
    """None for a call that is not a shell call."""
    verdict: Verdict


def explanation_of(
    text: str, rules: Sequence[Rule], caller: Caller, tool: str = "shell", paths: Sequence[str] = ()
) -> Explanation:
    """`text` is a command line, or else what the tool writes or is given."""
    tool = never_fires.SYNONYMS.get(tool, tool)
    if unknown := never_fires.unknown_tool(tool):
        raise Usage(unknown)
    if never_fires.kind_of(tool) != "shell":
        call = Example(True, None, tool, tuple(paths), text=text)
    elif paths:
        raise Usage("a shell call's paths are in its command", hint="name another tool")
    else:
        call = Example(True, text, tool)
    case = examples.case_of(call, caller)
    verdict = grants.as_the_person_chose(judge(through_aliases(case), rules), caller)
    said = tuple(firing for firing in verdict.firings if not firing.after_hidden_failure)
    return Explanation(case.line, verdict._replace(firings=said))


MAX_LINE_BYTES = 16 << 20


def explain(
    command: Annotated[
        str | None, Argument(metavar="[COMMAND]", help="A command line, as one quoted argument.")
    ] = None,
    tool: Annotated[
        str | None, Option(help="Ask about another tool, such as edit. COMMAND is then its text.")
    ] = None,
    paths: Annotated[
        list[str] | None, Option("--paths", "--path", help="A file that the tool is given.")
    ] = None,
    batch: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help='Read lines of {"command": …} and print a line of JSON for each. - is stdin.',
        ),
    ] = None,
) -> None:
    """Show a command's shape, what it would run and which rules would fire. Changes nothing."""
    if (command is None and not (tool or paths)) == (batch is None):
        raise Usage("give either COMMAND or --batch FILE")
    caller = here.caller()
    found = library.load(caller, write_cache=False)
    warn(*(notice.message for notice in found.notices if notice.state != "untrusted"))
    if found.untrusted:
        waiting = count(len(found.untrusted), "untrusted rule")
        warn(f"left out {waiting} of this repository; see `jouet rule trust`")
    ask = partial(explanation_of, rules=found.rules, caller=caller)
    if batch is None:
        answer = ask(command or "", tool=tool or ("edit" if paths else "shell"), paths=paths or ())
        warn(*answer.verdict.faults)
        show(_document(answer), _text(answer))
    if str(batch) == "-":
        raise Exit(_answer_each(sys.stdin.buffer, ask))
    if not batch.exists():
        raise NotFound(f"there is no file {batch}")
    with batch.open("rb") as lines:
        raise Exit(_answer_each(lines, ask))


def _answer_each(lines: BinaryIO, ask: Callable[..., Explanation]) -> int:
    exit_code = 0
    for number, line in enumerate(iter(partial(lines.readline, MAX_LINE_BYTES + 1), b""), 1):
        if len(line) > MAX_LINE_BYTES:
            raise Precondition(f"line {number} is longer than {MAX_LINE_BYTES >> 20} MiB")
        if line.isspace():
            continue
        try:
            document = _document(ask(**_request(line)))
        except Usage as error:
            document = {"error": {"code": error.code, "message": f"line {number}: {error}"}}
            exit_code = 1
        sys.stdout.write(json.dumps(document) + "\n")
        sys.stdout.flush()
    return exit_code


def _request(line: bytes) -> dict[str, object]:
    try:
        request = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise Usage(f"not valid JSON: {getattr(error, 'msg', error)}") from error
    match request:
        case {"command": str(command)}:
            return {"text": command}
        case {"tool": str(tool)}:
            text, paths = request.get("text", ""), request.get("paths", [])
            if isinstance(paths, list) and all(isinstance(each, str) for each in (text, *paths)):
                return {"text": text, "tool": tool, "paths": paths}
    raise Usage('expected {"command": TEXT}, or {"tool": NAME, "paths": [PATH], "text": TEXT}')


def _document(answer: Explanation) -> dict[str, object]:
    line, verdict = answer
    commands = line.commands if line else ()
    return _filled(
        shape=line and line.shape,
        commands=[_filled(program=each.program, argv=each.argv) for each in commands],
        rules=[_filled(**firing._asdict()) for firing in verdict.firings],
        unparsed=line and line.unparsed,
        faults=verdict.faults,
    )


def _filled(**fields: object) -> dict[str, object]:
    return {key: value for key, value in fields.items() if value}


def _text(answer: Explanation) -> str:
    line, verdict = answer
    rows = [f"shape: {line.shape}"] if line else []
    if line and line.unparsed:
        rows.append(f"unparsed: {line.unparsed}")
    for command in line.commands if line else ():
        through = f" (through {', '.join(command.wrappers)})" if command.wrappers else ""
        rows.append(f"runs: {shlex.join(command.argv)}{through}")
    for firing in verdict.firings:
        verdict_word = "allowed" if firing.overridden else firing.mode
        rows.append(f"{verdict_word} {firing.name}: {firing.message}")
    if not verdict.firings:
        rows.append("no rule fires")
    return "\n".join(map(printable, rows))
