import tomllib

import pytest

from jouet.ledger import Fired
from jouet.rules import catalog, examples
from jouet.wind.patterns.rule_drafts import Drafter
from tests.support.hooks import Session
from tests.wind.ledgers import Ledger


@pytest.fixture
def past(home):
    return Ledger(home)


def rule_of(note):
    return tomllib.loads(note.draft.toml)["rule"][0]


def adopt(past, draft):
    folder = past.caller.places.config / "rules"
    folder.mkdir(parents=True)
    (folder / f"{draft.name}.toml").write_text(draft.toml)
    if draft.lua:
        (folder / f"{draft.name}.lua").write_text(draft.lua)
    _, rule = catalog.find(past.caller, draft.name)
    assert examples.shortfall(examples.check(rule, past.caller)) is None
    return Drafter(past.caller).covered


def test_a_missing_tool_gets_a_rule_until_one_is_in_force(past, repo):
    for session in "aab":
        Session(repo, session, {"JOUET_HOOKS_WORKER": "0"}).ran("mytool private --all", 127)

    (note,) = past.notes()

    assert note.noticed == (
        "`mytool <arg> --all` failed 3 times in 2 sessions (last exit 127, not found)"
        " and never worked"
    )
    assert (note.draft.name, rule_of(note)["mode"]) == ("wind-mytool-fails", "warn")
    fires = adopt(past, note.draft)
    assert fires("mytool other --all")
    assert fires("mytool --quiet") and not fires("echo mytool")
    assert past.notes() == []


@pytest.mark.parametrize(
    "command",
    [
        "mytool",
        "mytool -xf a 2>&1",
        "mytool -n5 --depth=2",
        "A=1 mytool a b > log",
        "env A=1 apt-get install -y jq",
        "docker compose up -d",
        "git -C a lfs pull",
        "python -m http.server",
        "rg -n a",
        """mytool '"]]\n[[rule]]' --all""",
    ],
)
def test_a_draft_fires_on_the_command_that_failed(past, command):
    past.ran(command, 127)

    (note,) = past.notes()

    assert adopt(past, note.draft)(command)


@pytest.mark.parametrize(
    ("command", "code", "sessions"),
    [
        ("mytool", 1, "ab"),
        ("mytool", 1, "aaa"),
        ("mytool", 130, "aab"),
        ("prepare && mytool", 1, "aab"),
        ("sudo mytool", 1, "aab"),
        ("cargo test", 101, "aab"),
        ("npm run lint", 1, "aab"),
        ("npm test", 127, "aab"),
        ("pytest -q", 1, "aab"),
        ("python script.py", 1, "aab"),
        ("cat missing", 1, "aab"),
        ("grep -q a b", 1, "aab"),
        ("git diff --quiet", 1, "aab"),
        ("jouet pickup", 1, "aab"),
        ("$TOOL --all", 127, "aab"),
        ("git add -A", 128, "aab"),
        ("git diff --cached", 129, "aab"),
        ("curl -s localhost", 7, "aab"),
        ("git push", 1, "aab"),
        ("git pull", 128, "aab"),
        ("git commit -m a", 1, "aab"),
        ("git merge main", 1, "aab"),
        ("gh pr view", 1, "aab"),
        ("npm audit", 1, "aab"),
        ("./scripts/deploy.sh", 127, "aab"),
        ("tools/seed.py --all", 1, "aab"),
    ],
)
def test_other_failures_get_no_note(past, command, code, sessions):
    past.ran(command, code, sessions)

    assert past.notes() == []


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("mytool", 1),
        ("mytool", 7),
        ("mytool", 139),
        ("gh pr view", 127),
        ("pytest -q", 127),
        ("curl --jsn a", 2),
        ("git pull -z", 129),
    ],
)
def test_an_unknown_tool_a_missing_one_and_bad_usage_are_noticed(past, command, code):
    past.ran(command, code)

    assert past.counts() == [(3, 2)]


def test_findings_of_an_audit_show_that_it_works(past):
    past.ran("npm audit", 127)
    past.ran("npm audit", 1, "c")

    assert past.notes() == []


def test_a_denied_call_did_not_fail(past):
    past.ran("mytool", 2, rules=[Fired("mine", "deny")])

    assert past.notes() == []


@pytest.mark.parametrize("order", [1, -1])
def test_one_success_anywhere_clears_a_failure(past, order):
    calls = [("mytool a --all", 1, "aab"), ("cd b && timeout 5 mytool c d --all", 0, "z")]
    for call in calls[::order]:
        past.ran(*call)

    assert past.notes() == []


def test_a_tool_that_has_been_installed_is_no_longer_missing(past):
    past.ran("mytool --all", 127)
    past.ran("mytool --list", 0, "c")

    assert past.notes() == []


@pytest.mark.parametrize(
    ("failed", "code", "worked", "named"),
    [
        ("python a.py", 127, "python3 a.py", "python3 <arg>"),
        ("python a.py", 127, "uv run python a.py", "uv run python <arg>"),
        ("mytool --all", 2, "mytool --every", "mytool --every"),
        ("rg -n a", 127, "grep -rn a", "grep -rn <arg>"),
        ("fd a", 127, "find a", "find <arg>"),
        ("pip install a", 127, "uv pip install a", "uv pip install <arg>"),
        ("docker-compose up", 127, "docker compose up", "docker compose up"),
    ],
)
def test_the_message_names_what_worked_instead(past, failed, code, worked, named):
    for session in "aab":
        past.ran(failed, code, session)
        past.ran("ls", 0, session)
        past.ran(worked, 0, session)

    (note,) = past.notes()

    assert rule_of(note)["message"].endswith(f"What worked instead: `{named}`.")
    fires = adopt(past, note.draft)
    assert fires(failed)
    assert not fires(worked)


