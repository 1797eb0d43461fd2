"""Run a real coding-agent CLI headless against a scripted model (Linux only).

The CLI gets a throwaway home, an environment built from nothing and a dummy API key. It runs
in new network and PID namespaces, so it reaches only the scripted model and leaves no process
behind. The file system is NOT isolated: scripted commands really run.

Exits 0 if the CLI did for every prompt, 1 if it did not, 2 if the rig refused to run.
"""

from __future__ import annotations

import argparse
import fcntl
import json
import os
import pwd
import shlex
import shutil
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tests.rig.agents import AGENTS, Agent, Session
from tests.rig.prompt_cache import PromptCache
from tests.rig.scripted_model import Call, Fault, Json, ScriptedModel

OUTER_NAMESPACE = "DRIVE_AGENT_OUTER_NETNS"
SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP = 0x8913, 0x8914, 0x1
TOOL_STEPS = {"shell", "read", "write", "edit", "mcp"}


class Refused(Exception):
    """The run would not be safe, or cannot start."""


@dataclass
class Turn:
    """One user prompt and the model's replies to it."""

    prompt: str
    replies: list[Call | str | Fault] = field(default_factory=list)
    before: str | None = None  # A shell line to run first.
    may_fail: bool = False


def parse_script(steps: list[Json], agent: Agent, cwd: Path) -> list[Turn]:
    turns: list[Turn] = []
    for step in steps:
        if "cue" in step:
            continue
        try:
            if "prompt" in step:
                turns.append(Turn(step["prompt"], [], step.get("before"), "may_fail" in step))
            elif "status" in step or "stall" in step:
                turns[-1].replies.append(Fault(**step))
            elif "say" in step:
                turns[-1].replies.append(step["say"])
            elif TOOL_STEPS.intersection(step):
                turns[-1].replies.append(agent.call(step, cwd))
            else:
                turns[-1].replies.append(Call(step["tool"], step["input"]))
        except (KeyError, TypeError) as error:
            raise Refused(f"bad step {json.dumps(step)}: {error!r}") from error
        except IndexError:
            break
    if not turns:
        raise Refused('the script must start with a {"prompt": ...} step')
    return turns


def check_home(home: Path) -> None:
    """Refuse a home that is or holds the user's own, or whose agent folders lead out of it."""
    if Path(pwd.getpwuid(os.getuid()).pw_dir).resolve().is_relative_to(home):
        raise Refused(f"--home {home} is or contains your real home")
    for name in AGENTS:
        if not (home / f".{name}").resolve().is_relative_to(home):
            raise Refused(f"{home}/.{name} is a link out of --home")


