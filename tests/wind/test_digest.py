import pytest

from jouet.base.caller import Caller
from jouet.wind.digest import report, skim_command, text
from tests.support.transcripts import Claude, Codex


def digest(transcript):
    return report(Caller.this_process(), [transcript.write()]).sessions[0]


def test_a_session_that_went_badly(home, jouet):
    session = Claude(home).prompt("don't ask, just fix the build")
    error = "error[E0425]: cannot find value `x`"
    for _ in range(2):
        session.shell("cargo test", f"Compiling app\n{error}\nmore to read", 101, seconds=40)
    session.interrupt().prompt("no, use mise run test").shell("grep -r x src", exit_code=1)
    session.refuse("git push --force", "never force-push").say("Done.").prompt("I said open a PR")
    session.write()
    before = set(home.rglob("*"))

    shown = jouet("wind", "digest", session.id[:8]).out

    assert shown.splitlines()[0].endswith("redacted with jouet's patterns")
    assert "## User corrections (4)\n- L4-6 interrupt — after `cargo test`\n" in shown
    assert '- L4-7 negation (after an interrupt): "no, use mise run test"' in shown
    assert '- L10-11 refusal: "never force-push" — after `git push --force`' in shown
    assert f"## Failures (1)\n- L2-5 `cargo test` failed 2 of 2, never worked: {error}\n" in shown
    assert "## Long calls (2)\n- L2-3 40s `cargo test`" in shown
    assert "Tokens: 550 in (500 cache reads, 50 other), 25 out" in shown
    assert {path for path in home.rglob("*") if path.is_file()} <= before


def test_json_keeps_counts_of_zero(home, jouet):
    Claude(home).prompt("hello").write()

    (found,) = jouet("wind", "digest", "--last", "--json").json["sessions"]

    assert (found["harness"], found["prompts"], found["calls"]) == ("claude", 1, 0)
    assert found["tokens"] == {"input": 0, "cache_read": 0, "cache_write": 0, "output": 0}


@pytest.mark.parametrize(
    ("prompt", "kinds"),
    [
        ("No, the other file", ["negation"]),
        ("wait, that's the prod database", ["negation"]),
        ("it is still failing", ["persists"]),
        ("why did you delete it?", ["objection"]),
        ("use pnpm rather than npm", ["preference"]),
        ("wait for CI, then merge", []),
        ("stop the server", []),
        ("no worries, commit it", []),
        ("don't forget the changelog", []),
        ("add a flag that streams rather than buffers", []),
        ("what does `I said` match?", []),
        ("# Plan\nno, we don't. I said so", []),
    ],
)
def test_a_correction_is_more_than_a_word(home, prompt, kinds):
    session = Codex(home).prompt("no, start here").shell("npm install").prompt(prompt)

    assert [found.kind for found in digest(session).corrections] == kinds


def test_an_interruption_taken_back_corrects_nothing(home):
    session = Claude(home).prompt("build it").shell("make").interrupt().prompt("sorry, continue")

    assert digest(session).corrections == []


def test_a_correction_sent_twice_counts_once(home):
    session = Claude(home).prompt("build it").shell("make").prompt("no, ninja").prompt("no, ninja")

    assert len(digest(session).corrections) == 1


def test_a_failure_behind_tail_is_seen_and_so_is_its_mending(home):
    session = Claude(home).prompt("test").shell("go test ./... | tail", "--- FAIL: TestA (0.1s)")

    (failure,) = digest(session.shell("go test ./... | tail", "ok")).failures

    assert (failure.failed, failure.attempts, failure.worked_later) == (1, 2, True)


def test_repeats(home):
    session = Claude(home).prompt("look").read("/src/app/a.py").shell("sed -n 1,9p a.py")
    session.read("/src/app/b.py").edit("/src/app/b.py").read("/src/app/b.py")
    for _ in range(3):
        session.shell("docker compose up --detach db").shell("git status")

    found = digest(session)

    assert [(item.what, item.count) for item in found.rereads] == [("a.py", 2)]
    assert [item.what for item in found.retyped] == ["docker compose up --detach db"]


