"""How to launch the six CLIs that get one combined test each. All speak Anthropic's dialect."""

import json
from pathlib import Path

from tests.rig.agents import DUMMY_KEY, Agent, Launch, Session
from tests.rig.scripted_model import Anthropic, Call, Json


class Other(Agent):
    dialect = Anthropic()
    session_field = "session_id"
    transcript_glob = "none"
    shell_tool = "bash"
    mcp_name = "mcp__{mcp}__{tool}"
    read_tool, edit_tool = "read", "edit"
    edit_fields: tuple[str, str, str]  # For the path, the old text and the new text.

    def call(self, step: Json, cwd: Path) -> Call:
        if "shell" in step:
            return Call(self.shell_tool, {"command": step["shell"], "description": "Run it"})
        if "mcp" in step:
            return Call(self.mcp_name.format(**step), step.get("input", {}))
        if "read" in step:
            return Call(self.read_tool, {self.edit_fields[0]: str(cwd / step["read"])})
        values = str(cwd / step["edit"]), step["old"], step["new"]
        return Call(self.edit_tool, dict(zip(self.edit_fields, values, strict=True)))


class QwenCode(Other):
    shell_tool, read_tool = "run_shell_command", "read_file"
    edit_fields = ("file_path", "old_string", "new_string")

    def launch(self, session: Session, prompt: str, resume: str | None) -> Launch:
        return ["--auth-type", "anthropic", "--yolo", "-o", "stream-json", "-p", prompt], {
            "ANTHROPIC_BASE_URL": session.url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "ANTHROPIC_MODEL": "m",
            "QWEN_CODE_LEGACY_MCP_BLOCKING": "1",  # Our model answers before a server has started.
        }


class CopilotCli(Other):
    mcp_name, read_tool = "{mcp}-{tool}", "view"
    edit_fields = ("path", "old_str", "new_str")

    def launch(self, session: Session, prompt: str, resume: str | None) -> Launch:
        return ["-p", prompt, "--allow-all-tools", "--output-format", "json"], {
            "COPILOT_OFFLINE": "true",
            "COPILOT_ALLOW_ALL": "true",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": session.url,
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
        }


class Pi(Other):
    edit_fields = ("path", "oldText", "newText")

    def launch(self, session: Session, prompt: str, resume: str | None) -> Launch:
        provider = {"baseUrl": session.url, "api": "anthropic-messages", "apiKey": DUMMY_KEY}
        models = {"providers": {"s": provider | {"models": [{"id": "m"}]}}}
        (session.home / ".pi/agent").mkdir(exist_ok=True)
        (session.home / ".pi/agent/models.json").write_text(json.dumps(models))
        argv = ["--provider", "s", "--model", "m", "--mode", "json", "-p", prompt]
        return argv, {"PI_OFFLINE": "1"}


class OpenCode(Other):
    mcp_name = "{mcp}_{tool}"
    edit_fields = ("filePath", "oldString", "newString")

    def __init__(self, name: str, *options: str) -> None:
        self.prefix, self.options = name.upper(), options

    def launch(self, session: Session, prompt: str, resume: str | None) -> Launch:
        options = {"baseURL": f"{session.url}/v1", "apiKey": DUMMY_KEY}
        provider = {"anthropic": {"options": options, "models": {"m": {}}}}
        settings = {"model": "anthropic/m", "provider": provider}
        return ["run", *self.options, "--format", "json", prompt], {
            f"{self.prefix}_CONFIG_CONTENT": json.dumps(settings),
            f"{self.prefix}_DISABLE_MODELS_FETCH": "1",
            f"{self.prefix}_DISABLE_AUTOUPDATE": "1",
            "npm_config_offline": "true",
        }


class Cline(Other):
    mcp_name, edit_tool = "{mcp}__{tool}", "editor"
    edit_fields = ("path", "old_text", "new_text")

    def launch(self, session: Session, prompt: str, resume: str | None) -> Launch:
        settings = {"provider": "anthropic", "apiKey": DUMMY_KEY, "model": "claude-sonnet-4-5"}
        provider = {
            "settings": settings | {"baseUrl": f"{session.url}/v1"},
            "updatedAt": "2026-01-01T00:00:00.000Z",
            "tokenSource": "manual",
        }
        providers = {"lastUsedProvider": "anthropic", "providers": {"anthropic": provider}}
        path = session.home / ".cline/data/settings/providers.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"version": 1} | providers))
        return ["--json", "--act", "--auto-approve", "true", prompt], {}

    def call(self, step: Json, cwd: Path) -> Call:
        if "shell" in step:
            return Call("run_commands", {"commands": [step["shell"]]})
        if "read" in step:
            return Call("read_files", {"files": [{"path": str(cwd / step["read"])}]})
        return super().call(step, cwd)


MORE_AGENTS: dict[str, Agent] = {
    "qwen": QwenCode(),
    "copilot": CopilotCli(),
    "pi": Pi(),
    "opencode": OpenCode("opencode"),
    "kilo": OpenCode("kilo", "--auto"),
    "cline": Cline(),
}
