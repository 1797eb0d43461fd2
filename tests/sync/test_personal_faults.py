"""Syncs that are killed, overtaken, or run while someone edits."""

import itertools
import os
import random
import shutil
import signal
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from jouet.base.locks import locked
from jouet.rules import change_log
from jouet.store.config_repo import ConfigRepo
from jouet.sync import personal_repository
from jouet.sync.personal_repository import ConfigReport
from tests.sync.test_personal import FILE, Machine, pair, rule

STEPS = ("os.rename", "os.remove", "subprocess.Popen")


def sync_in_child(machine, on_step):
    """Call `on_step` before each rename, removal and git process. False if that killed the sync."""
    if not (pid := os.fork()):
        try:
            sys.addaudithook(lambda event, args: event in STEPS and on_step(args))
            machine.sync()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code == 0


def kill_at(step):
    steps = itertools.count()
    return lambda _: next(steps) == step and os.kill(os.getpid(), signal.SIGKILL)


def visible(machine):
    return {path: text for path, text in machine.files.items() if "/." not in f"/{path}"}


def test_a_sync_killed_at_any_step_is_finished_by_the_next(tmp_path):
    world = tmp_path / "world"
    desk, laptop, hub = pair(world, {FILE: rule("one"), "rules/old.toml": rule("old")})
    (desk.folder / "rules/old.toml").unlink()
    desk.write({FILE: rule("one", "Desk."), "rules/new.toml": rule("new")})
    desk.sync()
    laptop.write({FILE: rule("one", why="Laptop.")})
    shutil.copytree(world, tmp_path / "saved")

    for step in itertools.count():
        finished = sync_in_child(laptop, kill_at(step))
        ConfigRepo(laptop.caller).record_hand_edits()
        assert not laptop.sync().conflicts
        merged = rule("one", "Desk.", "Laptop.")
        assert visible(laptop) == {FILE: merged, "rules/new.toml": rule("new")}
        assert hub.git("show", f"main:{FILE}") + "\n" == merged
        changes = change_log.log(laptop.caller).changes
        assert [change.rule for change in changes if change.machine == "laptop"] == ["one"]
        if finished:
            break
        shutil.rmtree(world)
        shutil.copytree(tmp_path / "saved", world)
    assert step > 10
    hub.fsck()


def test_a_hand_edit_made_during_a_sync_is_kept(tmp_path):
    desk, laptop, _ = pair(tmp_path)
    desk.write({"rules/a.toml": rule("a"), FILE: rule("one", "Desk.")})
    desk.sync()

    def edit(args):
        if str(args[1]).endswith("rules/a.toml"):
            laptop.write({FILE: rule("one", why="Meanwhile.")})

    assert sync_in_child(laptop, edit)
    assert laptop.files[FILE] == rule("one", why="Meanwhile.")
    laptop.sync()
    desk.sync()
    assert desk.files[FILE] == laptop.files[FILE] == rule("one", "Desk.", "Meanwhile.")


def test_the_folder_is_not_locked_while_git_talks_to_the_remote(tmp_path):
    desk, laptop, _ = pair(tmp_path)
    desk.write({"rules/a.toml": rule("a")})
    desk.sync()
    laptop.write({"rules/b.toml": rule("b")})
    lock = ConfigRepo(laptop.caller).git_dir.with_suffix(".flock")

    def take_lock(args):
        if isinstance(args[1], list):
            with locked(lock, patience=0):
                pass

    assert sync_in_child(laptop, take_lock)


def test_a_stale_listing_is_not_taken_for_a_rewound_remote(tmp_path):
    desk, _, hub = pair(tmp_path)
    remote = personal_repository.remote(desk.caller, prompts=False)
    stale, clone = remote.refs(), hub.clone("clone")
    clone.commit({"README.md": "hello"})
    clone.git("push")
    desk.sync()
    desk.write({"rules/a.toml": rule("a")})

    assert personal_repository.exchange(desk.caller, remote, stale).pushed == ("rules/a.toml",)
    assert hub.git("show", "main:README.md") == "hello"


def test_machines_that_sync_at_once_all_get_through(tmp_path):
    desk, _, hub = pair(tmp_path)
    machines = [Machine(tmp_path / f"m{n}") for n in range(6)]
    for machine in machines:
        machine.write({FILE: rule(machine.root.name)})

    with ThreadPoolExecutor(len(machines)) as pool:
        reports = list(pool.map(lambda machine: machine.join(hub), machines))

    assert [report.pushed for report in reports] == [(FILE,)] * len(machines)
    desk.sync()
    assert len(tomllib.loads(desk.files[FILE])["rule"]) == len(machines) + 1


@pytest.mark.parametrize("seed", [1, 2] if os.environ.get("LONG_RUNS") else [1])
def test_a_random_walk_converges_with_every_edit(tmp_path, seed):
    """Each machine edits only its own rules, in files that they all share, so all must merge."""
    chance, paths = random.Random(seed), ["rules/a.toml", "rules/b.toml"]
    desk, laptop, hub = pair(tmp_path, {path: rule(f"first-{path[6]}") for path in paths})
    machines = [desk, laptop, Machine(tmp_path / "server")]
    machines[2].join(hub)
    wanted = {path: {f"first-{path[6]}": "Don't."} for path in paths}

    for step in range(120):
        machine, path = chance.choice(machines), chance.choice(paths)
        action = chance.choice(["add", "add", "edit", "remove", "sync", "sync", "kill"])
        text, rules = machine.files[path], wanted[path]
        own = [name for name in rules if name.startswith(machine.root.name)]
        if action == "sync":
            assert not machine.sync().conflicts
        elif action == "kill":
            sync_in_child(machine, kill_at(chance.randrange(16)))
        elif action == "add" or not own:
            rules[name := f"{machine.root.name}-{step}"] = "Don't."
            machine.write({path: text + rule(name)})
        else:
            old = rule(name := chance.choice(own), rules.pop(name))
            if action == "edit":
                rules[name] = f"Step {step}."
            assert old in text
            new = rule(name, rules[name]) if action == "edit" else ""
            machine.write({path: text.replace(old, new)})

    for machine in machines * 2:
        machine.sync()
    for machine in machines:
        assert machine.sync() == ConfigReport()
        assert visible(machine) == visible(desk)
    for path in paths:
        tables = tomllib.loads(desk.files[path])["rule"]
        assert {table["name"]: table["message"] for table in tables} == wanted[path]
    hub.fsck()