def test_what_went_wrong_with_jouet_itself(home):
    session = Claude(home).prompt("go").shell("jouet pr status").shell("gh pr view 1")
    session.shell("jouet ledger", "jouet: this is a bug in jouet: KeyError: x (at cli/a.py:4)", 1)
    session.shell("jouet pickup --al", exit_code=2).shell("jouet pickup --json", "Handoff")
    session.shell("jouet doctor", exit_code=9).shell("jouet doctor; make", exit_code=9)

    assert [signal.detail for signal in digest(session).jouet] == [
        "answered, and gh pr view was run next",
        "crashed at cli/a.py:4",
        "usage error, retried with other flags",
        "--json printed no JSON",
        "exited 9",
    ]


def test_what_sessions_share_comes_first(home, jouet):
    for agent in (Claude, Codex):
        agent(home).prompt("go").shell("mytool --all", "mytool: command not found", 127).write()

    shown = jouet("wind", "digest", "--since", "1d").out

    assert shown.index("failed in 2 sessions: `mytool --all`") < shown.index("# Session")


def test_every_cut_fits_and_says_so(home):
    session = Claude(home)
    for number in range(90):
        session.prompt(f"no, try way {number}").shell(f"tool{number} go", "error: boom", 1)
    found = digest(session)

    for most in (400, 1000, 4000):
        shown = text.one(found, most)
        assert text.tokens(shown) <= most
        assert "left out" in shown and found.transcript in shown
    assert "89 corrections, 90 failures" in text.one(found, 1)


@pytest.mark.parametrize(
    ("line", "output", "code", "fails"),
    [
        ("ls -l out.lock", "ls: out.lock: No such file or directory", 1, False),
        ("git init -q && ls a", "ls: cannot access 'a': No such file or directory", 2, False),
        ("git remote && ls .rc*", "zsh:1: no matches found: .rc*", 1, False),
        ("which ninja", "ninja not found", 1, False),
        ("command -v ninja && ninja --version", "", 1, False),
        ("ninja --version", "bash: ninja: command not found", 127, False),
        ("go run . --help", "error: flag: help requested", 1, False),
        ("tool --help", "ModuleNotFoundError: No module named 'tool'", 1, True),
        ("ls /root", "ls: /root: Permission denied", 2, True),
        ("cd gone && ls", "bash: cd: gone: No such file or directory", 1, True),
        ("ls && make", "make: *** [all] Error 2", 2, True),
        ("ls a; make", "ls: a: No such file or directory", 2, True),
    ],
)
def test_a_probe_fails_only_if_something_else_went_wrong(home, line, output, code, fails):
    assert bool(digest(Claude(home).prompt("look").shell(line, output, code)).failures) is fails


@pytest.mark.parametrize("prompt", ["also add a changelog", "oh, quick question: is it atomic?"])
def test_a_stop_to_add_or_ask_something_corrects_nothing(home, prompt):
    session = Claude(home).prompt("build it").shell("make").interrupt().prompt(prompt)

    assert digest(session).corrections == []


@pytest.mark.parametrize(
    ("line", "name", "files"),
    [
        ("cd /a && nl -ba b.go | sed -n '1,9p'", "nl", [("/a/b.go", False)]),
        ("cd a; head -n 5 'b c.go' 2>/dev/null", "head", [("a/b c.go", False)]),
        ("sed -i s/a/b/ c.go && go test ./...", "go test", [("c.go", True)]),
        ("echo x > c.go", "echo", [("c.go", True)]),
        ("git -C a status", "git status", []),
        ("mise exec -- go build", "go build", []),
        ("git commit -m \"$(cat <<'EOF'\ncat a.go\nEOF\n)\"", "git commit", []),
    ],
)
def test_a_line_is_named_after_what_it_runs(line, name, files):
    assert skim_command.of(line) == (name, files)
