"""Implement `jouet unwind`."""

from typing import Annotated

from typer import Option

from jouet.cli import here
from jouet.cli.output import Table, show
from jouet.wind import retiring
from jouet.wind.retiring import Proposal


def unwind(
    apply: Annotated[bool, Option("--apply", help="Retire those that are yours.")] = False,
) -> None:
    """Propose retiring rules and tasks that don't earn their keep."""
    proposals = retiring.unwind(here.caller(), apply=apply)
    rows = [(each.kind, each.name, each.reason, _outcome(each)) for each in proposals]
    waiting = not apply and not all(each.left_alone for each in proposals)
    show(
        {"proposals": proposals},
        Table(("kind", "name", "why", "outcome"), rows, "Nothing to unwind."),
        "`jouet unwind --apply` retires those proposed." * waiting,
        exit_code=int(any(each.error for each in proposals)),
    )


def _outcome(proposal: Proposal) -> str:
    if proposal.error:
        return f"failed: {proposal.error}"
    if proposal.left_alone:
        return f"left alone: {proposal.left_alone}"
    if not proposal.applied:
        return "proposed"
    return f"moved to {proposal.moved_to}" if proposal.moved_to else f"removed from {proposal.path}"
