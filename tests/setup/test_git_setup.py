"""`jouet setup --git` among the hooks that a repository already has."""

import os
import shutil
import sys

import pytest

from jouet.setup import git_hooks
from tests.setup.test_git_hooks import caller_in, install, usual_tools  # noqa: F401
from tests.support.repos import Repo
from tests.support.sandbox import PROJECT, run

SHELL = """\
#!/bin/sh -eu
. "$(dirname "$0")/neighbour"
{ echo "${0##*/} $1 $word"; cat; } >"$(dirname "$0")/../../seen"
exec sh -c 'exit 3'
"""
PYTHON = f"""\
#!{sys.executable}
import pathlib, sys
me = pathlib.Path(sys.argv[0])
word = (me.parent / "neighbour").read_text().strip().removeprefix("word=")
(me.parent / "../../seen").write_text(f"{{me.name}} {{sys.argv[1]}} {{word}}\\n" + sys.stdin.read())
sys.exit(3)
"""


def uninstall(repo):
    plan = git_hooks.plan_uninstall(caller_in(repo))
    plan.apply(plan.changes)
    return plan


def tree(folder):
    return {
        path: os.readlink(path)
        if path.is_symlink()
        else (path.stat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
        if "hooks" in str(path.relative_to(folder))
    }


def put(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def test_setup_asks_first_repeats_as_nothing_and_is_undone(repo, jouet):
    before = tree(repo.path)
    assert "post-commit" in jouet("setup", "--git", "--dry-run").out
    jouet("setup", "--git", code=4)
    assert tree(repo.path) == before
    assert "Git hooks: not installed" in jouet("doctor").out

    jouet("setup", "--git", "--yes")
    assert "Nothing to change" in jouet("setup", "--git").out
    assert "Git hooks: installed" in jouet("doctor").out
    (repo / ".git/hooks/post-merge").unlink()
    assert "`jouet setup --git`" in jouet("doctor", code=1).out

    jouet("setup", "--git", "--uninstall", "--yes")
    assert tree(repo.path) == before


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("script", [SHELL, PYTHON], ids=["shell", "python"])
def test_an_existing_hook_sees_what_it_saw_before(repo, script, linked):
    hook = repo / ".git/hooks/pre-push"
    put(repo / "tools/guard" if linked else hook, script)
    if linked:
        hook.symlink_to("../../tools/guard")
    repo.write({".git/hooks/neighbour": "word=hello\n"})
    before = tree(repo.path)

    install(repo)
    install(repo)
    for refs in ("", "a $b `c` \\d\n" * 10_000):
        run(hook, "the origin", "url", cwd=repo, stdin=refs, code=3)
        assert (repo / "seen").read_text() == f"pre-push the origin hello\n{refs}"

    uninstall(repo)
    assert tree(repo.path) == before


def test_a_binary_still_refuses_a_push_and_a_hook_that_was_off_stays_off(repo, tmp_path):
    shutil.copy(shutil.which("false"), repo / ".git/hooks/pre-push")
    repo.write({".git/hooks/post-commit": "#!/bin/sh\ntouch ran\n"})
    before = tree(repo.path)
    install(repo)

    repo.commit()
    repo.git("push", Repo.init(tmp_path / "remote", "--bare").path, "main", code=1)

    assert not (repo / "ran").exists()
    uninstall(repo)
    assert tree(repo.path) == before


def test_hooks_that_link_to_each_other_each_run_once(repo):
    put(repo / ".git/hooks/post-commit", '#!/bin/sh\necho "${0##*/}" >>.git/ran\n')
    (repo / ".git/hooks/post-checkout").symlink_to("post-commit")
    install(repo)

    repo.commit()
    repo.git("switch", "-c", "new")

    assert (repo / ".git/ran").read_text().split() == ["post-commit", "post-checkout"]


def test_what_was_added_to_our_hook_outlives_it(repo):
    install(repo)
    hook = repo / ".git/hooks/post-commit"
    hook.write_text(hook.read_text() + "touch ran\n")

    uninstall(repo)
    repo.commit()

    assert (repo / "ran").exists()
    assert "jouet hook" not in hook.read_text()


def test_a_folder_of_hooks_in_the_project_names_no_path_of_this_machine(repo, jouet):
    repo.git("config", "core.hooksPath", ".githooks")
    jouet("setup", "--git", "--yes", cwd=repo / "src")
    jouet("handoff", "--no-pr")

    assert all(str(PROJECT) not in hook.read_text() for hook in (repo / ".githooks").iterdir())
    assert "has a handoff" in run("git", "switch", "main", cwd=repo).err
    teammate = {"PATH": os.environ["PATH"].partition(os.pathsep)[2], "XDG_DATA_HOME": "/nowhere"}
    assert run("git", "switch", "-q", "main", cwd=repo, env=teammate).err == ""
    uninstall(repo)
    assert not (repo / ".githooks").exists()


def test_a_global_folder_is_pointed_out_and_only_removed_on_purpose(repo, jouet, home):
    repo.git("config", "--global", "core.hooksPath", "~/hooks")
    assert "every repository" in jouet("setup", "--git", "--yes").err

    assert uninstall(repo).changes == []
    assert (home / "hooks/post-commit").exists()
    jouet("setup", "--git", "--uninstall", "--yes")
    assert not (home / "hooks").exists()


def test_setup_refuses_where_git_has_no_hooks(repo, jouet, home):
    repo.git("config", "core.hooksPath", os.devnull)
    assert "not a folder" in jouet("setup", "--git", "--yes", code=4).err
    assert "not in a git repository" in jouet("setup", "--git", "--yes", cwd=home, code=4).err
    jouet("setup", "--git", "claude", code=2)
