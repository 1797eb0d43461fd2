import os
import shutil
import time
import tomllib

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import Failed, Precondition, Usage
from jouet.sessions import catalog
from jouet.store.checkout import Checkout
from jouet.wind import importing, tasks
from jouet.wind.notebook import Notebook
from tests.support.mise import mise_environment
from tests.support.repos import Repo
from tests.support.sandbox import run
from tests.support.transcripts import Claude, Codex
from tests.wind.ledgers import notice

DAY = 86400
CHECK = "cargo build && cargo test -p core"


@pytest.fixture
def mise(home):
    os.environ.update(mise_environment(os.environ))


def at(repo, days_on=0):
    return Checkout.of(Caller(repo.path, dict(os.environ), 1, lambda: time.time() + days_on * DAY))


def session(home, repo, *commands, agent=Claude, days_on=0, **result):
    when = time.time() + days_on * DAY - 600
    transcript = agent(home, cwd=repo.path, at=when).prompt("go")
    for command in commands:
        transcript.shell(command, **result)
    transcript.write(modified=when)
    return transcript


def repeat(home, repo, *commands, **options):
    session(home, repo, *commands, *commands, **options)
    session(home, repo, *commands, **options)


def drafts(repo):
    return [proposal.task for proposal in tasks.propose(at(repo)).proposals]


def noticed_in_the_ledger(repo):
    caller = at(repo).caller
    importing.run(caller, catalog.find(caller), lambda found, _: found)
    return Notebook(caller).add(notice(caller))


def test_a_repeated_command_becomes_a_task_that_mise_runs(home, repo, jouet, mise):
    repo.commit({"build.sh": "echo built", "test.sh": "echo tested $1"})
    repeat(home, repo, "sh build.sh && sh test.sh 'a b' 2>&1 | tail -20")

    assert "## t1: ran 3 times in 2 sessions" in jouet("task", "propose").out
    assert "suggests local (mise.local.toml)" in jouet("task", "apply", "t1", code=4).err
    assert not (repo / "mise.local.toml").exists()
    added = jouet("task", "apply", "t1", "--file", "local").out

    assert "`mise run build-test`" in added and ".gitignore" in added
    assert run("mise", "run", "build-test", cwd=repo).out == "built\ntested a b\n"
    assert "applied\tbuild-test\tmise.local.toml" in jouet("task", "list").out
    assert Notebook(at(repo).caller).get("t1").state == "adopted"
    assert drafts(repo) == []


def test_runs_add_up_across_worktrees_agents_and_ways_of_typing(home, repo):
    feature = repo.add_worktree("feature")
    first = session(home, repo, f"cd {repo.path} && {CHECK}", f"{CHECK} 2>&1 | head -n 5")
    session(home, feature, f"{CHECK} 2>&1", agent=Codex)

    [draft] = drafts(repo)

    assert (draft.name, draft.run) == ("build-test", CHECK)
    assert draft.description == "Run cargo build, then cargo test"
    assert f"{first.id} L2" in draft.evidence


def test_a_command_that_ran_in_a_subfolder_goes_there(home, repo):
    repeat(home, Repo(repo / "src"), CHECK)
    assert [draft.run for draft in drafts(repo)] == [f"cd src && {CHECK}"]


def test_it_takes_three_recent_successes_in_two_sessions_of_this_repository(home, repo):
    session(home, repo, *["cargo test -p one-session"] * 5)
    repeat(home, repo, "cargo test -p failing", exit_code=1)
    repeat(home, repo, "cargo test -p long-ago", days_on=-31)
    repeat(home, Repo.init(repo / "nested"), "cargo test -p nested")
    repeat(home, repo, "cd /elsewhere && cargo test -p elsewhere")
    original = session(home, repo, *["cargo test -p resumed"] * 2)
    copies = [record | {"sessionId": "resumed"} for record in original.records]
    Claude(home, cwd=repo.path).raw(*copies).write()

    assert drafts(repo) == []


