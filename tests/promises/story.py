"""A day's use of jouet, which leaves something in every stored format."""

import json
import os
import shlex
import time

from jouet.base.caller import Caller
from jouet.cli import app
from jouet.context.clearing import usage
from jouet.context.clearing.policy import Choices, Cleared
from jouet.context.compression import outputs
from jouet.proxy.conversations import History
from jouet.setup.proxy import process
from tests.support.context import Claude as Listing
from tests.support.repos import Repo
from tests.support.transcripts import Claude

CART = "def total(prices):\n    return round(sum(prices), 2)\n"
BUILD = "cargo build --release && cargo test --workspace"
RULE = "--command 'gh pr merge' --flags=--auto --message 'Merge by hand.' --why 'It skips review.'"
EXAMPLES = "--fires 'gh pr merge --auto' --quiet 'gh pr merge'"
PROJECT_RULE = """\
[[rule]]
name = "no-deploy"
why = "Only CI deploys."
message = "Let CI deploy."
match = { command = "deploy" }
examples = { fires = ["deploy"], quiet = ["ls"] }
"""
NOTE = {
    "id": "rounding",
    "kind": "rule",
    "title": "Totals are rounded once",
    "answers": ["Why is the total a cent off?"],
    "body": "cart.py:total rounds the sum. Never round a line.",
}
EVENTS = (
    {"t": "prompt", "text": "fix the login"},
    {"t": "tool", "name": "shell", "input": "make test", "result": "1 failed", "exit_code": 2},
    {"t": "say", "text": "One test fails.", "tokens": {"input": 900, "output": 12}},
)
HOUR = 3600
LONG_OUTPUT = "".join(f"test_{n} PASSED\n" for n in range(400)) + "400 passed in 1.00s\n"
CALL_IDS, CLEARED = ("toolu_1", "toolu_2"), Cleared(1, 0)


def project(jouet):
    repo = Repo.init(jouet.repo.path)
    files = {"cart.py": CART, "README.md": "A shop.\n", ".jouet/rules/deploy.toml": PROJECT_RULE}
    repo.commit(files | {".jouet/routines/ours.lua": "-- The team's.\nreturn 'ours'\n"}, "Start")
    repo.commit({"cart.py": CART + "\n\nLIMIT = 9\n"}, "Fix the total of a full cart")
    Repo.init(jouet.root / "remote.git", "--bare")
    for session in ("s1", "s2", "s3"):
        said = Claude(jouet.home, session, repo.path, at=time.time() - 2 * HOUR).prompt("ship it")
        said.shell(BUILD).shell("mytool sync", "not found", exit_code=127)
        said.prompt("no, don't use mytool").say("Done.").write(modified=time.time() - HOUR)


def setup(jouet):
    (jouet.home / ".claude/settings.json").write_text('{"model": "mine"}\n')
    jouet("setup claude --yes")


def rule(jouet):
    jouet(f"rule new no-auto {RULE} {EXAMPLES} --author tester")
    jouet("rule promote no-auto --why 'It was right.' --author tester")
    jouet("rule trust --yes")
    jouet("rule gap 'rules that know the weekday'")
    jouet("routine new greet")
    jouet("routine trust --yes")
    (jouet.home / ".config/jouet/config.toml").write_text("[handoff]\nkeep_days = 45\n")


def hook(jouet):
    jouet.repo.write({"README.md": "A shop, nearly lost.\n"})
    for id, command in enumerate(["git reset --hard", "pytest -q"]):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"t{id}"}
        jouet.hook("pre-tool", "live", **call)
    jouet.hook("post-tool", "live", **call, tool_response={"stdout": "", "interrupted": False})
    jouet.hook("stop", "live")
    jouet.repo.git("restore", "README.md")


def undo(jouet):
    jouet.repo.write({"ideas.txt": "Free shipping.\n"})
    tool = {"tool_name": "Bash", "tool_input": {"command": "python tidy.py"}, "tool_use_id": "u"}
    jouet.hook("prompt", "tidy", prompt="Tidy up")
    jouet.hook("pre-tool", "tidy", **tool)
    (jouet.repo / "ideas.txt").unlink()
    jouet.hook("post-tool", "tidy", **tool, tool_response={"stdout": "", "interrupted": False})
    jouet.hook("stop", "tidy")


