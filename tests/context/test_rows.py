import json
import os
import time

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Usage
from jouet.context import actions, rows
from tests.support.context import Codex
from tests.support.repos import Repo
from tests.support.transcripts import Claude

NOW = time.time()
DAY = 86400
FILLER = "It takes a while, so be patient with it. " * 12
TESTS = f"# Tests\nRun `make test`. {FILLER}\n"
RELEASE = f"# Release\nRun `make release`, as docs/release.md says. {FILLER}\n"
SKILLS = {"slides": "Make slides. " * 40, "review": "Review code. " * 40, "tiny": "Small."}
TOOLS = ["Read", "Workflow", "mcp__idle__query", "mcp__busy__query", "mcp__jouet__orient"]


@pytest.fixture
def caller(repo):
    return Caller(repo.path, dict(os.environ), os.getpid())


def write(path, text, days_ago=20):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    os.utime(path, (NOW - days_ago * DAY,) * 2)


def commit(repo, text, days_ago):
    os.environ["GIT_COMMITTER_DATE"] = f"@{int(NOW - days_ago * DAY)} +0000"
    repo.commit({"CLAUDE.md": text}, "instruct")


def begin(home, repo, days_ago=2, tools=TOOLS, **options):
    session = Claude(home, cwd=repo.path, at=NOW - days_ago * DAY, **options).prompt("go")
    defined = [{"name": name, "description": FILLER} for name in tools]
    listing = "".join(f"- {name}: {about}\n" for name, about in SKILLS.items())
    for attachment in (
        {"type": "prompt_snapshot", "systemPrompt": ["Help."], "tools": defined},
        {"type": "skill_listing", "content": listing},
    ):
        session.record("attachment", attachment=attachment)
    return session


def work(session, *commands):
    for command in commands or ("make test", "ls"):
        session.shell(command, "ok", tokens=(20_000, 0, 0, 10))
    session.write()
    return session


def sessions(home, repo, number=5, **options):
    return [work(begin(home, repo, **options)) for _ in range(number)]


def configure(repo, *servers):
    listed = {name: {"command": "serve"} for name in servers}
    write(repo.path / ".mcp.json", json.dumps({"mcpServers": listed}))


def by_name(caller, **options):
    return {row.name: row for row in rows.survey(caller, **options).rows}


def suggested(caller, **options):
    return {row.name for row in rows.survey(caller, **options).rows if row.suggested}


