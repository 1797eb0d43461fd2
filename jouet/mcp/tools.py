"""Define each MCP tool as a function, whose name, docstring and parameters describe it.

Each loads its feature when it is first called.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from jouet import agents
from jouet.background import work_kinds
from jouet.base.caller import Caller
from jouet.base.errors import Usage
from jouet.base.text import printable, shorten
from jouet.llm.replies import MAX_CHARACTERS
from jouet.notes.record import Kind
from jouet.store.checkout import Checkout

# A function as an MCP tool. Its name, docstring and parameters make the definition.
#
# A model pays for the definitions in every request, so they hold no titles, defaults or limits.

Json = dict[str, Any]

MAX_COMPLAINT = 200

READS: Json = {"annotations": {"readOnlyHint": True}}
ADDS: Json = {"annotations": {"destructiveHint": False, "openWorldHint": False}}
"""It adds to jouet's own records on this machine."""
ASKS: Json = {"_meta": {"anthropic/requiresUserInteraction": True}}
"""A tool with no annotations counts as destructive, so a client asks its user first. This makes
Claude Code ask even if the user has allowed the whole server."""


class Tool(NamedTuple):
    function: Callable[..., str]
    """Takes a `Caller`, and then the tool's arguments."""
    effect: Json

    @property
    def name(self) -> str:
        return self.function.__name__

    def definition(self) -> Json:
        parameters = self._parameters()
        properties = {each.name: _schema(each.annotation) for each in parameters}
        schema: Json = {"type": "object", "properties": properties}
        if required := [each.name for each in parameters if each.default is each.empty]:
            schema["required"] = required
        described = {"name": self.name, "description": self.function.__doc__, "inputSchema": schema}
        return described | self.effect

    def call(self, caller: Caller, arguments: Mapping[str, Any]) -> str:
        fields = [
            (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default)
            for p in self._parameters()
        ]
        shape = msgspec.defstruct(self.name, fields, forbid_unknown_fields=True)
        # Some models send null for an argument that they mean to leave out.
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            checked = msgspec.convert(given, shape)
        except msgspec.ValidationError as error:
            complaint = shorten(printable(str(error)), MAX_COMPLAINT)
            raise Usage(f"{self.name} can't take these arguments: {complaint}") from error
        return self.function(caller, **msgspec.structs.asdict(checked))

    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function, eval_str=True).parameters.values())[1:]


def _schema(annotation: object) -> Json:
    full = msgspec.json.schema(annotation)
    if choices := [choice for choice in full.get("enum", ()) if choice]:
        return {"type": "string", "enum": choices}
    return {"type": full["type"]}


Name = Annotated[str, Meta(max_length=500)]
Text = Annotated[str, Meta(max_length=64_000)]
Reply = Annotated[str, Meta(max_length=MAX_CHARACTERS)]


def orient(caller: Caller, request: Text) -> str:
    """Call before exploring: notes on this code that help with a task."""
    from jouet.notes import serving
    from jouet.notes.answer import render

    answer = serving.orient(caller, request, session=agents.session_id(caller.env), via="mcp")
    return render(answer) or "No note helps with this."


def lookup(caller: Caller, query: Text, kind: Literal["", Kind] = "") -> str:
    """Search all code notes, stale too, or get one by id."""
    from jouet.notes import answer, serving

    return answer.render(serving.lookup(caller, query, kind=kind or None)) or "No note matches."


def find(caller: Caller, symbol: Name) -> str:
    """A symbol's definition, callers, callees and notes."""
    from jouet.notes import code_lookup

    return code_lookup.render(code_lookup.find(Checkout.of(caller), symbol))


def recall(caller: Caller, query: Text = "", show: Name = "") -> str:
    """Search past sessions, or show a hit."""
    from jouet.background import runner
    from jouet.notes import semantic
    from jouet.recall import hits, render, showing

    if show:
        return render.shown(showing.show(caller, show))
    found = hits.search(caller, hits.Query(query), semantic.for_recall(caller))
    runner.start_if_due(caller, "recall")
    return render.found(found, everywhere=False)


def why(caller: Caller, what: Name) -> str:
    """Which turn wrote FILE[:LINE] or COMMIT."""
    from jouet.why import answer

    return answer.text(answer.why(caller, what))


def feedback(caller: Caller, id: Name, helpful: bool, correction: Text = "") -> str:
    """Rate or correct a code note."""
    from jouet.notes.feedback import give

    return give(Checkout.of(caller), id, helpful=helpful, correction=correction or None)


def handoff(caller: Caller, note: Text = "", with_changes: bool = False) -> str:
    """Record this checkout for the next session."""
    from jouet.handoff.write import Request, hand_off
    from jouet.sync import saved_work

    # A sandboxed agent may call this unasked, so it stays off the network.
    request = Request(note=note or None, with_changes=with_changes, pr=False)
    checkout = Checkout.of(caller)
    written = saved_work.with_route(checkout, hand_off(checkout, request))
    saved = f"Saved as {written.handoff.id} in {written.path}"
    route = saved_work.describe(written)
    return "\n".join((saved, *written.handoff.not_gathered, *route, *written.warnings))


def pickup(caller: Caller, source: Name = "") -> str:
    """The last handoff (or an id's or branch's), and drift since."""
    from jouet.handoff import markdown
    from jouet.handoff import markdown as report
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
    from jouet.mcp import decisions

    return (
        decisions.adopt(caller, id, file or None)
        if action == "adopt"
        else decisions.dismiss(caller, id)
    )


def context(caller: Caller, offer: Name, answer: Name, preview: Name = "") -> str:
    """Pass on the user's answer to jouet's weekly suggestion."""
    from jouet.mcp import decisions

    return decisions.answer(caller, offer, answer, preview)


def work_next(caller: Caller, kind: Name = "") -> str:
    """For a subagent: claim queued work, get its prompt."""
    from jouet.llm import leasing

    if assignment := leasing.assign(caller, work_kinds.kinds(), kind):
        return f"{assignment.prompt}\n\nPass the whole reply to the tool work_answer."
    return "Nothing waits for a model."


def work_answer(caller: Caller, reply: Reply, lease: Name = "") -> str:
    """Answer work_next's prompt."""
    from jouet.llm import leasing

    return str(leasing.answer(caller, work_kinds.kinds(), reply, lease))


TOOLS = (
    Tool(orient, READS),
    Tool(lookup, READS),
    Tool(find, READS),
    Tool(recall, READS),
    Tool(why, READS),
    Tool(feedback, ADDS),
    Tool(handoff, ADDS),
    Tool(pickup, READS),
    Tool(wind_note, ASKS),
    Tool(context, ASKS),
    Tool(work_next, ADDS),
    Tool(work_answer, ADDS),
)
