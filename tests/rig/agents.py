"""What differs between the agent CLIs: how to launch each, and what its tools are called."""

from __future__ import annotations

import json
import shlex
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from tests.rig.scripted_model import Anthropic, Call, Dialect, Gemini, Json, Responses

DUMMY_KEY = "dummy-key"

Launch = tuple[list[str], dict[str, str]]  # the CLI's arguments and its extra environment


@dataclass(frozen=True)
class Session:
    home: Path
    url: str  # of the scripted model
    approve: bool
    mcp_servers: list[str]  # those the script calls
    extra_args: list[str]
    proxied: bool = False  # The CLI is left to find the model through its own settings.


class Agent(ABC):
    dialect: Dialect
    session_field: str  # holds the session id in the CLI's JSON output
    transcript_glob: str  # under the home; {id} is the session id

    @abstractmethod
    def launch(self, session: Session, prompt: str, resume: str | None) -> Launch:
        """How to run one prompt headless."""

    def model_options(self, session: Session) -> list[str]:
        """What any run needs, besides its environment, to reach the scripted model."""
        return []

    @abstractmethod
    def call(self, step: Json, cwd: Path) -> Call:
        """Translate a shell, read, write, edit or mcp step into this CLI's tool call."""


def file_call(step: Json, cwd: Path, read: str, write: str, edit: str) -> Call:
    """Claude Code and Gemini name their file tools differently but take the same arguments."""
    if "read" in step:
        return Call(read, {"file_path": str(cwd / step["read"])})
    if "write" in step:
        return Call(write, {"file_path": str(cwd / step["write"]), "content": step["content"]})
    change = {"old_string": step["old"], "new_string": step["new"]}
    return Call(edit, {"file_path": str(cwd / step["edit"]), **change, **step.get("input", {})})


class ClaudeCode(Agent):
    dialect = Anthropic()
    session_field = "session_id"
    transcript_glob = ".claude/projects/*/{id}.jsonl"

    def launch(self, session: Session, prompt: str, resume: str | None) -> Launch:
        argv = ["-p", prompt, "--output-format", "stream-json", "--verbose"]
        argv += ["--include-hook-events", "--permission-mode", "default"]
        if resume:
            argv += ["--resume", resume]
        if session.approve:
            servers = [f"mcp__{name}" for name in session.mcp_servers]
            argv += ["--allowedTools", ",".join(["Bash", "Read", "Edit", "Write", *servers])]
        return argv + session.extra_args, {
            "CLAUDE_CODE_TMPDIR": str(session.home / "tmp"),
            **({} if session.proxied else {"ANTHROPIC_BASE_URL": session.url}),
            "ANTHROPIC_API_KEY": "sk-ant-" * session.proxied + DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def call(self, step: Json, cwd: Path) -> Call:
        if "shell" in step:
            return Call("Bash", {"command": step["shell"], **step.get("input", {})})
        if "mcp" in step:
            return Call(f"mcp__{step['mcp']}__{step['tool']}", step.get("input", {}))
        return file_call(step, cwd, "Read", "Write", "Edit")


class Codex(Agent):
    dialect = Responses()
    session_field = "thread_id"
    transcript_glob = ".codex/sessions/**/rollout-*-{id}.jsonl"

    def model_options(self, session: Session) -> list[str]:
        # Settings go on the command line, so config.toml stays the test's own.
        settings = {
            "model_provider": "scripted",
            "model_providers.scripted.name": "scripted",
            "model_providers.scripted.base_url": f"{session.url}/v1",
            "model_providers.scripted.env_key": "OPENAI_API_KEY",
            "model_providers.scripted.wire_api": "responses",
            "check_for_update_on_startup": False,
            "analytics.enabled": False,
            "feedback.enabled": False,
            "features.plugins": False,
        }
        if session.proxied:
            settings = {key: value for key, value in settings.items() if "provider" not in key}
        pairs = (f"{key}={json.dumps(value)}" for key, value in settings.items())
        return [word for pair in pairs for word in ("-c", pair)]

    def launch(self, session: Session, prompt: str, resume: str | None) -> Launch:
        sandbox = "workspace-write" if session.approve else "read-only"
        argv = ["exec", "--json", "--skip-git-repo-check", "-c", f'sandbox_mode="{sandbox}"']
        if session.mcp_servers:
            # Codex would go on without a server after a second, and our model answers at once.
            argv += ["-c", "mcp_optional_startup_grace_ms=0"]
        argv += [*self.model_options(session), *session.extra_args]
        if resume:
            argv += ["resume", resume]
        return [*argv, prompt], {
            "CODEX_API_KEY" if session.proxied else "OPENAI_API_KEY": DUMMY_KEY
        }

    def call(self, step: Json, cwd: Path) -> Call:
        argument: Json | str
        if "shell" in step:
            tool, argument = "exec_command", {"cmd": step["shell"], **step.get("input", {})}
        elif "read" in step:  # Codex has no read tool
            tool, argument = "exec_command", {"cmd": shlex.join(["cat", step["read"]])}
        elif "mcp" in step:
            tool, argument = f"mcp__{step['mcp']}__{step['tool']}", step.get("input", {})
        else:
            tool, argument = "apply_patch", self._patch(step)
        # The default model reaches every tool through `exec`, which runs JavaScript.
        return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")

    @staticmethod
    def _patch(step: Json) -> str:
        if "write" in step:
            lines = [f"*** Add File: {step['write']}"]
            lines += [f"+{line}" for line in step["content"].splitlines()]
        else:
            lines = [f"*** Update File: {step['edit']}", "@@"]
            lines += [f"-{line}" for line in step["old"].splitlines()]
            lines += [f"+{line}" for line in step["new"].splitlines()]
        return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


class GeminiCli(Agent):
    dialect = Gemini()
    session_field = "session_id"
    transcript_glob = ".gemini/tmp/*/chats/session-*-{id:.8}.jsonl"

    def launch(self, session: Session, prompt: str, resume: str | None) -> Launch:
        # Gemini has no command-line settings, so these join the throwaway home's own.
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        path = session.home / ".gemini" / "settings.json"
        own = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps(settings | own, indent=2))
        argv = ["-p", prompt, "--output-format", "stream-json"]
        argv += ["--approval-mode", "yolo" if session.approve else "default"]
        if resume:
            argv += ["--resume", resume]
        return argv + session.extra_args, {
            "GOOGLE_GEMINI_BASE_URL": session.url,
            "GEMINI_API_KEY": DUMMY_KEY,
            "GEMINI_MODEL": "flash",  # the default, "auto", first asks a routing model
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def call(self, step: Json, cwd: Path) -> Call:
        if "shell" in step:
            return Call("run_shell_command", {"command": step["shell"], **step.get("input", {})})
        if "mcp" in step:
            return Call(f"mcp_{step['mcp']}_{step['tool']}", step.get("input", {}))
        if "edit" in step:
            step = {**step, "input": {"instruction": "Apply the change.", **step.get("input", {})}}
        return file_call(step, cwd, "read_file", "write_file", "replace")


AGENTS: dict[str, Agent] = {"claude": ClaudeCode(), "codex": Codex(), "gemini": GeminiCli()}