def isolate() -> None:
    """Re-execute under unshare; once inside, bring loopback up and check nothing else is."""
    namespace = os.readlink("/proc/self/ns/net")
    if os.environ.get(OUTER_NAMESPACE, namespace) == namespace:
        unshare = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        if os.geteuid() != 0:
            unshare.append("--map-root-user")
        probe = subprocess.run([*unshare, "true"], capture_output=True, text=True, check=False)
        if probe.returncode:
            raise Refused(f"cannot create namespaces: {probe.stderr.strip()}")
        os.environ[OUTER_NAMESPACE] = namespace
        os.execvp("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]])
    with socket.socket() as control:
        for _, name in socket.if_nameindex():
            reply = fcntl.ioctl(control, SIOCGIFFLAGS, struct.pack("16s24x", name.encode()))
            if name != "lo" and struct.unpack_from("16xH", reply)[0] & IFF_UP:
                raise Refused(f"not isolated: interface {name} is up")
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def base_environment(options: argparse.Namespace) -> dict[str, str]:
    """Build the CLI's environment from nothing; only the location of node is inherited."""
    for name in (f".{options.agent}", "tmp", "run"):
        (options.home / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    node = shutil.which("node")
    path = [*options.path, *([Path(node).parent] if node else []), "/usr/local/bin", os.defpath]
    return {
        "HOME": str(options.home),
        "TMPDIR": str(options.home / "tmp"),
        "XDG_RUNTIME_DIR": str(options.home / "run"),
        "PATH": os.pathsep.join(map(str, path)),
        "SHELL": shutil.which("bash", path=os.defpath) or "/bin/sh",
        "LANG": "C.UTF-8",
        "TERM": "dumb",
    }


def execute(argv: list[str], env: dict[str, str], options: argparse.Namespace) -> int | None:
    """Append the CLI's output to the files in --out; return its exit code, None on timeout."""
    # Files, not pipes: a background command may hold a pipe open after the CLI exits.
    with (options.out / "stdout").open("ab") as out, (options.out / "stderr").open("ab") as err:
        try:
            return subprocess.call(
                argv, cwd=options.cwd, env=env, timeout=options.timeout,
                stdin=subprocess.DEVNULL, stdout=out, stderr=err,
            )  # fmt: skip
        except subprocess.TimeoutExpired:
            return None


def stand_in_folder(session: Session, options: argparse.Namespace) -> Path:
    """It holds the CLI under its usual name, pointed at the scripted model."""
    stand_in = options.out / "bin" / options.agent
    stand_in.parent.mkdir(exist_ok=True)
    extra = shlex.join(AGENTS[options.agent].model_options(session))
    stand_in.write_text(f'#!/bin/sh\nexec {shlex.quote(options.bin)} "$@" {extra}\n')
    stand_in.chmod(0o755)
    return stand_in.parent


def last_session_id(stdout: Path, key: str) -> str | None:
    for line in reversed(stdout.read_bytes().split(b"\n")):
        try:
            return str(json.loads(line)[key])
        except (ValueError, KeyError, TypeError):
            continue
    return None


def write_jsonl(path: Path, rows: Iterable[Json]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def describe(call: Call, model: ScriptedModel) -> Json:
    result = model.result_of(call)
    return asdict(call) | {"result": result and result.text, "is_error": result and result.is_error}


def drive(options: argparse.Namespace, steps: list[Json], turns: list[Turn]) -> bool:
    agent, out = AGENTS[options.agent], options.out
    out.mkdir(parents=True, exist_ok=True)
    for name in ("stdout", "stderr"):
        (out / name).write_bytes(b"")
    env = base_environment(options)
    model = ScriptedModel(agent.dialect)
    model.needs_tools = not options.shell
    model.cued = {step["cue"]: step["say"] for step in steps if "cue" in step}
    servers = sorted({step["mcp"] for step in steps if "mcp" in step})
    session_id, runs = options.resume, []
    with model.serve() as url:
        session = Session(
            options.home, url, options.approve, servers, options.agent_arg, options.proxy
        )
        env["PATH"] = f"{stand_in_folder(session, options)}{os.pathsep}{env['PATH']}"
        model.run_line = lambda line: execute(["sh", "-c", line], env, options)
        if options.proxy:
            model.cache = PromptCache()
            env |= {f"JOUET_PROXY_{api}_URL": url for api in ("ANTHROPIC", "OPENAI", "CHATGPT")}
            if model.run_line(f"jouet proxy on {options.agent} --yes") != 0:
                raise Refused(f"the proxy is not on: {(out / 'stderr').read_text()}")
        for turn in turns:
            if turn.before:
                model.run_line(turn.before)
            model.pending = list(turn.replies)
            argv, agent_env = agent.launch(session, turn.prompt, session_id)
            argv = [options.bin, *argv]
            if options.shell:
                argv = ["bash", "-o", "pipefail", "-c", turn.prompt]
            started = time.monotonic()
            code = execute(argv, env | agent_env | dict(options.env), options)
            seconds, unplayed = round(time.monotonic() - started, 2), len(model.pending)
            runs.append({"exit_code": code, "seconds": seconds, "unplayed_steps": unplayed})
            session_id = last_session_id(out / "stdout", agent.session_field) or session_id
            runs[-1]["as_expected"] = code == 0 or turn.may_fail
            if not runs[-1]["as_expected"]:
                break
        if options.until:
            wait = ["sh", "-c", f"until {options.until}; do sleep 0.5; done >/dev/null"]
            if execute(wait, env | dict(options.env), options) is None:
                raise Refused(f"--until {options.until} never held")
    time.sleep(options.linger)

    transcripts = options.home.glob(agent.transcript_glob.format(id=session_id or "none"))
    transcript = max(transcripts, key=lambda path: path.stat().st_size, default=None)
    calls = [reply for turn in turns for reply in turn.replies if isinstance(reply, Call)]
    result = {
        "session_id": session_id,
        "transcript_path": transcript and str(transcript),
        "prompts": runs,
        "cache": [use._asdict() for use in model.uses],
        "hang_ups": model.hang_ups,
        "calls": [describe(call, model) for call in calls],
    }
    (out / "result.json").write_text(json.dumps(result, indent=2) + "\n")
    write_jsonl(out / "requests.jsonl", model.requests)
    write_jsonl(out / "seen.jsonl", ({"request": i, **asdict(p)} for p, i in model.seen().items()))
    return all(run["as_expected"] for run in runs)


def assignment(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def real_path(text: str) -> Path:
    return Path(text).resolve()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("agent", choices=AGENTS)
    add("--bin", required=True, help="the CLI's executable")
    add("--home", required=True, type=real_path, help="throwaway home, created if missing")
    add("--cwd", required=True, type=real_path, help="directory the agent works in")
    add(
        "--script",
        required=True,
        type=real_path,
        help="JSON steps; see docs/development/testing.md",
    )
    add("--out", required=True, type=real_path, help="directory for the results")
    add("--path", action="append", default=[], type=real_path, help="prepend to the CLI's PATH")
    add("--env", action="append", default=[], type=assignment, metavar="NAME=VALUE")
    add("--shell", action="store_true", help="each prompt is a shell line that starts the CLI")
    add("--proxy", action="store_true", help="go through jouet's proxy, and simulate a cache")
    add("--resume", metavar="SESSION_ID", help="continue a session from an earlier run")
    add("--no-approve", dest="approve", action="store_false", help="pre-approve no tools")
    add("--agent-arg", action="append", default=[], help="pass on, as in --agent-arg=--model=x")
    add("--timeout", type=float, default=120, help="seconds allowed for each prompt")
    add("--until", metavar="LINE", help="keep the model up afterwards, until this line succeeds")
    add("--linger", type=float, default=0, help="seconds left to detached processes afterwards")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    try:
        check_home(options.home)
        binary = shutil.which(options.bin)
        if binary is None:
            raise Refused(f"--bin {options.bin} is not an executable")
        options.bin = os.path.abspath(binary)
        steps = json.loads(options.script.read_text())
        turns = parse_script(steps, AGENTS[options.agent], options.cwd)
        isolate()
        return 0 if drive(options, steps, turns) else 1
    except (Refused, OSError, json.JSONDecodeError) as error:
        print(f"drive_agent: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