def test_what_nobody_wants_as_a_task_is_passed_over(home, repo):
    repo.write({"mise.toml": f'[tasks]\nci = "{CHECK}"\n'})
    repeat(
        home,
        repo,
        CHECK,
        "ls -la src && cat README.md",
        "git add -A && git commit -m wip",
        "sed -i s/a/b/ src/app.py && pytest",
        "python - <<EOF\nprint(1)\nEOF",
        "./deploy --token ghp_" + "a1B2" * 9,
        "go test ./... | grep FAIL",
        "go build -o /tmp/probe ./cmd/app",
        "npm run test:integration",
        "mise run something-long",
        "terraform plan --help",
        "pytest -q",
        "go test ./internal/store",
    )
    assert drafts(repo) == []


def test_a_secret_by_the_users_gitleaks_rules_is_neither_shown_nor_stored(home, repo, jouet):
    rules = at(repo).caller.places.config / "gitleaks.toml"
    rules.parent.mkdir(parents=True, exist_ok=True)
    rules.write_text("[[rules]]\nid = 'acme'\nregex = 'acme-[0-9]{6}'\n")
    repeat(home, repo, "./publish.sh --license acme-123456", CHECK)

    shown = jouet("task", "propose").out
    stored = run("git", "log", "-p", "refs/jouet/wind", cwd=repo).out

    assert CHECK in shown and CHECK in stored
    assert "acme-123456" not in shown + stored


def test_a_command_that_handles_credentials_is_never_a_task(home, repo):
    wanted = {"pytest -x -k login", "go test -race ./auth", "./bench --max-tokens 50"}
    repeat(
        home,
        repo,
        *wanted,
        "echo plum | docker login -u ci --password-stdin",
        "npm config set //registry.example.com/:_authToken plum",
        "openssl enc -aes-256-cbc -in a -out b -pass pass:plum",
        "gh secret set DEPLOY --body plum",
        "vault login plum-and-pear",
        "cargo build && cargo login plum",
        "aws configure set aws_secret_access_key plum",
        "kubectl create secret generic db --from-literal=a=plum",
        'helm registry login example.com -p "$PLUM"',
    )
    assert {draft.run for draft in drafts(repo)} == wanted


@pytest.mark.parametrize("separator", ["; ", " 2>&1 | tail -3; ", "\n"])
def test_a_task_fails_when_any_of_its_steps_does(home, repo, mise, separator):
    repo.write({"test.sh": "exit 3", "build.sh": "true"})
    repeat(home, repo, f"sh test.sh 'a; b'{separator}sh build.sh")

    assert [draft.run for draft in drafts(repo)] == ["sh test.sh 'a; b' && sh build.sh"]
    tasks.apply(at(repo), "t1", "local", "both")

    run("mise", "run", "both", cwd=repo, code=3)


def test_a_line_that_would_still_hide_a_failure_is_passed_over(home, repo):
    wanted = {"pkill server; pytest -x tests", "cmake --build out -j $(nproc)"}
    hiding = ["pytest -x tests || true", "pytest -x tests; echo $?", "pytest -x # all\nmypy src"]
    repeat(home, repo, *wanted, *hiding, "for d in a b; do pytest -x $d; done")
    assert {draft.run for draft in drafts(repo)} == wanted


def test_a_failure_that_a_pipe_hid_is_not_counted(home, repo):
    repeat(home, repo, "python3 -m unittest -v nope 2>&1 | tail -3", output="FAILED (errors=1)")
    repeat(home, repo, "pytest -x tests/a | tail -1", output="1 failed, 2 passed in 0.1s")
    repeat(home, repo, "pytest -x tests/b | tail -1", output="0 failed, 2 passed in 0.1s")
    repeat(home, repo, "pytest -s tests/c", output="FAILED to connect, as expected")
    assert {draft.run for draft in drafts(repo)} == {"pytest -x tests/b", "pytest -s tests/c"}


@pytest.mark.parametrize(
    ("last", "code", "out"),
    [
        ("sh b.sh 1", 0, "a\n[1][--flag][x $y]"),
        ("sh b.sh 1 2> errors", 0, "a\n[1][--flag][x $y]"),
        ("(sh b.sh 1)", 2, ""),
        ("sh b.sh 1;", 2, ""),
        ("sh b.sh 1 # all", 2, ""),
    ],
)
def test_arguments_reach_the_last_command_or_are_refused(home, repo, mise, last, code, out):
    repo.write({"a.sh": 'echo a "$@"', "b.sh": 'printf "[%s]" "$@"'})
    repeat(home, repo, f"sh a.sh && {last}")
    tasks.apply(at(repo), "t1", "local", "both")

    assert run("mise", "run", "both", cwd=repo).out == "a\n[1]"
    assert run("mise", "run", "both", "--", "--flag", "x $y", cwd=repo, code=code).out == out


