import json
import os
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from jouet.background import runner, steps
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.llm.queue import Queue
from jouet.llm.runner import Runner
from jouet.wind import own_faults, session_start
from jouet.wind.note import Note
from jouet.wind.notebook import Notebook
from jouet.wind.review import KIND, prompting, queueing, suggesting, transcript_versions
from jouet.wind.review.proposing import propose
from tests.support.hooks import NO_WORKER, Session, eventually
from tests.support.repos import Repo
from tests.support.transcripts import Claude, Codex

HOUR, DAY = 3600, 86_400
RULE = """[[rule]]
name = "use-the-task"
mode = "warn"
message = "Run `mise run test`."
match = { command = "cargo test" }
examples = { fires = ["cargo test"], quiet = ["mise run test"] }
"""
MATCH = 'match = { command = "cargo test" }'


def at(folder, later=0, **env):
    return Caller(Path(folder), os.environ | env, os.getpid(), lambda: time.time() + later)


def corrected(home, folder, agent=Claude):
    session = agent(home, cwd=os.fspath(folder)).prompt("fix the tests").shell("cargo test")
    session.prompt("no, use the task").shell("cargo test").prompt("I said use the task").write()
    return session


def proposal(title="Say how to test", **fields):
    usual = {"kind": "agents_md", "why": "The user said it twice.", "draft": "Use the task."}
    return usual | {"title": title, "evidence": ["L2-4"]} | fields


def answer(session, *proposals):
    return json.dumps({"session": session.id, "proposals": proposals or [{"kind": "nothing"}]})


def plan(caller, root, limit=5):
    return queueing.plan(caller, [Path(root)], limit, queueing.claimed(caller))


def claim(caller, session):
    lease = queueing.claim(
        caller, transcript_versions.of(session.path).snapshot, [Path(session.cwd)]
    ).lease
    prompting.review(caller, [session.path], lease=lease)
    return lease


def run(folder, reply, later=0):
    command = shlex.join(["echo", reply])
    caller = at(folder, later, JOUET_WORK_RUNNER="true", JOUET_WORK_COMMAND=command)
    return [(each.result, each.summary) for each in Runner(caller, {"review": KIND}).run()]


def test_a_corrected_session_is_suggested_reviewed_and_its_proposal_adopted(home, repo, jouet):
    session = corrected(home, repo)
    hooks = Session(repo, session.id, NO_WORKER | {"JOUET_WIND_REVIEW": "1"})
    hooks.hook("stop", transcript_path=str(session.path))
    [line] = session_start.tell(at(repo), "next")
    assert "2 user corrections" in line
    assert f"`jouet wind review {session.id}`" in line
    assert len(Queue(at(repo)).waiting()) == 1

    assert "no, use the task" in jouet("wind", "review", session.id).out
    reply = f"Here it is:\n```json\n{answer(session, proposal())}\n```\nDone."
    assert "Recorded p1" in jouet("wind", "propose", stdin=reply).out

    told = hooks.hook("session-start", source="startup")["additionalContext"]
    assert "`Say how to test`" in told
    assert "dismiss r1" not in told
    assert Queue(at(repo)).waiting() == []
    assert "twice.\n\nDraft:\nUse the task." in jouet("wind", "show", "p1").out
    jouet("wind", "adopt", "p1")
    assert session_start.tell(at(repo), "later") == []
    assert repo.git("status", "--porcelain").strip() == ""


@pytest.mark.parametrize("settings", [{}, {"JOUET_WIND_REVIEW": "1", "JOUET_WIND": "0"}])
def test_the_stop_hook_suggests_nothing_unless_asked_to(home, repo, settings):
    session = corrected(home, repo)
    Session(repo, session.id, NO_WORKER | settings).hook("stop", transcript_path=str(session.path))
    assert not (at(repo).places.state / "wind-reviews").exists()


def test_dismissing_a_suggestion_takes_it_off_the_queue(home, repo, jouet):
    assert suggesting.consider(at(repo), corrected(home, repo).path)
    jouet("wind", "dismiss", "r1")
    assert Queue(at(repo)).waiting() == []


@pytest.mark.parametrize("failures, polled, due", [(5, 590, False), (6, 0, True), (0, 600, True)])
def test_retries_or_polling_make_a_session_worth_it(home, repo, failures, polled, due):
    session = Claude(home, cwd=os.fspath(repo)).prompt("go").shell("ls").interrupt().prompt("no")
    for _ in range(failures):
        session.shell("make", exit_code=2)
    session.shell("gh pr checks --watch", seconds=polled).shell("cargo build", seconds=900)
    assert bool(suggesting.consider(at(repo), session.write())) == due


