"""Finish a command that has queued work for a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Option

from jouet.background import work_kinds
from jouet.base.errors import NotFound, Usage
from jouet.base.settings import WORK_RUNNER
from jouet.base.text import count
from jouet.cli import output
from jouet.cli.output import Table, show

if TYPE_CHECKING:
    from jouet.base.caller import Caller
    from jouet.llm.queue import Item
    from jouet.llm.runner import Outcome

PromptFlag = Annotated[
    bool,
    Option("--prompt", help="Print the first prompt, for `| claude -p | jouet work answer`."),
]


def check_flags(*, dry_run: bool, prompt: bool) -> None:
    if dry_run and prompt:
        raise Usage("--prompt claims an item, so it doesn't go with --dry-run")


def finish(
    caller: Caller,
    items: Sequence[Item],
    *,
    prompt: bool = False,
    data: object = None,
    lines: Sequence[str | Table] = (),
    outcomes: Sequence[Outcome] | None = None,
) -> NoReturn:
    """Run `items` if the runner is on, and otherwise say that they wait. Exit 1 if one failed.

    `lines` are shown first, and the fields of `data` (a mapping or a record) join `--json`'s.
    With `prompt` the first item is claimed, and its prompt is all that is printed.
    A command that has called `run` itself passes the `outcomes`.
    """
    import msgspec

    from jouet.llm.queue import Queue

    if prompt:
        show_prompt(caller, chosen=items)
    if outcomes is None:
        outcomes = run(caller, items)
    ids = {item.id for item in items}
    left = [entry.item for entry in Queue(caller).entries() if entry.item.id in ids]
    tokens = sum(item.estimated_tokens for item in left)
    fields: Mapping[str, object] = msgspec.to_builtins(data or {}, enc_hook=str)
    waiting = f"{count(len(left), 'item')} queued for a model, about {tokens:,} tokens."
    show(
        {
            "queued": [item.id for item in items],
            "outcomes": outcomes,
            "left": len(left),
            "estimated_tokens": sum(item.estimated_tokens for item in items),
            **fields,
        },
        *lines,
        table(outcomes),
        f"{waiting} {_how_to_serve(left)}" if left else "",
        exit_code=int(any(outcome.failed for outcome in outcomes)),
    )


def _how_to_serve(left: Sequence[Item]) -> str:
    """The command must not take other work that happens to be ahead in the queue."""
    from jouet.llm.leasing import command_for

    does = (
        "does it" if len(left) == 1 else "does the first, and `jouet work list` has the other ids"
    )
    subagent = "A subagent can do queued work too, with the MCP tools work_next and work_answer."
    return f"`{command_for(left[0].id)}` {does}. {subagent}"


def show_prompt(
    caller: Caller, *, kind: str | None = None, chosen: Sequence[Item] | None = None
) -> NoReturn:
    from jouet.llm import leasing

    assignment = leasing.assign(caller, work_kinds.kinds(), kind, chosen=chosen)
    if assignment is None:
        raise NotFound("nothing waits for a model")
    if not output.as_json:
        # The user needs it if the model at the other end of a pipe fails to repeat it.
        output.warn(f"claimed {assignment.kind} {assignment.id} with lease {assignment.lease}")
    show(assignment, assignment.prompt)


def table(outcomes: Sequence[Outcome]) -> Table:
    rows = [(one.id, one.kind, one.result, one.summary) for one in outcomes]
    return Table(("id", "kind", "result", "summary"), rows)


def run(caller: Caller, items: Sequence[Item]) -> list[Outcome]:
    """Nothing is run unless the runner is on."""
    if not (items and caller.settings[WORK_RUNNER]):
        return []
    from jouet.base.own_processes import stop_as_if_interrupted
    from jouet.llm.runner import Runner

    runner = Runner(caller, work_kinds.kinds())
    stop_as_if_interrupted()
    return list(output.progress(runner.run(items), len(items), "Asking your agent"))