def test_a_draft_builds_on_the_tasks_that_the_project_shares(home, repo):
    repo.write({"mise.toml": '[tasks.gen]\nrun = "go generate ./..."\n'})
    repeat(home, repo, "mise run gen && go vet ./...", "go test ./store -run TestOpen")

    by_run = {draft.run: draft for draft in drafts(repo)}

    vet, one_test = by_run["go vet ./..."], by_run["go test ./store -run TestOpen"]
    assert (vet.name, vet.depends, vet.file) == ("gen-lint", ("gen",), "shared")
    assert "**/*.go" in vet.sources
    assert (one_test.sources, one_test.file) == ((), "local")


def test_a_draft_joins_the_ledgers_note_and_a_dismissal_holds(home, repo):
    repeat(home, repo, "ruff check src --fix", CHECK, "mypy --strict src/app.py --no-incremental")
    assert len(noticed_in_the_ledger(repo)) == 1
    notebook = Notebook(at(repo).caller)

    def ids():
        return {one.task.run: (one.id, one.task.name) for one in tasks.propose(at(repo)).proposals}

    first = ids()
    assert first[CHECK][0] == "t1" and len(first) == 3
    assert ids() == first
    notebook.decide("t1", "dismissed")
    del first[CHECK]
    assert ids() == first
    with pytest.raises(Precondition, match="dismissed"):
        tasks.apply(at(repo), "t1", "local")


def test_the_ledger_does_not_notice_again_what_was_drafted(home, repo):
    repeat(home, repo, "cargo build 2>&1 | tail -3 && cargo test -p core 2>&1 | tail -5")
    assert [draft.run for draft in drafts(repo)] == [CHECK]
    assert noticed_in_the_ledger(repo) == []


def test_a_cut_in_quotes_and_a_redirect_to_a_file_stay(home, repo):
    commands = ["./report --note 'a | tail -1; b'", "./report --everything > report.txt 2>&1"]
    repeat(home, repo, *commands)
    assert {draft.run for draft in drafts(repo)} == set(commands)


@pytest.mark.parametrize(
    "command",
    [
        """./show '{{.Name}}' "it's {% if %}" '{# x #}' '{{{%' '{% endraw %}'""",
        """./show "$((1 + 2))" 'a\\b' && ./show "{{ exec(command='touch made') }}" '\"\"\"'""",
        "GREETING='a b' ./show '' --flag=1 é",
    ],
)
def test_the_task_does_exactly_what_the_command_did(home, repo, mise, command):
    repo.write({"show": '#!/bin/sh\nprintf "[%s]\\n" "$GREETING" "$@"\n'})
    (repo / "show").chmod(0o755)
    repeat(home, repo, command)

    tasks.apply(at(repo), "t1", "shared", "show")

    assert run("mise", "run", "show", cwd=repo).out == run("bash", "-c", command, cwd=repo).out
    assert not (repo / "made").exists()


def test_only_the_chosen_file_changes_and_no_task_is_replaced(home, repo, mise):
    above, ours = repo.path.parent / "mise.toml", '# Ours.\n[tasks.build-test]\nrun = "true"\n'
    above.write_text("[tasks.above]\nrun = 'true'\n")
    repo.write({"mise.local.toml": ours})
    for file in (above, repo / "mise.local.toml"):
        run("mise", "trust", file, cwd=repo)
    repeat(home, repo, CHECK)

    with pytest.raises(Precondition, match="already has a task"):
        tasks.apply(at(repo), "t1", "local", "build-test")
    with pytest.raises(Usage, match="can't name a task"):
        tasks.apply(at(repo), "t1", "local", "--file")
    added = tasks.apply(at(repo), "t1", "shared")

    assert list(tomllib.loads((repo / "mise.toml").read_text())["tasks"]) == [added.name]
    assert (repo / "mise.local.toml").read_text() == ours
    assert added.name not in above.read_text()


def test_trusting_a_file_is_left_to_the_user(home, repo, mise):
    theirs = "[env]\nX = \"{{ exec(command='touch made') }}\"\n"
    repo.write({"mise.toml": theirs})
    repeat(home, repo, CHECK)

    with pytest.raises(Precondition) as refusal:
        tasks.apply(at(repo), "t1", "shared")

    assert "mise trust" in refusal.value.hint
    assert (repo / "mise.toml").read_text() == theirs and not (repo / "made").exists()


