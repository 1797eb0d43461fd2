import sys

from tests.support.sandbox import PROJECT, run

EXAMPLE = PROJECT / "docs/examples/todo.py"


def test_the_example_keeps_one_list_for_all_worktrees(repo):
    def todo(*args, cwd=repo):
        done = run(sys.executable, EXAMPLE, *args, cwd=cwd)
        assert done.err == ""
        return done.out.splitlines()

    [tests] = todo("add", "tests")
    [docs] = todo("add", "docs", cwd=repo.add_worktree("feature"))
    repo.git("gc")
    todo("done", tests)

    assert todo() == [f"{docs} docs"]
    assert todo("log") == [f"Finish {tests}", "Add docs", "Add tests"]


def test_the_manual_shows_the_example_as_it_is():
    assert EXAMPLE.read_text() in (PROJECT / "docs/gitstate.md").read_text()
