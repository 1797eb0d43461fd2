"""The table of tools. Each loads its feature when it is first called."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta

from jouet import workload
from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.mcp.tool import ADDS, ASKS, READS, Tool
from jouet.notes.record import Kind
from jouet.work.replies import MAX_CHARACTERS

Name = Annotated[str, Meta(max_length=500)]
Text = Annotated[str, Meta(max_length=64_000)]
Reply = Annotated[str, Meta(max_length=MAX_CHARACTERS)]


def orient(caller: Caller, request: Text) -> str:
    """Call before exploring: notes on this code that help with a task."""
    from jouet.notes import block, serving

    answer = serving.orient(caller, request, session=caller.session, via="mcp")
    return block.render(answer) or "No note helps with this."


def lookup(caller: Caller, query: Text, kind: Literal["", Kind] = "") -> str:
    """Search all code notes, stale too, or get one by id."""
    from jouet.notes import block, serving

    return block.render(serving.lookup(caller, query, kind=kind or None)) or "No note matches."


def find(caller: Caller, symbol: Name) -> str:
    """A symbol's definition, callers, callees and notes."""
    from jouet.notes import graph
    from jouet.notes.graph import text

    return text.render(graph.find(Checkout.of(caller), symbol))


def feedback(caller: Caller, id: Name, helpful: bool, correction: Text = "") -> str:
    """Rate or correct a code note."""
    from jouet.notes.feedback import give

    return give(Checkout.of(caller), id, helpful=helpful, correction=correction or None)


def handoff(caller: Caller, note: Text = "", with_changes: bool = False) -> str:
    """Record this checkout for the next session."""
    from jouet.handoff.compose import Request
    from jouet.handoff.write import hand_off

    # A sandboxed agent may call this unasked, so it stays off the network.
    request = Request(note=note or None, with_changes=with_changes, pr=False)
    written = hand_off(Checkout.of(caller), request)
    saved = f"Saved as {written.handoff.id} in {written.path}"
    return "\n".join((saved, *written.handoff.not_gathered, *written.warnings))


def pickup(caller: Caller, source: Name = "") -> str:
    """The last handoff (or an id's or branch's), and drift since."""
    from jouet.handoff import markdown, report
    from jouet.handoff.pickup import pick_up

    checkout = Checkout.of(caller)
    found = pick_up(checkout, source=source or None)
    text = report.render(found, checkout.now(), markdown.json_command(found.handoff, None))
    return "\n".join((text, *found.warnings))


def wind_note(
    caller: Caller,
    id: Name,
    action: Literal["adopt", "dismiss"],
    file: Literal["", "local", "shared"] = "",
) -> str:
    """Decide a wind note, if the user agrees. A task needs file."""
    from jouet.mcp import wind

    return wind.adopt(caller, id, file or None) if action == "adopt" else wind.dismiss(caller, id)


def context(caller: Caller, offer: Name, answer: Name, preview: Name = "") -> str:
    """Pass on the user's answer to jouet's weekly suggestion."""
    from jouet.mcp import suggestion

    return suggestion.answer(caller, offer, answer, preview)


def work_next(caller: Caller, kind: Name = "") -> str:
    """For a subagent: claim queued work, get its prompt."""
    from jouet.work import exchange

    if assignment := exchange.assign(caller, workload.kinds(), kind):
        return f"{assignment.prompt}\n\nPass the whole reply to the tool work_answer."
    return "Nothing waits for a model."


def work_answer(caller: Caller, reply: Reply, lease: Name = "") -> str:
    """Answer work_next's prompt."""
    from jouet.work import exchange

    return str(exchange.answer(caller, workload.kinds(), reply, lease))


TOOLS = (
    Tool(orient, READS),
    Tool(lookup, READS),
    Tool(find, READS),
    Tool(feedback, ADDS),
    Tool(handoff, ADDS),
    Tool(pickup, READS),
    Tool(wind_note, ASKS),
    Tool(context, ASKS),
    Tool(work_next, ADDS),
    Tool(work_answer, ADDS),
)