def test_a_task_that_mise_would_not_see_is_taken_back(home, repo, mise):
    os.environ["MISE_OVERRIDE_CONFIG_FILENAMES"] = "other.toml"
    repeat(home, repo, CHECK)

    with pytest.raises(Failed, match="did not read"):
        tasks.apply(at(repo), "t1", "local")

    assert not (repo / "mise.local.toml").exists()
    assert Notebook(at(repo).caller).get("t1").state == "pending"


def test_without_mise_the_task_is_printed(home, repo, jouet):
    if run("sh", "-c", "command -v mise", cwd=repo, code=None).code == 0:
        pytest.skip("mise is among the system's programs")
    repeat(home, repo, CHECK)

    refused = jouet("task", "apply", "t1", "--file", "local", code=4)

    assert tomllib.loads(refused.out)["tasks"]["build-test"]["run"] == CHECK
    assert "mise.jdx.dev" in refused.err


@pytest.fixture
def added(home, repo, mise):
    repeat(home, repo, CHECK)
    return tasks.apply(at(repo), "t1", "local")


def test_a_task_is_unused_after_21_days_of_sessions_that_never_ran_it(home, repo, added):
    assert tasks.unused(at(repo, 22)) == []
    session(home, repo, "mise run build-test-all", days_on=19)
    assert tasks.unused(at(repo, 20)) == []
    assert [one.task for one in tasks.unused(at(repo, 22))] == [added]
    session(home, repo, "mise run build-test 2>&1 | tail", days_on=21)
    assert tasks.unused(at(repo, 22)) == []


def test_a_task_that_was_edited_or_built_on_stays(home, repo, added):
    session(home, repo, "ls", days_on=21)
    repo.write({"mise.toml": '[tasks.ci]\ndepends = ["build-test"]\n'})
    assert tasks.unused(at(repo, 22)) == []

    (repo / "mise.toml").unlink()
    repo.write({added.file: (repo / added.file).read_text().replace("core", "all")})
    assert tasks.unused(at(repo, 22)) == []
    with pytest.raises(Precondition, match="edited"):
        tasks.remove(at(repo), added)


def test_removing_goes_through_mise_or_says_what_to_delete(repo, added):
    if "\n  rm " not in run("mise", "tasks", "--help", cwd=repo).out:
        with pytest.raises(Precondition, match=r"delete the task `build-test` from mise\.local"):
            tasks.remove(at(repo), added)
        assert tasks.applied(at(repo)) == [added]
        repo.write({added.file: ""})
    tasks.remove(at(repo), added)
    assert tasks.applied(at(repo)) == []


def test_a_task_that_a_wildcard_runs_stays(home, repo, added):
    session(home, repo, "mise run lint *.rs", days_on=20)
    assert tasks.unused(at(repo, 22))
    session(home, repo, "mise run 'build-*'", days_on=21)
    assert tasks.unused(at(repo, 22)) == []


NEWER_MISE = """#!/bin/sh
# As its manual says, `tasks rm` asks first, and fails with no terminal to ask on.
[ "$2" = rm ] || exec {mise} "$@"
[ "$3 $4" = "--yes --path" ] && : > "$5"
"""


def test_removing_answers_the_question_that_a_newer_mise_asks(repo, added, tmp_path):
    newer = tmp_path / "newer" / "mise"
    newer.parent.mkdir()
    newer.write_text(NEWER_MISE.format(mise=shutil.which("mise")))
    newer.chmod(0o755)
    os.environ["PATH"] = f"{newer.parent}:{os.environ['PATH']}"

    tasks.remove(at(repo), added)

    assert tasks.applied(at(repo)) == []


def test_steps_in_separate_calls_are_drafted_as_one_task(home, repo):
    for _ in range(3):
        session(home, repo, "gofmt -w .", "ls", "go test ./... 2>&1 | tail -5")
    (noted,) = noticed_in_the_ledger(repo)

    (proposal,) = tasks.propose(at(repo), only_noted=True).proposals

    assert proposal.task.run == "gofmt -w . && go test ./..."
    assert proposal.id == Notebook(at(repo).caller).id_of(noted)
