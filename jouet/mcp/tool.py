"""A function as an MCP tool. Its name, docstring and parameters make the definition.

A model pays for the definitions in every request, so they hold no titles, defaults or limits.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from jouet.caller import Caller
from jouet.errors import Usage
from jouet.text import printable, shorten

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
