"""Which agent's program gets an item. Each is a script here that keeps what it was sent."""

import json
import os

import pytest

from jouet import agents
from jouet.background import work_kinds
from jouet.llm import outage, runner
from jouet.llm.leasing import listing
from jouet.llm.runner import Runner
from jouet.notes.learning import distill
from jouet.wind.review import queueing, transcript_versions
from tests.support.notes import caller_in, checkout_of
from tests.support.other_transcripts import Cursor, Gemini
from tests.support.repos import Repo
from tests.support.transcripts import Claude, Codex

PROGRAMS = {Claude: "claude", Codex: "codex", Gemini: "gemini", Cursor: "cursor-agent"}
NOTHING = '{"notes": []}'
REPLY = {
    "type": "result",
    "result": NOTHING,
    "response": NOTHING,
    "item": {"type": "agent_message", "text": NOTHING},
}
SCRIPT = f"""#!/bin/sh
[ "$1" = mcp ] && echo [] && exit
cat >> "$0.sent"
echo '{json.dumps(REPLY)}'
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "programs"
    folder.mkdir()
    for name in (*PROGRAMS.values(), "agent"):
        (folder / name).write_text(SCRIPT)
        (folder / name).chmod(0o755)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"
    os.environ["JOUET_WORK_RUNNER"] = "1"
    return folder


def session(home, repo, agent, words="why is the tax 0?"):
    made = agent(home, cwd=repo.path)
    made.prompt(words)
    made.say("It falls back to 0.")
    return made.write()


def to_distill(repo, transcript):
    distill.queue_named(checkout_of(repo), str(transcript))


def to_review(repo, transcript):
    queueing.add(caller_in(repo), transcript_versions.of(transcript))


def run(repo, **env):
    return list(Runner(caller_in(repo, **env), work_kinds.kinds()).run())


def sent(folder):
    return {path.stem: path.read_text() for path in folder.glob("*.sent")}


@pytest.mark.parametrize("queue", [to_distill, to_review])
@pytest.mark.parametrize("agent", PROGRAMS)
def test_a_session_goes_to_the_agent_that_ran_it(home, repo, jouet, folder, agent, queue):
    queue(repo, session(home, repo, agent))

    jouet("work", "run", code=0 if queue is to_distill else 1)  # The reply is no review.

    assert list(sent(folder)) == [PROGRAMS[agent]]
    assert "why is the tax 0?" in sent(folder)[PROGRAMS[agent]]


def test_it_waits_for_its_agent_and_says_why_until_the_user_chooses_one(home, repo, jouet, folder):
    (folder / "codex").unlink()
    to_distill(repo, session(home, repo, Codex))

    [outcome] = run(repo)

    assert (outcome.result, sent(folder)) == ("deferred", {})
    [item] = listing(caller_in(repo)).items
    assert "codex is not on PATH; set work.agent" in item.failure

    jouet("work", "run", env={"JOUET_WORK_AGENT": "cursor"})
    assert not listing(caller_in(repo)).items
    assert list(sent(folder)) == ["cursor-agent"]


def test_one_agents_outage_holds_up_only_its_own_sessions(home, repo, folder):
    (folder / "gemini").write_text('#!/bin/sh\necho called >> "$0.sent"; echo Sign in >&2; exit 1')
    for agent in (Gemini, Gemini, Claude):
        to_distill(repo, session(home, repo, agent))

    runner.serve(caller_in(repo), work_kinds.learning())
    runner.serve(caller_in(repo), work_kinds.learning())

    assert len(listing(caller_in(repo)).items) == 2
    assert sent(folder)["gemini"] == "called\n"
    assert "Sign in" in outage.current(caller_in(repo)).cause


def test_a_prompt_gets_the_rules_of_its_project_and_waits_while_they_are_broken(home, repo, folder):
    to_distill(repo, session(home, repo, Claude, "use acme-sesame"))
    repo.write({".gitleaks.toml": "[[rules"})

    [outcome] = run(Repo(home))
    assert ".gitleaks.toml is not valid TOML" in outcome.summary
    assert sent(folder) == {}

    repo.write({".gitleaks.toml": "[[rules]]\nregex = 'acme-[a-z]+'"})
    to_review(repo, session(home, repo, Claude, "use acme-sesame"))
    run(Repo(home))
    assert "use <redacted>" in sent(folder)["claude"]
    assert "sesame" not in sent(folder)["claude"]


@pytest.mark.parametrize("name", [one.name for one in agents.every() if one.headless])
def test_the_runner_starts_the_program_that_setup_looks_for(name):
    assert agents.get(name).program == agents.get(name).headless.PROGRAM
