"""An agent is one package and its name in `NAMES`, as docs/development/architecture.md says."""

import shutil
import sys

from tests.support.hooks import NO_WORKER
from tests.support.sandbox import PROJECT, run


def test_a_fifth_agent_is_set_up_and_guarded(home, tmp_path):
    shutil.copytree(PROJECT / "jouet", tmp_path / "jouet")
    agents = tmp_path / "jouet/agents"
    (agents / "fifth").mkdir()
    for name in ("__init__.py", "hooks.json", "dialect.py", "wiring.py", "headless.py"):
        source = (agents / "cursor" / name).read_text()
        (agents / "fifth" / name).write_text(source.replace('"cursor"', '"fifth"'))
    names = agents / "__init__.py"
    names.write_text(names.read_text().replace('"cursor")', '"cursor", "fifth")'))
    jouet = sys.executable, "-m", "jouet"
    push = '{"tool_name": "Shell", "tool_input": {"command": "git push --force"}}'

    run(*jouet, "setup", "fifth", "--yes", cwd=tmp_path)

    assert "fifth pre-tool" in (home / ".fifth/hooks.json").read_text()
    assert "jouet" in (home / ".fifth/mcp.json").read_text()
    answer = run(*jouet, "hook", "fifth", "pre-tool", cwd=tmp_path, stdin=push, env=NO_WORKER)
    assert "deny" in answer.out
