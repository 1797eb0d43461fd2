"""Builders of transcripts as Claude Code and Codex write them.

    path = Claude(home).prompt("fix it").shell("make", exit_code=2, output="boom").write()

Both have `prompt`, `say`, `shell`, `read`, `edit`, `refuse`, `interrupt`, `compact` and `wait`.
Whatever the model does is one request, which uses `tokens`: input, cache read, cache write, output.
"""

import json
import os
import re
import sys
import time
import uuid
from datetime import UTC, datetime
from itertools import count

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

TOKENS = (10, 100, 0, 5)
REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."

_numbers = count(1)


class Transcript:
    def __init__(self, home, id=None, cwd="/src/app", at=None, parent=None):
        self.home, self.cwd, self.parent = home, str(cwd), parent
        self.id = id or str(uuid.uuid4())
        self.at = time.time() - 3600 if at is None else at
        self.records = []

    def wait(self, seconds):
        self.at += seconds
        return self

    def raw(self, *records):
        """Records as they are, or lines as bytes."""
        self.records += records
        return self

    def write(self, path=None, *, modified=None):
        """To where the agent keeps it, unless `path` is given. A `.zst` is compressed."""
        path = path or self.path
        lines = (r if isinstance(r, bytes) else json.dumps(r).encode() for r in self.records)
        content = b"".join(line + b"\n" for line in lines)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(zstd.compress(content) if path.suffix == ".zst" else content)
        if modified is not None:
            os.utime(path, (modified, modified))
        return path

    @property
    def timestamp(self):
        moment = datetime.fromtimestamp(self.at, UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Claude(Transcript):
    """With `parent`, a subagent's file."""

    @property
    def path(self):
        project = self.home / ".claude/projects" / re.sub(r"\W", "-", self.cwd)
        if self.parent:
            return project / self.parent / "subagents" / f"agent-{self.id}.jsonl"
        return project / f"{self.id}.jsonl"

    def record(self, type, **fields):
        common = {"type": type, "uuid": str(uuid.uuid4()), "timestamp": self.timestamp}
        common |= {"sessionId": self.parent or self.id, "cwd": self.cwd}
        common |= {"isSidechain": True, "agentId": self.id} if self.parent else {}
        return self.raw(common | fields)

    def prompt(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def reply(self, block, tokens=TOKENS, id=None, model="claude-test"):
        names = ("input", "cache_read_input", "cache_creation_input", "output")
        usage = {f"{name}_tokens": n for name, n in zip(names, tokens, strict=True)}
        message = {"id": id or f"msg_{next(_numbers)}", "role": "assistant", "model": model}
        return self.record("assistant", message=message | {"content": [block], "usage": usage})

    def say(self, text, **options):
        return self.reply({"type": "text", "text": text}, **options)

    def tool(
        self,
        name,
        input,
        output="",
        *,
        error=False,
        seconds=1,
        id=None,
        tokens=TOKENS,
        details=None,
    ):
        """With `output=None` the call has no result."""
        id = id or f"toolu_{next(_numbers)}"
        self.reply({"type": "tool_use", "id": id, "name": name, "input": input}, tokens)
        if output is None:
            return self
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": error}
        return self.wait(seconds).prompt([result], toolUseResult=details)

    def shell(self, command, output="", exit_code=0, **options):
        output = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.tool("Bash", {"command": command}, output, error=bool(exit_code), **options)

    def read(self, path, output="text", **options):
        return self.tool("Read", {"file_path": str(path)}, output, **options)

    def edit(self, path, **options):
        return self.tool("Edit", {"file_path": str(path)}, "updated", **options)

    def refuse(self, command, reason=None):
        said = f" To tell you how to proceed, the user said:\n{reason}" if reason else ""
        return self.tool("Bash", {"command": command}, REFUSAL + said, error=True)

    def interrupt(self):
        return self.prompt([{"type": "text", "text": "[Request interrupted by user]"}])

    def compact(self):
        self.record("system", subtype="compact_boundary")
        return self.prompt("The conversation so far.", isCompactSummary=True)


class Codex(Transcript):
    """With `parent`, a subagent's rollout. `meta` adds to its first record."""

    def __init__(self, *args, meta=None, **options):
        super().__init__(*args, **options)
        self.total = (0, 0, 0, 0)
        spawn = {"subagent": {"thread_spawn": {"parent_thread_id": self.parent}}}
        source = spawn if self.parent else "cli"
        self.record("session_meta", id=self.id, cwd=self.cwd, source=source, **meta or {})
        self.record("turn_context", cwd=self.cwd, model="gpt-test")

    @property
    def path(self):
        name = f"rollout-2026-01-02T03-04-05-{self.id}.jsonl"
        return self.home / ".codex/sessions/2026/01/02" / name

    def record(self, kind, /, **payload):
        return self.raw({"timestamp": self.timestamp, "type": kind, "payload": payload})

    def item(self, type, **fields):
        return self.record("response_item", type=type, **fields)

    def event(self, type, **fields):
        return self.record("event_msg", type=type, **fields)

    def count(self, tokens=TOKENS):
        def usage(fresh, read, written, output):
            cache = {"cached_input_tokens": read, "cache_write_input_tokens": written}
            return {"input_tokens": fresh + read + written, "output_tokens": output, **cache}

        self.total = tuple(map(sum, zip(self.total, tokens, strict=True)))
        info = {"total_token_usage": usage(*self.total), "last_token_usage": usage(*tokens)}
        return self.event("token_count", info=info)

    def message(self, role, text):
        return self.item("message", role=role, content=[{"type": "input_text", "text": text}])

    def prompt(self, text):
        return self.message("user", text).event("user_message", message=text)

    def say(self, text, tokens=TOKENS):
        return self.message("assistant", text).count(tokens)

    def tool(self, name, arguments, output="", *, seconds=1, id=None, tokens=TOKENS):
        """`arguments` as text makes a custom tool's call. With `output=None` it has no result."""
        id = id or f"call_{next(_numbers)}"
        custom = isinstance(arguments, str)
        kind = "custom_tool_call" if custom else "function_call"
        given = {"input": arguments} if custom else {"arguments": json.dumps(arguments)}
        self.item(kind, name=name, call_id=id, **given).count(tokens)
        if output is None:
            return self
        return self.wait(seconds).item(f"{kind}_output", call_id=id, output=output)

    def shell(self, command, output="", exit_code=0, *, seconds=1, running=None, **options):
        """`running` is the id of a process that goes on, for `poll` to ask after."""
        text = _status(output, exit_code, seconds, running)
        return self.tool("exec_command", {"cmd": command}, text, seconds=seconds, **options)

    def poll(self, process, output="", exit_code=None, seconds=1):
        text = _status(output, exit_code, seconds, process if exit_code is None else None)
        return self.tool("write_stdin", {"session_id": process}, text, seconds=seconds)

    def read(self, path, output="text", **options):
        return self.shell(f"cat {path}", output, **options)

    def edit(self, path, **options):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch"
        return self.tool("apply_patch", patch, "Success.", **options)

    def refuse(self, command):
        return self.tool("exec_command", {"cmd": command}, "exec command rejected by user")

    def interrupt(self):
        self.message("user", "<turn_aborted>\nThe user interrupted.\n</turn_aborted>")
        return self.event("turn_aborted", reason="interrupted")

    def compact(self):
        return self.record("compacted", message="The conversation so far.")


def _status(output, exit_code, seconds, running):
    state = f"running with session ID {running}" if running else f"exited with code {exit_code}"
    return f"Chunk ID: 1a2b3c\nWall time: {seconds:.4f} seconds\nProcess {state}\nOutput:\n{output}"
