"""Read and answer Cursor's hooks, as its documentation gives them."""

from __future__ import annotations

import json

from jouet.agents.events import Call, Event, Kind, Outcome, Reply
from jouet.agents.hook_format import HookFormat
from jouet.agents.payload import field, milliseconds, text
from jouet.base.documents import Json


class CursorFormat(HookFormat):
    def ignores(self, kind: Kind, payload: Json) -> bool:
        # A refused call never ran, so it has no outcome and needs no warning.
        return text(payload, "failure_type") == "permission_denied"

    def read_session(self, kind: Kind, payload: Json) -> Event:
        event = super().read_session(kind, payload)
        if kind == "shell-output":
            call = Call("shell", command=text(payload, "command"))
            event = event._replace(call=call, output=field(payload, "output", str))
        return event._replace(
            session=text(payload, "conversation_id") or event.session,
            cwd=event.cwd or _first_root(payload),
            source="startup" if kind == "session-start" else None,
        )

    def outcomes(self, kind: Kind, call: Call, payload: Json) -> tuple[Outcome, ...]:
        exit_code = field(_result(payload), "exitCode", int)
        return (Outcome(call.id, exit_code, milliseconds(payload, "duration")),)

    def output(self, payload: Json) -> str | None:
        printed = field(_result(payload), "stdout", str)
        return field(payload, "tool_output", str) if printed is None else printed

    def answer(self, event: Event, reply: Reply, payload: Json) -> Json | None:
        if event.kind == "pre-tool":
            # Cursor blocks a call on a reply without a `permission`, so no verdict means no reply.
            if denial := reply.denial(event):
                return {"permission": "deny", "user_message": denial, "agent_message": denial}
            return None
        context = self.context(event, reply)
        if context and event.kind == "prompt":
            return {"continue": True, "additional_context": context}
        return {"additional_context": context} if context else None


def _first_root(payload: Json) -> str | None:
    roots = field(payload, "workspace_roots", list) or ()
    return next((root for root in roots if isinstance(root, str)), None)


def _result(payload: Json) -> object:
    try:
        return json.loads(text(payload, "tool_output") or "{}")
    except (ValueError, RecursionError):
        return None
