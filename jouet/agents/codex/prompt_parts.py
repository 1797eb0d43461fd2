"""Tell what Codex puts into its prompts. A fork carries its parent's records, so they count."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Raw, ValidationError

from jouet.agents import context_parts
from jouet.agents.codex import records
from jouet.agents.codex.records import DEFINITION, Payload, Record
from jouet.agents.codex.transcript import CALLS, NOT_TYPED
from jouet.agents.context_parts import SYSTEM, Added, Complete, Fact, Loaded, Part, Used
from jouet.agents.description import Env, describe
from jouet.agents.transcript import Compaction, Header, ToolCall
from jouet.base.places import Places

FILES = ("AGENTS.override.md", "AGENTS.md")
AFTER_THE_USERS = "\n\n--- project-doc ---\n\n"
SKILL_READ = re.compile(r"/([\w.-]++)/SKILL\.md")
SKILL_TYPED = re.compile(r"<skill>\s*<name>([^<]++)")


class Facts:
    def __init__(self, header: Header) -> None:
        self.base = ""
        """The system prompt, which a message may repeat."""
        self.thought = 0

    def of(self, line: int, record: Record) -> Iterator[Fact]:
        if (payload := record.payload) is None:
            return
        if record.type == "session_meta":
            yield Complete(("instructions", "skill"))
        if record.type == "response_item":
            yield from _item(payload, self.base, line, early=True)
        elif record.type == "compacted":
            with suppress(ValidationError, UnicodeDecodeError):
                for item in records.ITEMS.decode(payload.replacement_history or b"[]"):
                    yield from _item(item, self.base, line, early=False)
            yield Compaction(line, None)
        elif isinstance(payload.base_instructions, records.Part):
            self.base = payload.base_instructions.text
            yield Loaded(line, SYSTEM, len(self.base))
        elif payload.info and (total := payload.info.total_token_usage):
            before, self.thought = self.thought, total.reasoning_output_tokens or 0
            tokens = max(self.thought - before, 0)
            yield Added(line, "thinking", tokens * context_parts.CHARACTERS_PER_TOKEN)


def owners(call: ToolCall) -> list[Part]:
    skills = [_of_skill(name) for name in SKILL_READ.findall(call.command or "")]
    # Where Codex has `exec`, the model reaches these tools through it.
    cell: list[Part] = [] if call.tool == "other" else [("tool", "exec")]
    return [_of_tool(call.name), *skills, *cell]


def instruction_files(start: context_parts.Start) -> Iterator[Path]:
    own = describe("codex").folder(start.env)
    fallbacks = start.settings(own / "config.toml").get("project_doc_fallback_filenames")
    for folder in (own, *context_parts.down_to(start.project)):
        names = FILES if folder == own else (*FILES, *context_parts.file_names(fallbacks))
        yield from [folder / name for name in names if context_parts.text_of(folder / name)][:1]


def skill_folders(env: Env, project: Path | None) -> Iterator[Path]:
    own = describe("codex").folder(env)
    yield from (own / "skills", Places.of(env).home / ".agents/skills")
    for folder in context_parts.down_to(project):
        yield from (folder / ".codex/skills", folder / ".agents/skills")


def _of_tool(name: str) -> Part:
    if name.startswith("mcp__"):
        return "server", name.split("__")[1].replace("-", "_")
    return "tool", name


def _of_skill(name: str) -> Part:
    # A plugin's skill is listed as `plugin:skill`, and read from a folder named `skill`.
    return "skill", name.rpartition(":")[2]


def _item(item: Payload, base: str, line: int, *, early: bool) -> Iterator[Fact]:
    if item.type in CALLS:
        yield Added(line, "inputs", len(item.arguments) + len(item.input), early)
    elif item.tools:
        with suppress(ValidationError, UnicodeDecodeError):
            yield from _definitions(records.TOOLS.decode(item.tools), line)
    elif item.role == "assistant":
        yield Added(line, "agent", len(records.text_of(item.content)), early)
    elif item.role and item.content:
        content = item.content
        for text in [content] if isinstance(content, str) else [part.text for part in content]:
            if text != base:
                yield from _told(text, item.role, line)


def _definitions(tools: list[Raw], line: int) -> Iterator[Fact]:
    if tools:
        yield Complete(("server",))
    for sent in tools:
        outer = DEFINITION.decode(sent)
        for one in outer.tools or [sent]:
            tool = DEFINITION.decode(one)
            part = _of_tool(outer.name if outer.name.startswith("mcp__") else tool.name)
            yield Loaded(line, part, len(one), f"{outer.name} {tool.name}", tool.description)


def _told(text: str, role: str, line: int) -> Iterator[Fact]:
    if text.startswith("# AGENTS.md instructions"):
        body = text.partition("<INSTRUCTIONS>\n")[2].rpartition("\n</INSTRUCTIONS>")[0]
        users, _, projects = body.rpartition(AFTER_THE_USERS)
        yield Loaded(line, ("instructions", "~/AGENTS.md"), len(users))
        yield Loaded(line, ("instructions", "AGENTS.md"), len(projects))
    elif text.startswith("<skills_instructions>"):
        listing = text.partition("### Available skills")[2].partition("\n### ")[0]
        listing = listing.removesuffix("</skills_instructions>")
        yield Loaded(line, SYSTEM, len(text) - len(listing), "skills")
        for name, size, about in context_parts.entries(listing):
            yield Loaded(line, _of_skill(name), size, name, about.partition("(file: ")[0])
    elif text.startswith("<tools>\nDeferred"):
        yield Complete(("server",))
        for name, size, about in context_parts.entries(text.removesuffix("</tools>")):
            part = _of_tool(name) if name.startswith("mcp__") else SYSTEM
            yield Loaded(line, part, size, f"deferred {name}", about if part != SYSTEM else "")
    else:
        typed = role == "user" and not NOT_TYPED.match(text)
        yield Added(line, "user" if typed else "attachments", len(text))
        if skill := SKILL_TYPED.match(text):
            yield Used(line, _of_skill(skill[1]))
