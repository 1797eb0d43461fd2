"""Syncs in real processes: many at once, and killed."""

import random
import subprocess
import sys
import time

from tests.gitstate.replicas import APP, replicas, sync_all
from tests.gitstate.stories import REF, as_git_reads

START = f"""
import itertools, sys, gitstate, gitstate.transport.rounds
repository = gitstate.Repository.find()
remote = gitstate.Remote(repository, sys.argv[1])
notes = gitstate.Collection(repository, {REF!r}, str)
"""
ON_A_SIGNAL = f"""{START}
print(flush=True)
sys.stdin.read()
gitstate.sync(remote, {APP!r})
"""
FOR_EVER = f"""{START}
for n in itertools.count():
    notes.update(lambda _: {{f"{{sys.argv[2]}}-{{n}}": "1"}}, "Write")
    print(f"{{sys.argv[2]}}-{{n}}", flush=True)
    gitstate.sync(remote, {APP!r})
"""


def start(script, replica, *args):
    argv = [sys.executable, "-c", script, replica.remote.name, *args]
    pipe = subprocess.PIPE
    return subprocess.Popen(argv, cwd=replica.repo, stdin=pipe, stdout=pipe, text=True)


def test_twenty_clones_at_once_all_get_through(tmp_path, hub):
    crowd = replicas(tmp_path, hub, 20)
    running = [start(ON_A_SIGNAL, one.put(**{f"r{n}": "1"})) for n, one in enumerate(crowd)]
    for process in running:
        process.stdout.readline()
    for process in running:
        process.stdin.close()

    assert [process.wait() for process in running] == [0] * 20
    assert set(as_git_reads(hub)) == {f"r{n}" for n in range(20)}


def test_the_next_sync_finishes_what_a_killed_one_began(laptop, desktop, hub):
    chance, acknowledged, deleted = random.Random(1), set(), set()
    for life in range(8):
        with start(FOR_EVER, laptop, str(life)) as process:
            acknowledged.add(process.stdout.readline().strip())
            time.sleep(chance.uniform(0, 0.2))
            process.kill()
            acknowledged.update(process.stdout.read().split())
        desktop.sync()
        doomed = sorted(desktop.records)[-1:]
        desktop.put(**dict.fromkeys(doomed)).publish()
        deleted.update(doomed)
    sync_all(laptop, desktop)

    assert laptop.records == desktop.records
    assert acknowledged - deleted <= laptop.records.keys()
    assert not deleted & laptop.records.keys()
    for repo in (laptop.repo, hub):
        repo.fsck()