def test_one_session_in_five_is_suggested(home, repo):
    notes = [suggesting.consider(at(repo), corrected(home, repo).path) for _ in range(7)]
    assert [index for index, note in enumerate(notes) if note] == [0, 5]


def test_a_session_is_looked_at_every_ten_minutes_and_a_large_one_apart(home, repo):
    os.environ["JOUET_WIND_REVIEW"] = "1"
    session = Claude(home, cwd=os.fspath(repo)).prompt("go")
    runner.start_if_due(at(repo), "review", session.write())
    session.shell("ls").prompt("no, not that").shell("ls").prompt("I said no")
    runner.start_if_due(at(repo, 500), "review", session.write())
    assert Queue(at(repo)).waiting() == []
    runner.start_if_due(
        at(repo, 601), "review", session.say("word " * (steps.LARGE_TRANSCRIPT_BYTES // 4)).write()
    )
    assert eventually(Queue(at(repo)).waiting)


@pytest.mark.parametrize(
    "field, fields",
    [
        ("kind", {"kind": "wish"}),
        ("kind", {"kind": "jouet"}),
        ("title", {"title": "long " * 30}),
        ("why", {"why": " "}),
        ("draft", {"draft": 7}),
        ("draft", {"draft": "use ghp_" + "a1B2" * 9}),
        ("scope", {"scope": "user"}),
        ("evidence", {"evidence": ["the start"]}),
        ("evidence", {"evidence": ["L2-900"]}),
        ("evidence", {"evidence": ["L4-2"]}),
        ("evidence", {"kind": "project_change", "evidence": []}),
        ("target", {"kind": "memory_delete", "target": "~/.bashrc"}),
        ("session", {"session": "another"}),
        ("draft", {"kind": "rule", "draft": "not toml"}),
        ("draft", {"kind": "rule", "draft": RULE.replace("warn", "deny")}),
        ("draft", {"kind": "rule", "draft": RULE.replace('["cargo test"]', '["ls"]')}),
        ("draft", {"kind": "rule", "draft": RULE.replace(MATCH, "script = 'return io.open()'")}),
    ],
)
def test_a_faulty_reply_records_nothing_and_keeps_its_lease(home, tmp_path, field, fields):
    session, caller = corrected(home, tmp_path), at(tmp_path)
    lease, sound = claim(caller, session), proposal(kind="rule", draft=RULE)
    with pytest.raises(Precondition, match=rf"proposals\[1\]\.{field}"):
        propose(caller, answer(session, sound, proposal(**fields)), lease=lease)
    assert Notebook(caller).all() == []
    assert propose(caller, answer(session, sound), lease=lease).recorded[0].id == "p1"
    assert not (caller.places.config / "rules").exists()
    assert plan(caller, tmp_path).reviewed == 1


def test_a_title_stays_text_and_is_shown_only_in_its_project(home, repo, tmp_path):
    session, other = corrected(home, repo), Repo.init(tmp_path / "other")
    reply = answer(session, proposal("a` b\nc\x1b[2J\0"), proposal("Be brief", kind="memory"))
    with pytest.raises(Precondition, match="ran in"):
        propose(at(other), reply, project=Path(other))
    propose(at(other), reply)
    assert r"``a` b c\x1b[2J\x00``" in session_start.tell(at(repo), "here")[0]
    [line] = session_start.tell(at(other), "there")
    assert "Be brief" in line


def test_caps_defer_proposals_and_leave_the_review_undone(home, repo):
    first, second = corrected(home, repo), corrected(home, repo)
    prompting.review(at(repo), [first.path])
    outcome = propose(at(repo), answer(first, *map(proposal, "abcd")))
    assert (len(outcome.recorded), len(outcome.skipped), outcome.done) == (3, 1, [first.id])

    reply = answer(second, proposal("A"), proposal("e"))
    outcome = propose(at(repo), reply, lease=claim(at(repo), second))
    assert (outcome.skipped[0].reason, outcome.deferred[0].title) == ("it repeats p1", "e")
    assert [each.session for each in plan(at(repo), repo).candidates] == [second.id]
    assert propose(at(repo, DAY + 1), reply).done == [second.id]


def test_twelve_proposals_are_recorded_in_a_day(home, tmp_path):
    sessions = [corrected(home, Repo.init(tmp_path / name)) for name in "vwxyz"]
    outcomes = [propose(at(home), answer(each, *map(proposal, "abc"))) for each in sessions]
    assert [len(outcome.recorded) for outcome in outcomes] == [3, 3, 3, 3, 0]


def test_a_proposal_for_jouet_becomes_an_idea(home, repo):
    session, caller = corrected(home, repo), at(repo, JOUET_SHARE_CONTRIBUTE="1")
    assert "- `jouet`" in prompting.review(caller, [session.path]).text
    assert "- `jouet`" not in prompting.review(at(repo), [session.path]).text
    propose(caller, answer(session, proposal("A flag", kind="jouet")))
    assert [idea.title for idea in own_faults.read(caller).proposed] == ["A flag"]
    assert Notebook(caller).all() == []


def test_a_listed_memory_can_be_the_target_of_one_proposal(home, repo):
    memory = home / ".claude/CLAUDE.md"
    session = corrected(home, repo).read(memory)
    memory.write_text("Always use cargo test. ghp_" + "a1B2" * 9)
    text = prompting.review(at(repo), [session.write()]).text
    assert text.index("no, use the task") < text.index("Always use cargo test. <redacted>")

    changes = [
        proposal(kind, kind=kind, target="~/.claude/CLAUDE.md")
        for kind in ("memory_update", "memory_delete")
    ]
    outcome = propose(at(repo), answer(session, *changes))
    assert (len(outcome.recorded), len(outcome.skipped)) == (1, 1)
    assert memory.read_text().startswith("Always")


def test_a_memory_is_quoted_once_a_note_doubts_it(home, repo):
    session, memory, caller = corrected(home, repo), home / ".claude/CLAUDE.md", at(repo)
    memory.write_text("Always use cargo test.")
    suggesting.consider(caller, session.path)
    assert "Always use" not in prompting.review(caller, [session.path]).text
    now = datetime.now(UTC)
    Notebook(caller).add(
        [Note(key="k", kind="memory", noticed="", created=now, memory=str(memory))]
    )
    assert "Always use" in prompting.review(caller, [session.path]).text


def test_eight_claimers_get_one_lease(home, repo):
    session = corrected(home, repo, Codex)
    with ThreadPoolExecutor(8) as pool:
        races = [pool.submit(claim, at(repo), session) for _ in range(8)]
    losses = [str(race.exception()) for race in races if race.exception()]
    assert len(losses) == 7
    assert all("already claimed" in loss for loss in losses)


def test_a_session_comes_back_when_its_reviewer_is_gone(home, repo, jouet):
    session = corrected(home, repo, Codex)
    [planned] = jouet("wind", "plan", "--root", ".", "--json").json["candidates"]
    lease = jouet("wind", "claim", planned["snapshot"], "--root", ".", "--json").json["lease"]
    assert plan(at(repo), repo) == queueing.Plan([], claimed=1)

    later = at(repo, HOUR + 1)
    assert len(plan(later, repo).candidates) == 1
    with pytest.raises(Precondition, match="expired"):
        propose(later, answer(session), lease=lease)
    queueing.release(later, claim(later, session))
    assert propose(later, answer(session), lease=claim(later, session)).done == [session.id]


def test_a_moved_transcript_stays_reviewed_and_an_appended_one_is_due(home, repo):
    session, caller = corrected(home, repo, Codex), at(repo)
    propose(caller, answer(session), lease=claim(caller, session))
    assert "review-" in repo.git("ls-tree", "-r", "refs/jouet/receipts")

    archived = home / ".codex/archived_sessions" / session.path.name
    archived.parent.mkdir()
    session.path.rename(archived)
    assert plan(caller, repo) == queueing.Plan([], reviewed=1)
    session.prompt("one more thing").write(archived)
    assert len(plan(caller, repo).candidates) == 1


def test_a_transcript_that_was_archived_during_its_review_is_done(home, repo):
    session, caller = corrected(home, repo, Codex), at(repo)
    lease = claim(caller, session)
    (home / ".codex/archived_sessions").mkdir()
    session.path.rename(home / ".codex/archived_sessions" / session.path.name)

    assert propose(caller, answer(session), lease=lease).done == [session.id]
    assert plan(caller, repo) == queueing.Plan([], reviewed=1)


@pytest.mark.parametrize("leased", [True, False])
def test_a_transcript_that_grew_during_its_review_is_not_done(home, repo, leased):
    session, caller = corrected(home, repo), at(repo)
    lease = claim(caller, session) if leased else None
    prompting.review(caller, [session.path], lease=lease)
    session.prompt("one more thing").write()
    assert propose(caller, answer(session), lease=lease).changed == [session.id]
    assert len(plan(caller, repo).candidates) == 1


def test_a_plan_counts_what_it_leaves_out(home, repo, tmp_path, monkeypatch):
    monkeypatch.setattr(queueing, "SESSION_BYTES", 50_000)
    other, here = os.fspath(repo.add_worktree("other")), os.fspath(repo)
    good = [Claude(home, cwd=repo / "src").prompt("go").raw(b""), Codex(home, cwd=here)]
    for session in (
        *good,
        Codex(home, cwd=other),
        Codex(home, cwd=here).record("turn_context", cwd=other),
        Codex(home, cwd=here).tool("exec_command", {"cmd": "ls", "workdir": other}),
        Claude(home, cwd=here).prompt("go").prompt("on", cwd=other),
        Codex(home, cwd=here).tool("exec_command", {"cmd": "ls", "workdir": f"{here}/gone"}),
        Codex(home, cwd=here).raw(b"{broken"),
    ):
        session.write()
    large = Codex(home, cwd=here).say("word " * 20_000)
    large.write(large.path.with_suffix(".jsonl.zst"))

    found = plan(at(repo), repo)
    assert {each.session for each in found.candidates} == {each.id for each in good}
    assert (found.mixed_project, found.inspection_limited, found.unavailable) == (3, 2, 1)
    assert len(plan(at(repo), repo, limit=1).candidates) == 1


def test_the_runner_reviews_a_queued_session_once(home, repo):
    session, caller = corrected(home, repo), at(repo)
    suggesting.consider(caller, session.path)
    [item] = Queue(caller).waiting()
    assert "I said use the task" in KIND.prompt(caller, item)
    assert KIND.accept(caller, item, answer(session, proposal())) == "recorded p1"
    with pytest.raises(NotFound):
        KIND.prompt(caller, item)


def test_a_claim_alone_gives_the_runner_no_work(home, repo):
    session, caller = corrected(home, repo), at(repo)
    queueing.release(caller, claim(caller, session))
    assert run(repo, answer(session)) == []
    lease = claim(caller, session)
    assert run(repo, answer(session), HOUR + 1) == []
    suggesting.consider(caller, session.path)
    queueing.release(caller, lease)
    assert run(repo, answer(session)) == [("done", "recorded no proposal")]


def test_the_runner_pays_once_for_a_reply_that_a_cap_defers(home, repo):
    first, second = corrected(home, repo), corrected(home, repo)
    propose(at(repo), answer(first, *map(proposal, "ab")))
    suggesting.consider(at(repo), second.path)
    assert run(repo, answer(second, *map(proposal, "cd")))[0][0] == "deferred"
    assert run(repo, "never asked", HOUR)[0][0] == "deferred"
    assert run(repo, "never asked", DAY + 1) == [("done", "recorded p4")]
    assert plan(at(repo), repo).reviewed == 1


def test_the_runner_skips_a_proposal_that_has_no_project(home, tmp_path):
    session = corrected(home, tmp_path)
    suggesting.consider(at(tmp_path), session.path)
    assert run(tmp_path, answer(session, proposal("a"), proposal("b", kind="memory"))) == [
        ("done", "recorded p1; skipped `a`, since its session has no git worktree")
    ]


def test_a_reply_without_the_lease_is_refused_while_a_session_is_claimed(home, repo):
    session, caller = corrected(home, repo), at(repo)
    lease = claim(caller, session)
    with pytest.raises(Precondition, match="is claimed"):
        propose(caller, answer(session))
    assert propose(caller, answer(session), lease=lease).done == [session.id]


def test_a_session_that_no_review_showed_gets_its_proposals_but_no_receipt(home, repo):
    session, caller = corrected(home, repo), at(repo)
    outcome = propose(caller, answer(session, proposal()))
    assert (len(outcome.recorded), outcome.unshown) == (1, [session.id])
    lease = queueing.claim(
        caller, transcript_versions.of(session.path).snapshot, [Path(repo)]
    ).lease
    assert propose(caller, answer(session), lease=lease).unshown == [session.id]
    assert len(plan(caller, repo).candidates) == 1


def test_a_reply_answers_the_oldest_review_but_may_cite_the_newest(home, repo):
    session, caller = corrected(home, repo), at(repo)
    prompting.review(caller, [session.path])
    longer = prompting.review(caller, [session.prompt("one more thing").write()]).sitting
    last = proposal(evidence=[f"L{longer.sessions[0].lines}"])
    outcome = propose(caller, answer(session, last))
    assert (len(outcome.recorded), outcome.changed) == (1, [session.id])
    assert propose(caller, answer(session)).done == [session.id]


def test_a_review_counts_what_its_sessions_show_about_jouet(home, repo, jouet):
    session = Claude(home, cwd=os.fspath(repo)).prompt("go")
    session.shell("jouet frob", "Error: No such command 'frob'.", exit_code=2).write()
    jouet("wind", "review", session.id)
    assert {seen.session for seen in own_faults.read(at(repo)).seen} == {session.id}


def test_a_scripted_rule_is_run_on_its_examples(home, repo):
    session = corrected(home, repo)
    silent = RULE.replace(MATCH, "script = 'return nil'")
    with pytest.raises(Precondition, match="doesn't fire"):
        propose(at(repo), answer(session, proposal(kind="rule", draft=silent)))
