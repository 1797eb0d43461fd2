"""Implement `jouet proxy`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from msgspec.structs import replace
from typer import Argument, Option, echo

from jouet.base import proxy_files, text
from jouet.base.errors import Precondition
from jouet.base.text import count, printable, some, unicode
from jouet.cli import here, output
from jouet.context.clearing import usage
from jouet.setup.proxy import process, state, switching

if TYPE_CHECKING:
    from jouet.context.clearing.estimate import Estimate

app = output.group()

KeepInputs = Annotated[bool, Option("--no-clear-inputs", help="Keep the text of old tool calls.")]
KeepThinking = Annotated[bool, Option("--no-clear-thinking", help="Keep earlier turns' thinking.")]

COLUMNS = ("Sessions", "Cost", "Saved", "Share", "Over 2% dearer", "Clearings", "Files read again")
NOT_A_BILL = (
    "This is a replay at list prices, not a bill. It can't show whether the model would have"
    " worked as well."
)


@app.callback()
def proxy() -> None:
    """Clear old tool results from model calls, when the prompt cache makes that pay."""


@app.command()
def on(
    agents: Annotated[
        list[str] | None, Argument(metavar="[AGENT]...", help="Default: all that it works with.")
    ] = None,
    gateway: Annotated[
        bool, Option("--gateway", help="Forward to the model server that you already use.")
    ] = False,
    notes: Annotated[
        bool, Option("--notes", help="Also serve this repository's notes to agents without hooks.")
    ] = False,
    keep_inputs: KeepInputs = False,
    keep_thinking: KeepThinking = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Don't ask.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the changes and make none.")] = False,
) -> None:
    """Send your agents' model calls through the proxy."""
    caller = here.caller()
    found = switching.propose(caller, agents or [], gateway=gateway, notes=notes)
    found.state = replace(
        found.state, clear_inputs=not keep_inputs, clear_thinking=not keep_thinking
    )
    if not output.as_json:
        for name, edit in found.edits.items():
            upstream = found.state.routed[name].target.upstream()
            echo(
                printable(f"{name}: edit {unicode(edit.path)}: reach {upstream} through the proxy")
            )
    output.warn(*(f"{name} is left as it is: {why}" for name, why in found.left_alone.items()))
    output.warn(*found.losses)
    data = {
        "files": {name: unicode(edit.path) for name, edit in found.edits.items()},
        "left_alone": found.left_alone,
        "warnings": found.losses,
    }
    if dry_run:
        output.show(data, "Nothing was changed.")
    if not output.confirm("Send these calls, with their credentials, through the proxy?", yes=yes):
        hint = "`--yes` makes these changes, and `--dry-run` lists them"
        raise Precondition("nothing was changed", hint=hint)
    switching.turn_on(caller, found)
    urls = found.notes_urls.items()
    output.show(
        data | {"on": True, "port": found.state.port, "notes_urls": found.notes_urls},
        "The proxy is on, from the next session. `jouet proxy off` gives the files back.",
        *(f"The base URL with notes, for the {api} API: {url}" for api, url in urls),
    )


@app.command()
def off() -> None:
    """Take the proxy out of your agents' settings."""
    files, sessions = switching.turn_off(here.caller(needs_settings=False))
    lines = [printable(f"Took its address out of {unicode(path)}.") for path in files]
    lines.append("The proxy is off.")
    if sessions:
        lines.append(f"It passes on the calls of {count(sessions, 'open session')} unchanged.")
    output.show({"files": list(map(unicode, files)), "open_sessions": sessions}, *lines)


@app.command()
def status() -> None:
    """Say whether the proxy is on, and what it has cleared."""
    caller = here.caller(needs_settings=False)
    found, totals = state.load(caller) or state.State(0, ""), usage.totals(caller)
    running = proxy_files.is_running(caller)
    data = {
        "on": found.on,
        "running": running,
        "port": found.port if found.on or running else None,
        "stood_down": found.stood_down or None,
        "upstreams": {name: one.target.upstream() for name, one in found.routed.items()},
        "clear_inputs": found.on and found.clear_inputs,
        "clear_thinking": found.on and found.clear_thinking,
        "usage": totals,
    }
    lines = [*_standing(found, running), *(line for one in totals for line in one.lines())]
    output.show(data, *map(printable, lines), keep="usage")


@app.command()
def estimate(keep_inputs: KeepInputs = False, keep_thinking: KeepThinking = False) -> None:
    """Replay your past sessions, and say what the proxy would have saved."""
    from jouet.context.clearing import estimate as replays
    from jouet.context.clearing.policy import Choices

    choices = Choices(not keep_inputs, not keep_thinking)
    found = replays.estimate(here.caller(), choices, output.progress)
    if found.unread:
        output.warn(f"left out: {some(found.unread)}")
    if not found.groups:
        none = "No session of Claude Code or Codex records its tokens yet, so nothing is replayed."
        output.show(found, none, keep="groups")
    output.show(found, *_estimated(found))


def _standing(found: state.State, running: bool) -> Iterator[str]:
    if found.stood_down:
        yield f"The proxy turned itself off: {found.stood_down}. `jouet proxy on` turns it on."
    elif not found.on:
        yield "The proxy is off. `jouet proxy estimate` says what it would save."
    else:
        kinds = ["tool results"] + ["tool inputs"] * found.clear_inputs
        kinds += ["thinking"] * found.clear_thinking
        yield f"The proxy is on, at {process.HOST}:{found.port}. It clears old {', '.join(kinds)}."
        if not running:
            yield "It is not running. The next session, or `jouet proxy on`, starts it."
    for name, one in found.routed.items():
        yield f"{name}: its calls go on to {one.target.upstream()}"


def _estimated(found: Estimate) -> Iterator[str | output.Table]:
    verb = "saved" if found.saved >= 0 else "added"
    amount = f"{text.dollars(abs(found.saved))} ({text.share(abs(found.saved_share))})"
    yield f"Your sessions cost {text.dollars(found.cost)}. The proxy would have {verb} {amount}.\n"
    rows = [
        [
            f"{one.sessions} {one.agent}{' subagents' * one.subagents}",
            text.dollars(one.cost),
            "-" * (one.saved < 0) + text.dollars(abs(one.saved)),
            f"{one.saved_share:z.0%}",
            one.dearer_sessions,
            one.clearings,
            one.files_read_again,
        ]
        for one in found.groups
    ]
    yield output.Table(COLUMNS, rows if sys.stdout.isatty() else [COLUMNS, *rows])
    yield f"\n{NOT_A_BILL}"
    if found.unpriced:
        models = some([printable(model) or "an unnamed model" for model in found.unpriced])
        yield f"No price is known for {models}, so a mid-range model's stands in."