def test_a_section_costs_its_size_in_every_prompt_and_is_wasted_where_not_needed(
    home, repo, caller
):
    write(repo.path / "CLAUDE.md", TESTS + RELEASE)
    write(home / ".config/jouet/config.toml", "[prices.claude-test]\ninput = 5\noutput = 25\n")
    sessions(home, repo)

    tests, release = map(by_name(caller).get, ("Tests", "Release"))

    assert release.per_prompt == pytest.approx(len(RELEASE) / 4 * 1.44, abs=1)
    assert (release.prompts, release.window) == (10, 10 * release.per_prompt)
    assert release.cost == pytest.approx(release.window * 5 / 1e6)
    assert (release.needed, release.wasted, release.suggested) == (0, release.window, True)
    assert (tests.needed, tests.wasted, tests.suggested) == (0.5, tests.window // 2, False)


def test_what_leaves_no_trace_is_never_suggested(home, repo, caller):
    text = f"# Tone\n{FILLER}\n# Safety\nNever run `git push`. {FILLER}\n"
    write(repo.path / "CLAUDE.md", f"{text}# Style\nLog with `log_event`. {FILLER}\n")
    sessions(home, repo)

    found = by_name(caller)

    assert [(found[name].needed, found[name].wasted) for name in ("Tone", "Safety")] == [
        (None, 0)
    ] * 2
    assert not {"Tone", "Safety", "Style"} & suggested(caller)


@pytest.mark.parametrize(
    "rule",
    [
        "You must always run `make check` before you commit.",
        "Run `make check` when you are done.",
        "Run the tests with `tox`.",
        "Use `uv` and its lock file.",
        "`git push` は絶対に実行しないでください。",
        "Niemals `make deploy` starten.",
        "Nunca ejecutes `make deploy` sin permiso del equipo.\n\nIt is slow.",
    ],
)
def test_what_may_be_broken_or_is_not_understood_is_never_suggested(home, repo, caller, rule):
    write(repo.path / "CLAUDE.md", f"# Rule\n{rule}\n\n{'`make check` ' * 40}\n\n{RELEASE}")
    for _ in range(6):
        work(begin(home, repo), "git commit -m done", "pytest")

    found = by_name(caller)

    assert (found["Rule"].needed, found["Rule"].wasted) == (None, 0)
    assert (found["Rule"].suggested, found["Release"].suggested) == (False, True)
    assert "ignoring" in found["Rule"].why or "English" in found["Rule"].why


def test_a_repositorys_sessions_are_those_of_all_its_worktrees(home, repo, jouet, tmp_path):
    commit(repo, RELEASE, days_ago=20)
    repo.commit({"AGENTS.md": RELEASE})
    second, hooked, unseen, reused = map(
        repo.add_worktree, ("second", "hooked", "unseen", "reused")
    )
    for each in (repo, second, hooked, reused, Repo.init(tmp_path / "other")):
        listed = [{"path": str(each / "CLAUDE.md"), "content": RELEASE}]
        attachment = {"type": "instructions", "files": listed}
        work(begin(home, each).record("attachment", attachment=attachment))
    head = {"git": {"commit_hash": repo.git("rev-parse", "HEAD").strip()}}
    work(Codex(home, cwd=unseen.path, meta=head).instructions(RELEASE))
    work(Codex(home, cwd=tmp_path / "gone", meta={"git": {"commit_hash": "1" * 40}}))
    for each in (hooked, reused):
        started = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(each.path)}
        jouet("hook", "claude", "session-start", cwd=each.path, stdin=json.dumps(started))
    for each in (hooked, unseen, reused):
        repo.git("worktree", "remove", str(each.path))
    Repo.init(reused.path)

    def answer(*command):
        return jouet(*command, "--json", cwd=second.path).json

    assert answer("sessions", "--project", ".")["total"] == 4
    assert answer("audit", "--project", ".")["sessions"] == 4
    assert answer("report", "--project", ".")["report"]["sessions"] == 4
    sections = [row for row in answer("context")["rows"] if row["kind"] == "section"]
    assert {row["path"]: row["sessions"] for row in sections} == {
        str(second / "CLAUDE.md"): 3,
        str(second / "AGENTS.md"): 1,
    }


def test_too_few_sessions_are_unknown_and_subagents_add_none(home, repo, caller):
    write(repo.path / "CLAUDE.md", RELEASE)
    parent, *_ = sessions(home, repo, 3)
    sessions(home, repo, 3, parent=parent.id)

    found = by_name(caller)

    assert {found[name].why for name in ("Release", "slides")} == {"needs 2 more sessions"}
    assert {row.needed for row in found.values()} == {None}


def test_too_few_prompts_are_unknown(home, repo, caller):
    for _ in range(6):
        work(begin(home, repo), "ls")

    assert by_name(caller)["slides"].why == "needs 4 more model calls"


def test_a_changed_section_is_judged_on_the_sessions_since(home, repo, caller):
    changed = TESTS.replace("make test", "make check")
    commit(repo, TESTS + RELEASE, days_ago=20)
    sessions(home, repo, 3, days_ago=10)
    commit(repo, changed + RELEASE, days_ago=5)
    sessions(home, repo, 2, days_ago=2)

    found = by_name(caller)

    assert found["Tests"].why == "needs 3 more sessions, since it changed"
    assert found["Release"].suggested


def test_cutting_one_section_of_an_untracked_file_keeps_the_evidence_on_another(home, repo, caller):
    write(repo.path / "CLAUDE.md", TESTS + RELEASE)
    for _ in range(5):
        files = [{"path": str(repo.path / "CLAUDE.md"), "content": TESTS + RELEASE}]
        attachment = {"type": "instructions", "files": files}
        work(begin(home, repo).record("attachment", attachment=attachment))

    preview = actions.preview(caller, [rows.find(caller, "release")], "remove")
    actions.apply(caller, preview, via="command")

    assert "Release" not in by_name(caller)
    assert by_name(caller)["Tests"].needed == 0.5


