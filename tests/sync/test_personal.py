"""Rules and settings travel between homes through a bare remote."""

import os
import shutil
import sys
import time

import pytest

import gitstate
from jouet.base.caller import Caller
from jouet.base.settings import SYNC_BACKGROUND
from jouet.rules import change_log, library
from jouet.sync import personal_repository
from jouet.sync.personal_repository import ConfigReport
from tests.support.repos import Repo
from tests.support.sandbox import run, sealed_environment

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
FILE = "rules/mine.toml"


def rule(name, message="Don't.", why="It hurt once.", fires="npm publish"):
    return f"""\
# About {name}.
[[rule]]
name = "{name}"
mode = "deny"
message = "{message}"
why = "{why}"
[rule.match]
command = "npm publish"
[rule.examples]
fires = ["{fires}"]
quiet = ["npm test"]
"""


class Machine:
    def __init__(self, root):
        self.env = sealed_environment(root) | {"USER": f"{root.name}-user", "HOSTNAME": root.name}
        self.root = root
        self.folder = self.caller.places.config

    @property
    def caller(self):
        return Caller(self.root, self.env, os.getpid(), time.time)

    @property
    def files(self):
        found = (path for path in self.folder.glob("**/*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_text() for path in found}

    def write(self, files):
        Repo(self.folder).write(files)

    def join(self, hub):
        return personal_repository.join(self.caller, os.fspath(hub), prompts=False)

    def sync(self, dry_run=False):
        remote = personal_repository.remote(self.caller, prompts=False)
        return personal_repository.exchange(self.caller, remote, remote.refs(), dry_run=dry_run)


def bare(tmp_path, name="hub.git"):
    return Repo.init(tmp_path / name, "--bare")


def pair(tmp_path, files=None):
    """Two machines that have these files in common, and their remote."""
    hub, desk, laptop = bare(tmp_path), Machine(tmp_path / "desk"), Machine(tmp_path / "laptop")
    desk.write({FILE: rule("one")} if files is None else files)
    desk.join(hub)
    laptop.join(hub)
    return desk, laptop, hub


def test_rules_and_settings_travel_and_local_settings_stay(tmp_path):
    shared = {FILE: rule("one"), "routines/a.md": "x", "config.toml": "[sync]\nbackground = true\n"}
    desk, laptop, hub = pair(tmp_path, shared | {"config.local.toml": "[hooks]\nworker = false\n"})

    assert laptop.files == shared
    assert {r.name: r.enforced for r in library.load(laptop.caller).rules}["one"] == "deny"
    assert laptop.caller.settings[SYNC_BACKGROUND] is False

    (laptop.folder / FILE).unlink()
    removal = ConfigReport(pushed=(FILE,), removed=(FILE,))
    assert laptop.sync(dry_run=True) == laptop.sync() == removal
    assert desk.sync(dry_run=True).pulled == (FILE,)
    assert FILE in desk.files
    assert desk.sync() == ConfigReport(pulled=(FILE,), removed=(FILE,))
    assert FILE not in desk.files
    assert desk.sync() == laptop.sync() == ConfigReport()
    hub.fsck()


def test_joining_keeps_the_remotes_branch_and_other_files(tmp_path, repo):
    repo.git("branch", "-m", "trunk")
    repo.commit({FILE: rule("theirs"), "config.local.toml": "x = 1\n"})
    hub, desk = repo.clone("hub.git", "--bare"), Machine(tmp_path / "desk")
    desk.write({FILE: rule("ours")})

    desk.join("../hub.git")
    desk.write({"rules/b.toml": rule("b")})
    desk.sync()

    assert personal_repository.url(desk.caller) == str(hub.path)
    assert (desk.caller.places.data / personal_repository.URL_FILE).stat().st_mode & 0o077 == 0
    assert desk.files == {FILE: rule("theirs") + rule("ours"), "rules/b.toml": rule("b")}
    assert hub.git("branch") == "* trunk"
    assert hub.git("diff", "--name-only", repo.git("rev-parse", "@"), "trunk").split() == sorted(
        desk.files
    )

    other = bare(tmp_path, "other.git")
    desk.join(other)
    assert "README" not in other.git("rev-list", "--objects", "--all")
    assert desk.sync() == ConfigReport()


def test_a_remote_that_fails_is_not_remembered(tmp_path):
    desk = Machine(tmp_path / "desk")
    with pytest.raises(gitstate.Unreachable):
        desk.join("nowhere.git")
    assert personal_repository.url(desk.caller) is None


def test_symlinks_into_dotfiles_are_written_through(tmp_path):
    desk, laptop, _ = pair(tmp_path)
    laptop.folder.rename(tmp_path / "dotfiles")
    laptop.folder.symlink_to(tmp_path / "dotfiles")
    (laptop.folder / FILE).rename(tmp_path / "linked.toml")
    (laptop.folder / FILE).symlink_to(tmp_path / "linked.toml")
    desk.write({FILE: rule("one", "New.")})
    desk.sync()
    laptop.sync()

    assert (tmp_path / "linked.toml").read_text() == rule("one", "New.")
    assert laptop.folder.is_symlink()


def test_a_rule_that_fails_its_examples_arrives_as_a_warning(tmp_path):
    desk, laptop, _ = pair(tmp_path)
    desk.write({FILE: rule("one", fires="ls")})
    desk.sync()

    (warning,) = laptop.sync().warnings
    assert "rule one: only warns" in warning


def test_a_slip_elsewhere_breaks_nothing_here(tmp_path):
    desk, laptop, _ = pair(tmp_path)
    desk.write({FILE: "[[rule", "config.toml": "[hooks]\nenabled = 3\n"})
    desk.sync()

    assert [line.split()[0] for line in laptop.sync().refused] == ["config.toml", FILE]
    assert laptop.files == {FILE: rule("one")}
    desk.write({FILE: rule("one", "Mended."), "config.toml": ""})
    desk.sync()
    assert laptop.sync() == ConfigReport(pulled=("config.toml", FILE))


def test_a_secret_is_neither_pushed_nor_overwritten(tmp_path):
    desk, laptop, hub = pair(tmp_path, {FILE: rule("one"), "rules/gone.toml": rule("gone")})
    secrets = {FILE: rule("one", TOKEN), "rules/gone.toml": rule("gone", TOKEN)}
    laptop.write(secrets)
    desk.write({FILE: rule("one", why="Newer.")})
    (desk.folder / "rules/gone.toml").unlink()
    desk.sync()

    for _ in range(2):
        assert ["holds a secret" in line for line in laptop.sync().withheld] == [True, True]
    assert laptop.files == secrets

    laptop.write({FILE: rule("one", "Clean."), "rules/gone.toml": rule("gone")})
    laptop.sync()
    desk.sync()
    assert desk.files == laptop.files == {FILE: rule("one", "Clean.", "Newer.")}
    assert TOKEN not in hub.git("log", "--all", "-p")


def test_a_secret_that_was_erased_from_the_remote_is_not_sent_back(tmp_path):
    desk, _, hub = pair(tmp_path)
    before, clone = hub.git("rev-parse", "main"), hub.clone("clone")
    clone.commit({"rules/leak.toml": rule("leak", TOKEN)})
    clone.git("push")
    assert desk.sync().refused == ("rules/leak.toml is not synced: it holds a secret",)
    hub.git("update-ref", "refs/heads/main", before)

    desk.write({"rules/b.toml": rule("b")})
    assert desk.sync() == ConfigReport(pushed=("rules/b.toml",))
    assert TOKEN not in hub.git("log", "--all", "-p")


def test_unfit_entries_are_refused_by_name_and_the_rest_syncs(tmp_path):
    desk, _, hub = pair(tmp_path)

    def blob(text):
        return hub.git("hash-object", "-w", "--stdin", stdin=text)

    def tree(*rows):
        return hub.git("mktree", "--missing", stdin="".join(f"{row}\n" for row in rows))

    good = f"100644 blob {blob(rule('good'))}"
    outside = tree(f"{good}\tout.toml")
    rules = tree(
        *(f"{good}\t{name}" for name in ("good.toml", "MINE.toml")),
        f"040000 tree {outside}\t..",
        f"120000 blob {blob('elsewhere')}\tmine.toml",
        f"160000 commit {'1' * 40}\tmodule",
        f"100644 blob {blob('#' * (2 << 20))}\tbig.toml",
    )
    commit = hub.git("commit-tree", "-p", "main", "-m", "odd", tree(f"040000 tree {rules}\trules"))
    hub.git("update-ref", "refs/heads/main", commit)
    desk.write({"routines/a.md": "x"})

    report = desk.sync()

    names = {line.split()[0].removeprefix("rules/") for line in report.refused}
    assert names == {"..", "MINE.toml", "big.toml", "mine.toml", "module"}
    assert desk.files == {FILE: rule("one"), "rules/good.toml": rule("good"), "routines/a.md": "x"}
    assert hub.git("rev-parse", "main:rules") == rules
    assert desk.sync().refused == report.refused
    assert "good" in {change.rule for change in change_log.log(desk.caller).changes}


@pytest.mark.parametrize("mishap", ["emptied", "rewound", "replaced"])
def test_a_remote_that_lost_its_history_deletes_nothing(tmp_path, repo, mishap):
    desk, laptop, hub = pair(tmp_path)
    first = hub.git("rev-parse", "main")
    desk.write({FILE: rule("one", "Newer."), "rules/b.toml": rule("b")})
    desk.sync()
    laptop.sync()
    had = desk.files
    if mishap == "replaced":
        repo.git("push", "--force", hub.path, "main")
    elif mishap == "rewound":
        hub.git("update-ref", "refs/heads/main", first)
    else:
        hub.git("update-ref", "-d", "refs/heads/main")

    assert desk.sync().pushed == ("rules/b.toml", FILE)
    assert laptop.sync() == ConfigReport()
    assert desk.files == laptop.files == had


def test_a_lost_config_folder_comes_back(tmp_path):
    desk, _, _ = pair(tmp_path)
    shutil.rmtree(desk.folder)
    assert desk.sync() == ConfigReport(pulled=(FILE,))


def test_the_log_tells_who_changed_what_and_where(tmp_path):
    desk, laptop, _ = pair(tmp_path, {FILE: rule("one") + rule("two")})
    desk.write({FILE: rule("one", "Desk.") + rule("two")})
    laptop.write({FILE: rule("one") + rule("two", "Laptop.")})
    for machine in (desk, laptop, desk):
        machine.sync()

    for machine in (desk, laptop):
        changes = change_log.log(machine.caller).changes
        assert sorted((c.rule, c.action, c.who, c.machine) for c in changes) == [
            ("one", "created", "desk-user", "desk"),
            ("one", "edited", "desk-user", "desk"),
            ("two", "created", "desk-user", "desk"),
            ("two", "edited", "laptop-user", "laptop"),
        ]


def test_a_sync_with_nothing_to_do_loads_no_git_library(tmp_path):
    desk, _, _ = pair(tmp_path)
    desk.sync()
    program = """
import sys
from jouet.base.caller import Caller
from jouet.sync import personal_repository as personal
caller = Caller.this_process()
remote = personal.remote(caller, prompts=False)
personal.exchange(caller, remote, remote.refs(), dry_run=False)
print({"pygit2", "dulwich"} & sys.modules.keys())
"""
    assert run(sys.executable, "-c", program, cwd=desk.root, env=desk.env).out == "set()\n"
