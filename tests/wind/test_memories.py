"""Memories in a throwaway home, checked against a real repository and a local GitHub."""

import os
import re

import pytest

from jouet.base.caller import Caller
from jouet.cli.wind.memories import command_line
from jouet.wind import own_faults, session_start
from jouet.wind.memories import checking, listing
from jouet.wind.memories.claims import claims_in
from jouet.wind.notebook import Notebook
from tests.support.github import Reply, found, github  # noqa: F401
from tests.support.hooks import Session, eventually
from tests.support.repos import Repo

HOUR = 3600
DAY = "2026-11-02T10:00:00Z"


class User:
    def __init__(self, repo, home):
        self.repo, self.home, self.now = repo, home, 1_800_000_000

    def at(self, place=None):
        cwd = getattr(place, "path", place) or self.repo.path
        return Caller(cwd, dict(os.environ), os.getpid(), lambda: self.now)

    def remembers(self, text, name="workaround", project=None):
        folder = re.sub(r"[^A-Za-z0-9]", "-", os.fspath(project or self.repo))
        return self.writes(f".claude/projects/{folder}/memory/{name}.md", text)

    def writes(self, name, text):
        (path := self.home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def checks(self, hours_later=0):
        self.now += hours_later * HOUR
        self.report = checking.check(self.at(), command_line())
        return [finding.says for finding in self.report.findings]

    def records(self, hours_later=0):
        self.checks(hours_later)
        return checking.record(self.at(), self.report.findings)


class Tracker:
    """A repository's issues, pull requests and latest release."""

    def __init__(self, server, name):
        self.items, self.project = {}, server.project(name)
        self.project["issueOrPullRequest"] = lambda number: found(self.items.get(number), "Issue")

    def issue(self, number, closed=False):
        self.items[number] = {"__typename": "Issue", "closed": closed}

    def pull(self, number, merge=None, closed=False):
        self.items[number] = {
            "__typename": "PullRequest",
            "closed": closed or bool(merge),
            "merged": bool(merge),
            "mergeCommit": merge and {"oid": merge},
        }

    def release(self, tag, *commits):
        def compare(headRef):
            return {"status": "BEHIND" if headRef in commits else "AHEAD"}

        release = {"tagName": tag, "publishedAt": DAY, "tag": {"compare": compare}}
        self.project["latestRelease"] = release


@pytest.fixture
def user(repo, home):
    return User(repo, home)


@pytest.fixture
def server(github):  # noqa: F811
    return github


def test_a_wait_for_a_release_becomes_a_note_when_the_release_has_the_merge(user, server):
    text = "Until acme/tool#886 is released, run cargo through `mise x`."
    memory, tool = user.writes(".claude/CLAUDE.md", text), Tracker(server, "acme/tool")
    tool.pull(886)
    assert user.records() == []
    tool.pull(886, merge="a" * 40)
    assert user.records(hours_later=21) == []
    tool.release("v1.29.0", "b" * 40)
    assert user.records(hours_later=21) == []

    tool.release("v1.30.0", "a" * 40)

    assert user.records(hours_later=21) == ["m1"]
    [line] = session_start.tell(user.at(), "s1")
    assert "a release with acme/tool#886, and v1.30.0 (2026-11-02) has it" in line
    server.requests.clear()
    assert user.records(hours_later=1000) == []
    assert (server.requests, memory.read_text()) == ([], text)


def test_200_references_take_three_queries_and_only_open_ones_are_asked_again(user, server):
    tool = Tracker(server, "acme/tool")
    for number in range(1, 201):
        tool.issue(number, closed=number > 2)
    user.remembers("\n".join(f"- Blocked on acme/tool#{n}." for n in range(1, 201)))

    assert len(user.checks()) == 198
    assert [len(request["variables"]) // 3 for request in server.requests] == [80, 80, 40]
    assert not any("acme" in request["query"] for request in server.requests)
    assert (len(user.checks(hours_later=19)), len(server.requests)) == (198, 3)
    user.checks(hours_later=2)
    assert (user.report.asked, len(server.requests)) == (2, 4)


def test_a_missing_repository_loses_no_other_answer_and_a_bare_number_is_origins(user, server):
    Tracker(server, "acme/widgets").pull(12, closed=True)
    user.remembers("Blocked on acme/gone#1.", "first")
    user.remembers("Pin node until #12 merges.", "second")

    assert user.checks() == ["waits on acme/widgets#12, which was closed without a merge"]


@pytest.mark.parametrize("trouble", ["no GitHub token", "HTTP 403"])
def test_the_other_claims_are_checked_without_github(user, server, trouble):
    Tracker(server, "acme/tool").issue(1, closed=True)
    user.remembers("Blocked on acme/tool#1. Run `jouet deploy`.")
    server.script = [Reply(403)]
    if "token" in trouble:
        del os.environ["JOUET_GITHUB_TOKEN"]

    assert user.checks() == ["uses `jouet deploy`, which this jouet doesn't have"]
    assert trouble in user.report.skipped[0]


@pytest.mark.parametrize(
    ("text", "waits"),
    [
        ("See a/x#1 and b/y#2. Blocked on #3.", []),
        ("See a/x#1. Blocked on #3.", ["a/x#3"]),
        ("See b/y#9. Blocked on a/x#1 and #2.", ["a/x#1", "a/x#2"]),
        ("See a/x#1 and b/y#2. Blocked on y#3.", ["b/y#3"]),
        ("Blocked on mise#3.", []),
        ("Blocked on #3.\n\nUpdate: #3 was merged.", []),
        ("Keep the pin until\n#3 merges.", ["o/o#3"]),
        ("## When to drop this\n\nWith #3.\n\n## Notes\n\nSee #4.", ["o/o#3"]),
        ("Per #7, open files as UTF-8. When a PR like #8 lands, say so.", []),
        ("We had to wait for #10. #12 fixed it; the docs are not released.", []),
        ("Still waiting for them to merge #3. Needs #4 landing first.", ["o/o#3", "o/o#4"]),
        ("```\nBlocked on #3.\n```", []),
    ],
)
def test_placing_and_reading_a_reference(text, waits):
    assert [c.subject for c in claims_in(text, lambda: ("github.com", "o/o"))] == waits


def test_a_memory_with_too_many_references_is_skipped_aloud(user):
    user.remembers("#1 " * 1001)

    assert user.checks() == []
    assert "more than 1000 references" in user.report.skipped[0]


def test_commands_and_flags_are_checked_against_this_jouet(user):
    user.remembers(
        "Use `jouet pickup --json | jq --raw`, `jouet job start a -- make -k`, `jouet run x -y`,"
        " `jouet <command> --help`, `jouet pr frobnicate 12` and `jouet pickup --fast=1`."
    )

    assert [says.split("`")[1] for says in user.checks()] == [
        "jouet pr frobnicate",
        "jouet pickup --fast",
    ]


def test_only_files_and_tasks_that_the_repository_once_had_are_raised(user, repo):
    tasks = '[tasks.lint]\nrun = "x"\n'
    repo.commit({"bin/ship.sh": "", "out.css": "", "mise.toml": tasks + '[tasks.e2e]\nrun = "y"'})
    repo.git("rm", "bin/ship.sh", "out.css")
    repo.commit({"mise.toml": tasks, ".gitignore": "out.css"})
    user.remembers(
        "Run `./bin/ship.sh --dry`, `mise run e2e`, `mise run lint` and `mise run never`."
        " Read `src/app.py`, `out.css`, `../x.md` and `never/there.py`."
    )

    assert [says.split(",")[0] for says in user.checks()] == [
        "names the file `bin/ship.sh`",
        "names the task `e2e`",
    ]


def test_getting_past_a_built_in_rule_is_an_idea_for_those_who_contribute(user):
    os.environ["JOUET_SHARE_CONTRIBUTE"] = "1"
    user.writes(".codex/AGENTS.md", "Override `git-stash` here.")

    assert user.records() == ["m1"]
    assert "jouet share --idea" in session_start.tell(user.at(), "s1")[0]
    assert "git-stash" in own_faults.read(user.at()).proposed[0].title


def test_both_agents_memories_are_read_however_they_were_saved(user, repo, home):
    os.environ.update(CLAUDE_CONFIG_DIR=str(home / ".claude"), CODEX_HOME=str(home / "codex"))
    user.remembers("\ufeff---\r\nname: tidy\r\ndescription: Is neat\r\n---\r\nText", "a")
    user.remembers("---\nname: [broken\n---\nRun `jouet deploy`.", "b")
    user.remembers("x" * (listing.MAX_CHARACTERS + 1), "huge")
    user.remembers("An index", "MEMORY")
    user.remembers("Another project's", project=home)
    user.writes("codex/memories/memory_summary.md", "Everywhere")

    read = listing.for_projects(user.at(), [repo.add_worktree("feature").path], ["claude", "codex"])

    assert [(m.name, m.description, m.project) for m in read] == [
        ("tidy", "Is neat", repo.path),
        ("b", "", repo.path),
        ("memory_summary.md", "", None),
    ]
    assert len(user.checks()) == 1
    assert "huge.md is larger than 256 KiB" in user.report.skipped[0]


def test_a_transcript_tells_apart_two_projects_with_one_folder_name(user, tmp_path):
    for name in ("a-b", "a.b"):
        (tmp_path / name).mkdir()
    folder = user.remembers("Text", project=tmp_path / "a.b").parent.parent
    (folder / "s.jsonl").write_text(
        f'{{"type":"user","sessionId":"s","uuid":"u","cwd":"{tmp_path}/a.b",'
        '"message":{"role":"user","content":"hi"}}\n'
    )

    assert [m.project for m in listing.everything(user.at()).memories] == [tmp_path / "a.b"]


def test_a_note_shows_in_its_own_project_and_stays_out_of_its_refs(user, repo, tmp_path):
    user.remembers("Run `jouet deploy`.")
    user.writes(".codex/AGENTS.md", "Run `jouet launch`.")

    assert user.records() == ["m1", "m2"]
    assert len(session_start.tell(user.at(repo.add_worktree("feature")), "s1")) == 2
    [elsewhere] = session_start.tell(user.at(Repo.init(tmp_path / "other")), "s2")
    assert "jouet launch" in elsewhere
    Notebook(user.at()).decide("m1", "dismissed")
    assert user.records(hours_later=48) == []
    assert repo.git("for-each-ref", "refs/jouet") == ""


def test_the_stop_hook_records_in_the_background_and_the_note_is_adopted(user, repo, jouet):
    memory = user.writes(".codex/AGENTS.md", "Run `jouet deploy`.")

    Session(repo).hook("stop")

    assert "m1" in eventually(lambda: session_start.tell(user.at(), "s1"))[0]
    assert str(memory) in jouet("wind", "show", "m1").out
    assert jouet("wind", "adopt", "m1").out.splitlines() == [
        "Adopted m1.",
        "That changes no file, so if you haven't yet, correct or delete the memory.",
    ]
    assert jouet("wind", "memories", "--record").out == (
        "read 1 memory (0 projects); asked GitHub about 0 references\n"
        f"AGENTS.md  {memory}\n  uses `jouet deploy`, which this jouet doesn't have\n"
    )
