import pytest

from jouet.sessions import call_categories
from jouet.sessions.call_categories import skimmed
from jouet.shell.line import parse_cached

LINES = {
    "ci_polling": [
        "gh pr checks 12",
        "sleep 30 && gh run view 5",
        "until gh pr checks | grep -q pass; do sleep 10; done",
        'gh api "repos/o/r/commits/$SHA/check-runs"',
    ],
    "process_polling": ["sleep 5; tail server.log", "ps aux | grep server"],
    "pr_status": ["gh pr view 3 --json state", "gh api repos/o/r/pulls/3/comments"],
    "edits": [
        "sed -E -i 's/a/b/' app.py",
        "cat > notes.md <<'EOF'\npytest\nit's slow\nEOF",
        "find . -name '*.py' -exec sed -i s/a/b/ {} +",
        "mkdir -p src",
    ],
    "build_test_lint": [
        "git stash && pytest -q 2>&1 | tail -5",
        "CI=1 timeout 600 .venv/bin/python -m pytest",
        "bash -lc 'cargo build --release'",
        "sleep 1; make",
        "gofmt -w .",
        "uv run ty check",
        "env CI=1 go test ./...",
        "env -u CI npx --yes jest",
        "nohup cargo +nightly test",
        "ROOT=$(pwd) && uv run --with x python -m pytest",
        "cat <<EOF\ntext\nEOF\nnpm test",
    ],
    "reads": ["sed -n 1,9p a.py", "grep -rn 'x; pytest' .", "cat a 2>/dev/null", "ls # && make"],
    "git": ['git commit -m "fix; make test"', "git -C app log | head", "gh pr create --fill"],
    "web": ["curl -s https://example.invalid | jq .", "gh api -X POST repos/o/r/pulls/3/reviews"],
    "subagents": ["codex exec review | tail"],
    "other": ["./serve --port 1", "python3 -c 'print(1)'", "", "echo 'open"],
}


@pytest.mark.parametrize(("line", "name"), [(x, name) for name in LINES for x in LINES[name]])
def test_skimming_a_line_names_it_as_parsing_does(line, name):
    assert call_categories.of_line(line) == name
    assert call_categories.of_commands(parse_cached(line).commands) == name


@pytest.mark.parametrize("piece", ["<<A\n", '"\\', "A=1 ", "do ", "#", ">"])
def test_a_huge_odd_line_is_skimmed(piece):
    assert skimmed("ls; " + piece * 50_000)[0] == ("ls", "")