@pytest.mark.parametrize("joined", ["link", "import"])
def test_a_file_reached_through_another_has_its_rows_once(home, repo, caller, joined):
    write(repo.path / "AGENTS.md", "\ufeff" + RELEASE.replace("\n", "\r\n"))
    if joined == "link":
        (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    else:
        write(repo.path / "CLAUDE.md", "@AGENTS.md\n")
    sessions(home, repo)

    (row,) = [row for row in rows.survey(caller).rows if row.kind == "section" and row.suggested]

    assert (row.name, row.path, row.prompts) == ("Release", str(repo.path / "AGENTS.md"), 10)


def test_the_users_own_file_is_suggested_only_on_every_repositorys_evidence(home, repo, caller):
    write(home / ".claude/CLAUDE.md", RELEASE)
    sessions(home, repo)

    assert "Release" not in suggested(caller)
    assert "Release" in suggested(caller, everywhere=True)


def test_only_what_is_rare_large_and_has_a_switch_is_suggested(home, repo, caller):
    configure(repo, "idle", "busy", "jouet")
    for number in range(5):
        session = begin(home, repo)
        if number < 3:
            session.tool("mcp__busy__query", {}).tool("Skill", {"skill": "review"})
        work(session, *["ls"] * 20)

    assert suggested(caller) == {"idle", "slides", "Workflow"}
    busy = by_name(caller)["busy"]
    assert (busy.needed, busy.why) == (3 / 106, "needed in 3 of 5 sessions")
    assert by_name(caller)["Read"].actions == by_name(caller)["jouet"].actions == ()


def test_what_is_gone_or_decided_is_not_suggested(home, repo, caller):
    configure(repo, "idle")
    sessions(home, repo)
    assert suggested(caller) == {"idle", "slides", "review", "Workflow"}

    actions.dismiss(caller, [rows.find(caller, "skill:slides")], "command")
    assert "slides" not in {row.name for row in rows.kept(caller).rows if row.suggested}
    configure(repo)
    sessions(home, repo, 1, days_ago=1, tools=TOOLS[2:])

    assert suggested(caller) == {"review"}


def test_all_adds_up_the_repositories_under_the_same_key(home, repo, caller, tmp_path):
    sessions(home, repo, 2)
    sessions(home, Repo.init(tmp_path / "other"), 3)

    here, everywhere = by_name(caller)["slides"], by_name(caller.at(home))["slides"]

    assert (here.sessions, here.project) == (2, str(repo.path))
    assert (everywhere.sessions, everywhere.project, everywhere.key) == (5, None, here.key)


def test_a_row_is_found_by_key_or_name(home, repo, caller):
    write(repo.path / "CLAUDE.md", f"# Review\n{FILLER}", days_ago=200)
    sessions(home, repo, 1, days_ago=100)
    old = by_name(caller, days=365)["slides"]
    assert rows.find(caller, old.key) == old

    sessions(home, repo, 1)
    assert rows.find(caller, "claude.md:review").kind == "section"
    with pytest.raises(Usage, match="names 2 rows"):
        rows.find(caller, "review")
    with pytest.raises(NotFound):
        rows.find(caller, "0123abcd")


def test_an_unpriced_model_and_an_unreadable_file_are_named(home, repo, caller):
    write(repo.path / "AGENTS.md", "# Caf\xe9".encode("latin-1"))
    work(begin(home, repo))

    survey = rows.survey(caller)

    assert survey.unpriced == ("claude-test",)
    assert {row.cost for row in survey.rows} == {None}
    assert "AGENTS.md is not UTF-8" in survey.unread[0]


def test_an_empty_window_says_how_to_see_sessions(home, repo, caller):
    assert "No sessions yet" in rows.survey(caller).advice
    work(Claude(home, at=NOW - DAY).prompt("go"))
    assert "--all" in rows.survey(caller).advice
    sessions(home, repo, 1, days_ago=40)
    assert "--days 41" in rows.survey(caller).advice


def test_piped_output_is_short_and_says_what_it_left_out(home, repo, jouet):
    many = "".join(f"# Step {n}\nRun `make step{n}`. {FILLER}\n" for n in range(20))
    write(repo.path / "CLAUDE.md", RELEASE + FILLER * 9 + "\n" + many)
    sessions(home, repo)

    lines = jouet("context").out.splitlines()
    every = jouet("context", "--json").json["rows"]

    assert len(lines) <= 20
    assert lines[3].startswith(f"{every[0]['key']}\tCLAUDE.md: Release\t~")
    assert lines[3].endswith("suggested: remove")
    assert any(line.startswith(f"Left out: {len(every) - 12} rows") for line in lines)
    assert f"`jouet context apply {every[0]['key']} --remove`" in lines[-1]
