"""Builders of transcripts as Gemini CLI and Cursor write them."""

import json
import re
import uuid

from tests.support.transcripts import Transcript

USAGE = {"input": 110, "cached": 100, "output": 5, "thoughts": 2, "tool": 0, "total": 117}


class Gemini(Transcript):
    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.about = {"sessionId": self.id, "projectHash": "0" * 64, "startTime": self.timestamp}
        self.raw(self.about | {"kind": "subagent" if self.parent else "main"})
        self.project = self.home / ".gemini/tmp/app"
        self.project.mkdir(parents=True, exist_ok=True)
        (self.project / ".project_root").write_text(self.cwd)

    @property
    def path(self):
        name = f"{self.parent}/{self.id}" if self.parent else f"session-2026-01-02-{self.id[:8]}"
        return self.project / f"chats/{name}.jsonl"

    def message(self, type, content, **fields):
        common = {"id": str(uuid.uuid4()), "timestamp": self.timestamp}
        return self.raw(common | {"type": type, "content": content} | fields)

    def prompt(self, text):
        return self.message("user", [{"text": text}])

    def say(self, text):
        return self.message("gemini", text, tokens=USAGE, model="gemini-test")

    def tool(self, name, args, response, status="success", shown=""):
        """The message is written three times: bare, with the call, and with its result."""
        message = self.say("").records[-1]
        call = {"id": f"{name}__{uuid.uuid4().hex}", "name": name, "args": args}
        scheduled = call | {"status": "scheduled", "timestamp": self.timestamp}
        result = [{"functionResponse": {"id": call["id"], "response": response}}]
        ended = {"status": status, "timestamp": self.wait(2).timestamp, "resultDisplay": shown}
        self.raw(message | {"toolCalls": [scheduled]})
        self.raw(message | {"toolCalls": [call | ended | {"result": result}]})
        return self.message("user", result).raw({"$set": {"lastUpdated": self.timestamp}})

    def shell(self, command, output="", exit_code=0):
        status = f"\nExit Code: {exit_code}" if exit_code else ""
        text = f"Output: {output or '(empty)'}{status}\nProcess Group PGID: 7"
        response = {"output": f"<untrusted_context>\n{text}\n</untrusted_context>"}
        return self.tool("run_shell_command", {"command": command}, response, shown=output)

    def write_document(self):
        """The older format, which holds the last version of each message."""
        messages = {record["id"]: record for record in self.records if "id" in record}
        path = self.path.with_suffix(".json")
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(self.about | {"messages": [*messages.values()]}, indent=2))
        return path


class Cursor(Transcript):
    @property
    def path(self):
        project = self.home / ".cursor/projects" / re.sub(r"[\W_]+", "-", self.cwd).strip("-")
        folder = f"{self.parent}/subagents" if self.parent else self.id
        return project / "agent-transcripts" / folder / f"{self.id}.jsonl"

    def message(self, role, *blocks):
        return self.raw({"role": role, "message": {"content": blocks}})

    def prompt(self, text, when="Friday, Jan 2, 2026, 1:11 PM (UTC+5:30)"):
        wrapped = f"<timestamp>{when}</timestamp>\n<user_query>\n{text}\n</user_query>"
        return self.message("user", {"type": "text", "text": wrapped})

    def say(self, text):
        return self.message("assistant", {"type": "text", "text": f"{text}\n\n[REDACTED]"})

    def tool(self, name, input):
        return self.message("assistant", {"type": "tool_use", "name": name, "input": input})

    def shell(self, command):
        return self.tool("Shell", {"command": command})
