"""`agent` is each real CLI in turn, living in the test's home and working in its repository."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.rig.agents import AGENTS
from tests.rig.more_agents import MORE_AGENTS
from tests.support.repos import Repo
from tests.support.sandbox import BIN, GIT_BIN, PROJECT, run

CLIS = PROJECT / ".tools/npm/node_modules/.bin"
NODE = shutil.which("node")  # Found before a test's environment is sealed.
# These need a newer Node, which `make test-agents` installs beside them.
MORE = Path(os.environ.get("JOUET_TEST_MORE_AGENTS") or PROJECT / ".tools/more-agents")
# They are installed without their scripts, one of which would put this link in place.
UNLINKED = {"opencode": "opencode-linux-*/bin/opencode"}


@dataclass
class Played:
    """What came of one script."""

    session: str
    results: list[str]  # What the model got back from each call, in order.
    seen: str  # All the text that reached the model.
    requests: list[dict]  # As the model received them.
    out: str  # What was printed.
    result: dict  # All of result.json.


@dataclass
class RealAgent:
    name: str
    home: Path
    repo: Repo
    scratch: Path
    program: Path
    node: str
    prompt: str = "Get to work."

    on_path = ()
    """More folders for the CLI's PATH."""

    def play(
        self,
        *steps,
        writable=(),
        shell=None,
        cwd=None,
        env=None,
        approve=True,
        until=None,
        proxy=False,
        args=(),
    ):
        """Run one session. A step is a shell command, or any step in docs/development/testing.md.

        `writable` names folders that Codex's sandbox is to let commands write. `shell` is a
        command line that starts the CLI itself, to run in place of the usual session. `env` adds
        to the CLI's environment. What the hooks have started lives on `until` that line succeeds.
        """
        script, out = self.scratch / "script.json", self.scratch / "played"
        steps = [{"shell": step} if isinstance(step, str) else step for step in steps]
        script.write_text(json.dumps([{"prompt": shell or self.prompt}, *steps]))
        options = [f"--bin={self.program}", f"--home={self.home}"]
        options += [f"--cwd={cwd or self.repo.path}"]
        switches = ("JOUET_LEARN", "JOUET_CONTEXT_SUGGEST", "JOUET_RECALL_BACKGROUND")
        quiet = {name: os.environ[name] for name in switches}
        env = quiet | (env or {})
        options += [f"--env={name}={value}" for name, value in env.items()]
        options += [f"--agent-arg={argument}" for argument in args]
        if until:
            options.append(f"--until={until}")
        if self.node != NODE:
            options.append(f"--path={os.path.dirname(self.node)}")
        options += [f"--script={script}", f"--out={out}", f"--path={BIN}", f"--path={GIT_BIN}"]
        options += [f"--path={folder}" for folder in self.on_path]
        if not approve:
            options.append("--no-approve")
        if proxy:
            options.append("--proxy")
        if shell:
            options.append("--shell")
        if self.name == "codex":
            options += [f"--agent-arg=--add-dir={folder}" for folder in writable]

        path = os.pathsep.join([os.environ["PATH"], os.path.dirname(self.node)])
        rig = (sys.executable, "-m", "tests.rig.drive_agent", self.name, *options)
        done = run(*rig, cwd=PROJECT, env={"PATH": path}, code=None)
        assert done.code == 0, done.err or (out / "stderr").read_text()

        result = json.loads((out / "result.json").read_text())
        assert not any(prompt["unplayed_steps"] for prompt in result["prompts"])
        with (out / "seen.jsonl").open() as pieces:
            seen = "\n".join(json.loads(piece)["text"] for piece in pieces)
        with (out / "requests.jsonl").open() as lines:
            requests = [json.loads(line) for line in lines]
        results = [call["result"] for call in result["calls"]]
        printed = (out / "stdout").read_text()
        return Played(result["session_id"], results, seen, requests, printed, result)


@pytest.fixture(params=AGENTS)
def agent(request, home, repo, tmp_path):
    assert NODE and (CLIS / request.param).exists(), "`make test-agents` installs the agents"
    (home / f".{request.param}").mkdir()
    # Codex runs commands in a login shell, whose system profile sets PATH afresh.
    (home / ".profile").write_text(f'PATH="{tmp_path}/played/bin:{BIN}:{GIT_BIN}:$PATH"\n')
    return RealAgent(request.param, home, repo, tmp_path, CLIS / request.param, NODE)


@pytest.fixture(params=MORE_AGENTS)
def other_agent(request, home, repo, tmp_path):
    name = request.param
    programs = sorted((MORE / "node_modules").glob(UNLINKED.get(name, f".bin/{name}")), key=str)
    assert programs, "`make test-agents` installs the agents"
    return RealAgent(name, home, repo, tmp_path, programs[-1], str(MORE / "node/bin/node"))