def recall(jouet):
    jouet("recall mytool")


def wind(jouet):
    jouet("wind import")
    jouet("wind")
    jouet("task propose")
    jouet("wind review s1")
    proposal = {"kind": "agents_md", "title": "Say that mytool is gone", "why": "It was tried."}
    proposal |= {"evidence": ["L1-2"], "scope": "project", "draft": "mytool is gone."}
    jouet("wind propose --project .", json.dumps({"session": "s1", "proposals": [proposal]}))
    due = jouet("wind plan --root .")["candidates"][0]["snapshot"]
    (jouet.root / "review-lease").write_text(jouet(f"wind claim {due} --root .")["lease"])


def record(jouet):
    jouet("record fix-login", "".join(json.dumps(event) + "\n" for event in EVENTS))


def notes(jouet):
    jouet("notes add -", json.dumps(NOTE))
    jouet("notes edit rounding --title 'Totals are rounded only once'")
    jouet("orient 'why is the total a cent off'")
    (jouet.root / "notes.jsonl").write_text(jouet.text("notes export"))
    jouet("notes mine --git --limit 1")
    reply = shlex.join(["echo", json.dumps({"notes": []})])
    jouet("work run", JOUET_WORK_RUNNER="1", JOUET_WORK_COMMAND=reply)
    jouet("notes distill s2")
    jouet("notes distill s3")
    lease = jouet("work next --kind distill")["lease"]
    jouet(f"work answer --lease {lease}", json.dumps({"notes": [], "assessments": []}))
    (jouet.root / "lease").write_text(jouet("work next --kind distill")["lease"])


def context(jouet):
    skill = jouet.home / ".claude/skills/knitting/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: knitting\ndescription: Knit a scarf.\n---\nCast on.\n")
    Listing(jouet.home, "s4", jouet.repo.path).skills(knitting="Knit a scarf.").work(1).write()
    jouet("context apply knitting --yes")


def job(jouet):
    script = "until test -e ../go; do sleep 0.02; done; echo built"
    started = jouet(f"job start --name build -- sh -c '{script}'")["job"]
    (jouet.root / "go").touch()
    jouet("wait job build")
    jouet.text(f"wait pid {started['supervisor_pid']}")


def handoff(jouet):
    jouet.repo.write({"README.md": "A shop, half done.\n", "todo.txt": "Tax.\n"})
    jouet("handoff --no-pr --with-changes --note 'Tax is next.' --session live")
    jouet.repo.git("restore", "README.md")
    (jouet.repo / "todo.txt").unlink()


def sync(jouet):
    jouet(f"sync init {shlex.quote(str(jouet.root / 'remote.git'))}")
    jouet("sync enable --id shop")
    jouet("sync")
    jouet("state export ../archive.json --with-changes")


CHAPTERS = (setup, rule, undo, hook, recall, wind, record, notes, context, job, handoff, sync)


def tell(jouet):
    """A chapter is named after a command, and a version without that command leaves it out."""
    project(jouet)
    for chapter in CHAPTERS:
        if chapter.__name__ in app.COMMANDS:
            chapter(jouet)


def tell_the_sequel(jouet):
    """Another day, in another home, for the formats that the first would get in the way of."""
    repo = Repo.init(jouet.repo.path)
    repo.git("update-ref", "refs/remotes/origin/main", repo.commit({"cart.py": CART}, "Start"))
    repo.commit({"tax.py": "RATE = 2\n"}, "Add tax")
    repo.write({"todo.txt": "Tax.\n"})
    jouet("handoff --no-pr --with-changes")
    (repo / "todo.txt").unlink()
    repo.git("reset", "--hard", "origin/main")

    call = {"tool_name": "Bash", "tool_input": {"command": "npm publish"}, "tool_use_id": "t"}
    jouet.hook("pre-tool", **call, permission_mode="dontAsk")
    caller = Caller(repo.path, dict(os.environ), os.getpid())
    outputs.compressed(caller, "build_test_lint", "strong", LONG_OUTPUT)

    (jouet.home / ".claude").mkdir()
    setup(jouet)
    jouet("proxy on claude --yes")
    process.stop(caller)
    usage.record(caller, usage.Call(int(time.time()), "claude", 900, 800, 50, clearing=True))
    History(caller, CALL_IDS).add(CLEARED, Choices())
