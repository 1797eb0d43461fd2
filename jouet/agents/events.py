"""Describe a hook's event and jouet's reply, in terms that fit every agent."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

Kind = Literal[
    "session-start",
    "subagent-start",
    "prompt",
    "pre-tool",
    "post-tool",
    "tool-failure",
    "shell-output",
    "pre-compact",
    "stop",
    "session-end",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
TOOL_KINDS: tuple[Kind, ...] = ("pre-tool", "post-tool", "tool-failure")

Tool = Literal["shell", "read", "edit", "mcp", "other"]
"""`edit` is any tool that writes a file."""


class Call(NamedTuple):
    tool: Tool
    name: str = ""
    """The agent's own name for the tool."""
    id: str | None = None
    command: str | None = None
    paths: tuple[str, ...] = ()
    """The files that it reads or edits, absolute or relative to the event's folder."""
    input: object = None
    """What a tool other than the shell was given, for `payload.texts` to read. Never store it."""


class Outcome(NamedTuple):
    """How a shell call ended. What the agent doesn't report is None, never a guess."""

    call_id: str | None
    exit_code: int | None = None
    duration_ms: int | None = None


class Event(NamedTuple):
    kind: Kind
    session: str | None = None
    cwd: str | None = None
    """Where the call runs, if the agent says, and else where the session does."""
    transcript: str | None = None
    call: Call | None = None
    outcomes: tuple[Outcome, ...] = ()
    """Of this call, and of earlier ones whose end the agent has only now made known."""
    prompt: str | None = None
    source: str | None = None
    """Why a session starts: `startup`, `resume`, `fork`, `clear` or `compact`."""
    output: str | None = None
    """What the tool gave back, once the call has ended. Never store it."""
    can_ask: bool = False
    """A question about this call is sure to be put to a person, or else refused by the agent."""
    subagent: str | None = None
    """The id of the subagent that acts. It shares its parent's `session`, but not its context."""


class Reply(NamedTuple):
    deny: str | None = None
    """Stops the call, and tells the model why. At a prompt, it stops that and tells the user."""
    ask: str | None = None
    """Has the person decide about the call, and tells them why."""
    context: str | None = None
    """Text for the model."""
    notice: str | None = None
    """Text for the user, as a session starts or a turn ends. It doesn't set the model going."""
    input: Mapping[str, object] | None = None
    """Fields that replace those in the call's input, if the agent `replaces_input`."""
    output: str | None = None
    """Text that replaces the event's `output`, if the agent `replaces_output`."""

    def denial(self, event: Event) -> str | None:
        """Return why the call must not run. Where nobody can be asked, a question denies."""
        return self.deny or (None if event.can_ask else self.ask)

    def merge(self, later: "Reply") -> "Reply":
        """Combine two replies. A denial stands alone, texts add up, and a later change wins."""
        if self.deny or later.deny:
            return self if self.deny else later
        return Reply(
            ask=_joined("\n", self.ask, later.ask),
            context=_joined("\n\n", self.context, later.context),
            notice=_joined("\n", self.notice, later.notice),
            input={**(self.input or {}), **(later.input or {})} or None,
            output=self.output if later.output is None else later.output,
        )


def _joined(separator: str, *texts: str | None) -> str | None:
    return separator.join(filter(None, texts)) or None
