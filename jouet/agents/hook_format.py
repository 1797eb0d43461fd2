"""Read a hook's payload and write its answer, in the format that most agents share.

Claude Code began this format. An agent's description can give other names to its fields, and
choose another form of answer. One that differs in more overrides only what differs.
"""

from __future__ import annotations

import json
import re

from jouet.agents.description import Description
from jouet.agents.events import TOOL_KINDS, Call, Event, Kind, Outcome, Reply
from jouet.agents.payload import at_path, field, folder_of_call, patched, paths, renamed, text
from jouet.base.documents import Json

PASS_IT_ON = "Begin your next reply with this notice for the user, and leave acting on it to them:"
ESCAPES = "Below, &lt; and &gt; stand for the less-than and greater-than signs. Type those signs."
STATUS_CHARACTERS = 300  # At the end of a command's output, where an agent says how it ended.


class HookFormat:
    replaced_input_field = "updatedInput"

    def __init__(self, agent: Description) -> None:
        self.agent = agent

    @property
    def notice_kinds(self) -> tuple[Kind, ...]:
        """The events at which a notice can be given."""
        if self.agent.shows_notices:
            return "session-start", "stop"
        through_the_model: tuple[Kind, ...] = ("session-start", "prompt")
        return tuple(filter(self.takes_context, through_the_model))

    def read(self, name: str, payload: Json) -> Event | None:
        """Return the event with this name, or None if it is no business of ours."""
        kind, payload = self.agent.kind_of(name), self.in_common_terms(payload)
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
        outcomes: tuple[Outcome, ...] = ()
        if call.tool == "shell":
            still_runs = call.name in self.agent.background_tools
            outcomes = (Outcome(call.id),) if still_runs else self.outcomes(kind, call, payload)
        return event._replace(outcomes=outcomes, output=self.output(payload))

    def in_common_terms(self, payload: Json) -> Json:
        moved = {name: at_path(payload, path) for name, path in self.agent.payload_fields.items()}
        return payload | {name: value for name, value in moved.items() if value is not None}

    def ignores(self, kind: Kind, payload: Json) -> bool:
        return kind == "prompt" and self.agent.repeats_prompt_hook and not text(payload, "prompt")

    def other_sender(self, payload: Json) -> str | None:
        """Name the agent that sent this, if it is another one which reads this one's settings."""
        return None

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
        name = text(payload, "tool_name")
        given = renamed(payload.get("tool_input"), self.agent.input_fields)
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
        if name in self.agent.background_tools and (command := text(given, "command")):
            return call._replace(tool="shell", command=command)
        call = call._replace(input=given)
        if tool in ("read", "edit"):
            return call._replace(paths=patched(given) or paths(call))
        return call

    def outcomes(self, kind: Kind, call: Call, payload: Json) -> tuple[Outcome, ...]:
        """Tell how a shell call ended. No two agents report that alike."""
        exit_code = field(payload, "exit_code", int)
        if exit_code is None:
            exit_code = self.exit_code_in(self.output(payload) or "")
        return (Outcome(call.id, exit_code),)

    def exit_code_in(self, output: str) -> int | None:
        pattern = self.agent.exit_code_pattern
        found = re.search(pattern, output[-STATUS_CHARACTERS:]) if pattern else None
        return int(found[1]) if found else None

    def output(self, payload: Json) -> str | None:
        response = field(payload, "tool_response", str)
        return text(payload, "error") if response is None else response

    def printed(self, event: Event, reply: Reply, payload: Json) -> str:
        """Return what the hook prints, without the line break. It is empty if there is no answer.

        A denial by exit code is printed too. The installed command turns it into that code.
        """
        if event.kind == "pre-tool" and self.agent.denies_with == "exit code":
            return reply.denial(event) or ""
        if self.agent.context_form == "text":
            return self.context(event, reply) or ""
        answer = self.answer(event, reply, payload)
        return json.dumps(answer) if answer else ""

    def context(self, event: Event, reply: Reply) -> str | None:
        """Return the text for the model, with any notice that the agent has no way to show."""
        if not self.takes_context(event.kind):
            return None
        passes_on = not self.agent.shows_notices and event.kind in self.notice_kinds
        notice = f"{PASS_IT_ON} {reply.notice}" if reply.notice and passes_on else None
        context = "\n\n".join(filter(None, (notice, reply.context)))
        if self.agent.escapes_angle_brackets and ("<" in context or ">" in context):
            return f"{ESCAPES}\n{context}"
        return context or None

    def answer(self, event: Event, reply: Reply, payload: Json) -> Json | None:
        """Return the JSON to print. It never allows a call, which would skip the user's prompt."""
        if event.kind == "prompt" and reply.deny:
            return {"decision": "block", "reason": reply.deny}
        fields: Json = {}
        if event.kind == "pre-tool":
            if self.agent.denies_with == "decision" and (denial := reply.denial(event)):
                return {"decision": "block", "reason": denial}
            fields = self.before_call(event, reply, payload)
        elif event.kind == "post-tool" and reply.output is not None and self.agent.replaces_output:
            fields = self.replace_output(reply.output, payload)
        if context := self.context(event, reply):
            fields["additionalContext"] = context
        answer: Json = {}
        if context and self.agent.context_form == "both":
            answer["additionalContext"] = context
        if reply.notice and self.agent.shows_notices and event.kind in self.notice_kinds:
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
        if kind == "pre-tool":
            return self.agent.warns_before_a_call
        return kind in self.agent.takes_context_at