@pytest.mark.parametrize(
    ("failed", "following"),
    [
        ("mytool", "sleep 1"),
        ("mytool", "docker compose up"),
        ("rg a", "sed -n 1p a"),
        ("rg a", "grep --version"),
        ("pip install a", "uv pip list"),
        ("ssh-copy-id a", "ssh a"),
    ],
)
def test_what_merely_came_next_is_not_named(past, failed, following):
    for session in "aab":
        past.ran(failed, 127, session)
        past.ran(following, 0, session)

    assert "instead" not in rule_of(*past.notes())["message"]


def test_a_draft_that_fails_its_examples_is_dropped(past):
    fields = {"message": "No.", "match": {"command": "mytool"}}

    assert not Drafter(past.caller).draft("x", fields, fires=["mytool"], quiet=["mytool -a"])


def test_long_sleeps_get_a_script_that_compares_lengths(past):
    past.ran("sleep 30 && echo done", 0, "aaab", seconds=30)
    assert past.notes() == []
    past.ran("sleep 10", 0, "b", seconds=10)

    (note,) = past.notes()

    assert note.noticed == "`sleep` waited 10 seconds or more 5 times in 2 sessions"
    fires = adopt(past, note.draft)
    assert all(map(fires, ["sleep 1m", "sleep 6 6", "sleep $DELAY"]))
    assert not fires("sleep 9.5")
    assert past.notes() == []


@pytest.mark.parametrize(
    ("command", "seconds"),
    [
        ("sleep 9", 9),
        ("sleep 1 && make", 60),
        ("sleep 1; tail -f log", 60),
        ("sleep 6; sleep 6", 12),
        ("for i in $LIST; do sleep 1; done", 60),
        ("sleep 60; tail log", 60),
    ],
)
def test_sleeps_that_may_be_short_or_that_a_rule_covers_get_no_note(past, command, seconds):
    past.ran(command, 0, "aaabb", seconds)

    assert past.notes() == []


def test_a_repeated_sequence_is_named_without_its_dressing(past):
    past.ran("cd app && cargo build 2>&1 | tail -3 && echo ok && cargo test -p core")

    (note,) = past.notes()

    assert (note.kind, note.repository) == ("task", "/project")
    assert note.noticed == (
        "`cargo build && cargo test -p <arg>` run 3 times in 2 sessions in this repository"
    )


def test_a_sequence_keeps_the_wrappers_that_it_needs(past):
    past.ran("uv run ruff check && uv run pytest")

    assert past.notes()[0].noticed.startswith("`uv run ruff check && uv run pytest` run 3 times")


def test_variants_of_one_habit_get_one_note(past):
    past.ran("go build && go test", 0, "ab")
    past.ran("go build && go test -v | tail", 0, "cd")
    past.ran("go build && go vet && go test")
    past.ran("ruff format && mypy")

    assert past.counts() == [(4, 4), (3, 2)]


def test_runs_in_other_repositories_or_that_failed_do_not_add_up(past):
    past.ran("go build && go test", 0, "ab")
    past.ran("go build && go test", 0, "ab", repository="/other")
    past.ran("go build && go test", 1)
    past.ran("go build && go test", repository=None)

    assert past.notes() == []


@pytest.mark.parametrize(
    "command",
    [
        "cd app && go test | tail",
        "ls && cat a | grep b",
        "git add a && git commit -m b",
        "go vet && go test && git push",
        "sed -i s/a/b/ c && go vet && go test",
        "cat > a.go <<EOF\nx\nEOF\ngo vet && go run a.go",
        "npm run build && npm test",
        "mise run lint && go test",
        "gofmt -w a.go && go test -run TestOne",
        "go get a && go mod tidy",
        "node --version && cargo --version",
    ],
)
def test_lines_that_no_task_could_replace_get_no_note(past, command):
    past.ran(command)

    assert past.notes() == []


def test_steps_in_separate_calls_are_a_sequence(past):
    for session in "aab":
        for command in ("gofmt -w main.go", "cat main.go", "go test ./..."):
            past.ran(command, sessions=session)
        past.now += 600

    (note,) = past.notes()
    assert note.noticed.startswith("`gofmt -w <arg> && go test <arg>` run 3 times in 2 sessions")


@pytest.mark.parametrize("between", ["a pause", "an edit", "a failure", "chance"])
def test_calls_that_do_not_belong_together_are_no_sequence(past, between):
    if between == "chance":
        past.ran("gofmt -w main.go", sessions="cdefghijklmn")
    for session in "aab":
        past.ran("gofmt -w main.go", exit_code=int(between == "a failure"), sessions=session)
        past.now += 600 * (between == "a pause")
        if between == "an edit":
            past.ran("sed -i s/a/b/ main.go", sessions=session)
        past.ran("go test ./...", sessions=session)
        past.now += 600

    assert [note for note in past.notes() if note.kind == "task"] == []
