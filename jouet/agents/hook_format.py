"""Read a hook's payload and write its answer, in the format that most agents share.

Claude Code began this format. An agent whose format differs overrides only what differs.
"""

from __future__ import annotations

from jouet.agents.description import Description
from jouet.agents.events import TOOL_KINDS, Call, Event, Kind, Outcome, Reply
from jouet.agents.payload import field, folder_of_call, patched, paths, text
from jouet.base.documents import Json


class HookFormat:
    notice_kinds: tuple[Kind, ...] = ("session-start", "stop")
    """The events at which a notice can be given."""
    replaced_input_field = "updatedInput"

    def __init__(self, agent: Description) -> None:
        self.agent = agent

    def read(self, name: str, payload: Json) -> Event | None:
        """Return the event with this name, or None if it is no business of ours."""
        kind = self.agent.kind_of(name)
        if kind is None or self.ignores(kind, payload):
            return None
        event = self.read_session(kind, payload)
        if kind not in TOOL_KINDS:
            return event
        call = self.read_call(payload)
        event = event._replace(call=call)
        if call.tool == "shell" and self.agent.call_folder_field:
            own_folder = text(payload.get("tool_input"), self.agent.call_folder_field)
            event = event._replace(cwd=folder_of_call(event.cwd, own_folder))
        if kind == "pre-tool":
            mode = text(payload, "permission_mode")
            return event._replace(can_ask=mode in self.agent.asks_in_modes)
        outcomes = self.outcomes(kind, call, payload) if call.tool == "shell" else ()
        return event._replace(outcomes=outcomes, output=self.output(payload))

    def ignores(self, kind: Kind, payload: Json) -> bool:
        return False

    def read_session(self, kind: Kind, payload: Json) -> Event:
        """Read everything but the call and its result."""
        prompt = field(payload, "prompt", str) if kind == "prompt" else None
        return Event(
            kind,
            session=text(payload, "session_id"),
            cwd=text(payload, "cwd"),
            transcript=text(payload, "transcript_path"),
            prompt=prompt and self.as_typed(prompt),
            source=text(payload, "source") if kind == "session-start" else None,
            subagent=text(payload, "agent_id"),
        )

    def as_typed(self, prompt: str) -> str:
        """Remove what the agent has added to the user's words."""
        return prompt

    def read_call(self, payload: Json) -> Call:
        name, given = text(payload, "tool_name"), payload.get("tool_input")
        if name is None:
            raise ValueError("the payload names no tool")
        is_mcp = name.startswith(self.agent.mcp_prefix)
        tool = self.agent.tools.get(name, "mcp" if is_mcp else "other")
        call = Call(tool, name, text(payload, "tool_use_id"))
        if tool == "shell":
            command = field(given, "command", str)
            if command is None:
                raise ValueError(f"the {name} call has no command")
            return call._replace(command=command)
        call = call._replace(input=given)
        if tool in ("read", "edit"):
            return call._replace(paths=patched(given) or paths(call))
        return call

    def outcomes(self, kind: Kind, call: Call, payload: Json) -> tuple[Outcome, ...]:
        """Tell how a shell call ended. No two agents report that alike."""
        return (Outcome(call.id),)

    def output(self, payload: Json) -> str | None:
        return field(payload, "tool_response", str)

    def answer(self, event: Event, reply: Reply, payload: Json) -> Json | None:
        """Return what to print. It never allows a call, which would skip the user's own prompt."""
        if event.kind == "prompt" and reply.deny:
            return {"decision": "block", "reason": reply.deny}
        fields: Json = {}
        if event.kind == "pre-tool":
            fields = self.before_call(event, reply, payload)
        elif event.kind == "post-tool" and reply.output is not None and self.agent.replaces_output:
            fields = self.replace_output(reply.output, payload)
        if reply.context and self.takes_context(event.kind):
            fields["additionalContext"] = reply.context
        answer: Json = {}
        if reply.notice and event.kind in self.notice_kinds:
            answer["systemMessage"] = reply.notice
        if fields and (hook := self.agent.hook(event.kind)):
            answer["hookSpecificOutput"] = {"hookEventName": hook.event, **fields}
        return answer or None

    def before_call(self, event: Event, reply: Reply, payload: Json) -> Json:
        if denial := reply.denial(event):
            return {"permissionDecision": "deny", "permissionDecisionReason": denial}
        fields: Json = {}
        if reply.ask:
            fields = {"permissionDecision": "ask", "permissionDecisionReason": reply.ask}
        if reply.input and self.agent.replaces_input:
            given = field(payload, "tool_input", dict) or {}
            fields[self.replaced_input_field] = {**given, **reply.input}
        return fields

    def replace_output(self, output: str, payload: Json) -> Json:
        return {"updatedToolOutput": output}

    def takes_context(self, kind: Kind) -> bool:
        """Elsewhere context is either dropped or, at a stop, sets the model going again."""
        if kind == "pre-tool":
            return self.agent.warns_before_a_call
        return kind in ("session-start", "subagent-start", "prompt", *TOOL_KINDS)
