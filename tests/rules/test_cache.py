import os
import sys

import pytest

from jouet import shell
from jouet.base.caller import Caller
from jouet.rules import library
from jouet.rules.cache import Cache
from tests.rules.asking import DEPLOY, caller, fired, write_rule
from tests.support.sandbox import run

HOT_PATH = """
import sys
from jouet import shell
from jouet.agents.events import Call
from jouet.base.caller import Caller
from jouet.rules.in_force import judge_call
from jouet.rules.verdict import Case
line = shell.parse("mytool deploy")
case = Case(Caller.this_process(), Call("shell", command=line.text), line)
print(judge_call(case).firings[0].name)
print(*sys.modules)
"""


def test_only_the_rules_that_could_match_are_built(repo):
    write_rule("".join(DEPLOY.replace("deploy", f"task{n}") for n in range(100)))
    library.load(caller(repo))

    found = Cache(caller(repo)).candidates(shell.parse("git status && mytool task7"))

    assert [rule.name for rule in found if rule.source == "user"] == ["task7"]


@pytest.mark.parametrize(
    "line",
    [
        "mytool deploy --region=eu",
        "mytool --region=eu deploy",
        "sudo env A=1 mytool deploy --region",
    ],
)
def test_a_rule_about_a_long_flag_is_built_only_for_a_command_that_has_it(repo, line):
    rule = '[[rule]]\nname = "{0}"\nwhy = "A test."\nmessage = "No."\n'
    rule += 'match = {{ command = "mytool deploy", flags = ["--{0}"] }}\n'
    write_rule(rule.format("region") + rule.format("zone"))
    library.load(caller(repo))

    found = Cache(caller(repo)).candidates(shell.parse(line))

    assert [rule.name for rule in found if rule.source == "user"] == ["region"]
    assert fired(repo, line) == {"region": "warn"}


def test_a_warm_verdict_imports_nothing_heavy(repo):
    write_rule(DEPLOY)
    library.load(caller(repo))

    name, *modules = run(sys.executable, "-c", HOT_PATH, cwd=repo).out.split()

    assert name == "deploy"
    assert not {"tomllib", "lupa", "msgspec", "subprocess", "hashlib", "dataclasses"} & {*modules}


def test_an_edit_counts_at_once_even_if_it_keeps_the_size_and_the_date(repo):
    path = write_rule(DEPLOY)
    before = path.stat()
    assert fired(repo, "mytool deploy")

    write_rule(DEPLOY.replace("mytool", "mygear"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert fired(repo, "mygear deploy")

    path.unlink()
    assert not fired(repo, "mygear deploy")


def test_a_file_that_is_still_being_edited_is_not_cached(repo, home):
    edited = write_rule(DEPLOY).stat().st_ctime

    library.load(Caller(repo.path, os.environ, os.getpid(), lambda: edited))

    assert not (home / ".cache").exists()


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"deny", b"warn")],
    ids=["empty", "cut", "altered"],
)
def test_a_damaged_cache_is_made_again(repo, home, damage):
    fired(repo, "ls")
    (path,) = (home / ".cache/jouet/rules").iterdir()
    path.write_bytes(damage(path.read_bytes()))

    assert fired(repo, "git push -f") == {"force-push": "deny"}
    assert Cache(caller(repo)).candidates(None) is not None


def test_a_cache_that_cannot_be_written_costs_no_verdict(repo, home):
    (home / ".cache").write_text("not a folder")

    assert fired(repo, "git push -f") == {"force-push": "deny"}


def test_a_rule_that_was_off_for_one_call_is_on_for_the_next(repo):
    assert fired(repo, "git push -f", JOUET_RULES_DISABLED="force-push") == {}
    assert fired(repo, "git push -f") == {"force-push": "deny"}
