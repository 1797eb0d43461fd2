"""Random work and random git commands: every byte that git destroys is saved, or named as not."""

import os
import random

import pytest

from jouet.agents.events import Call
from jouet.rules.in_force import judge_call
from jouet.rules.verdict import Case
from jouet.shell import parse
from tests.support.work import checkout, marks, saved_marks, shell

SEEDS = int(os.environ.get("FUZZ_EXAMPLES", "40"))
START = """
    git init -q ../lib; cd ../lib; echo s >s; echo '*.key' >.gitignore; git add .; git commit -qm s
    cd ../repo; git submodule -q add ../lib sub; mkdir d; echo a >a; echo b >b; echo c >d/c
    printf '.env\\nbuild/\\n' >.gitignore; git add .; git commit -qm start
    git switch -qc other; git rm -q b; mkdir -p b build; echo o | tee a b/o new .env build/out
    git add -f .; git commit -qm other; git switch -q main
    git config alias.co checkout; git config alias.nuke '!git reset --hard && git clean -fdx'
"""
FILES = ("a", "b", "d/c", "d", "new", "d/new", "b/o", "'é x'", ".env", "d/.env", "build/out")
CHANGES = (
    *["rm -rf {0}; w {0}"] * 4,
    *("rm -rf {0}; w {0}; git add -f {0}", "w {0}; git add -f {0}; w {0}", "git add -N {0}"),
    *("rm -rf {0}; w {0}/inside", 'rm -rf {0}; n=$((n+1)); ln -s "work $n" {0}', "chmod +x {0}"),
    *("git mv {0} {1}", "git mv {0} {1}; w {1}", "mv {0} {1}", "rm -rf {0}", "git rm -rf {0}"),
    *("git rm -r --cached {0}", "git update-index --assume-unchanged {0}; w {0}"),
    *("w sub/s", "w sub/new", "w sub/a.key", "w sub/s; git -C sub add s; w sub/s"),
    *("w {0}; git stash", "w {0}; git stash -u", "w {0}; git stash --all"),
    "w sub/s; git -C sub stash",
    "rm -rf {0}; w {0}; head -c 1100000 /dev/zero >>{0}",
)
COMMANDS = (
    *("git reset --hard", "git reset --hard other", "git reset", "git reset --merge other"),
    *("git reset --keep other", "git reset --hard --recurse-submodules", "git co .", "git nuke"),
    *("git checkout -- {0}", "git checkout other -- .", "git checkout -f", "git checkout other"),
    *("git checkout -f other", "git switch --discard-changes other", "git checkout -m other"),
    *("git restore .", "git restore -SW .", "git restore -S {0}", "git restore -s other {0}"),
    *("git clean -fd", "git clean -fdx", "git clean -fX", "git -C d clean -f", "git add -A"),
    *("git rm -rf {0}", "git rm -rf .", "git mv -f {0} {1}", "git diff | git apply -R"),
    *("git stash drop", "git stash clear", "git stash", "git stash -u", "git stash pop"),
    *("git merge other", "git rebase other", "git cherry-pick other", "git merge --abort"),
    *("git read-tree --reset -u other", "git checkout-index -af", "git read-tree --empty"),
    *("git submodule foreach git reset --hard", "git submodule foreach git clean -fdx"),
    *("git submodule update -f", "git submodule deinit -f sub", "git -C sub stash clear"),
)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_byte_that_git_destroys_is_saved_or_named(repo, seed):
    def some(choices, count):
        chosen = dice.choices(choices, k=count)
        return [one.format(*dice.sample(FILES, 2)) for one in chosen]

    dice = random.Random(seed)
    os.environ["JOUET_SNAPSHOTS_MAX_MB"] = "1"
    changes = some(CHANGES, dice.randint(4, 12))
    print(*changes, sep="\n")
    shell(repo, "\n".join([START, "set +e", *changes]), code=None)

    for _ in range(3):
        line = dice.choice(["; ", " && "]).join(some(COMMANDS, dice.randint(1, 3)))
        print(line)
        had = marks(repo.path)
        verdict = judge_call(
            Case(checkout(repo).caller, Call("shell", command=line), parse(line), True)
        )
        assert verdict.faults == ()
        if any(firing.mode == "deny" for firing in verdict.firings):
            continue
        shell(repo, f"set +e; {line}", code=None)

        message = " ".join(firing.message for firing in verdict.firings)
        named = message.partition(" saved: ")[2]
        saved = saved_marks(repo)
        for mark in had.keys() - marks(repo.path).keys() - saved:
            assert any(path in named for path in had[mark]), f"{had[mark]}: {message}"
