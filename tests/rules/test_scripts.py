import os
import re
from pathlib import Path

import pytest

from jouet.agents.events import Call
from jouet.base.caller import Caller
from jouet.rules import script
from jouet.rules.script import Answer
from jouet.rules.verdict import Case
from jouet.shell import parse
from tests.support.sandbox import PROJECT

SLOW_PATTERN = "return (('a'):rep(2000)):find('.*a.*a.*a.*a.*b') ~= nil"


def ask(source, text="true", *, cwd=None, name="rule.lua", trusted=False, **options):
    line = parse(text)
    caller = Caller(Path(cwd or os.environ["HOME"]), dict(os.environ), os.getpid())
    case = Case(caller, Call("shell", "Bash", command=text), line)
    return script.run(
        source, name=name, case=case, commands=line.commands, trusted=trusted, **options
    )


@pytest.mark.parametrize("trusted", [True, False])
def test_a_script_runs_for_each_command_until_it_fires(trusted):
    source = """
        local length = jouet.seconds(jouet.command.args[1])
        if length and length > 60 then return "sleeps " .. length end
    """

    answer = ask(source, "sleep 5; sleep 1.5m; sleep 1h", trusted=trusted)

    assert (answer.fired, answer.message) == (True, "sleeps 90")
    assert answer.command.argv == ("sleep", "1.5m")
    assert ask(source, "sleep 5; sleep $LONG", trusted=trusted) == Answer()


def test_a_script_sees_a_command_as_the_manual_describes_it():
    source = """
        local c = jouet.command
        assert(c.program == "git" and c.argv[2] == "-C" and c.subcommands[1] == "push")
        assert(c.flags["-f"] == true and c.options["-C"] == "api" and c.args[1] == "origin")
        assert(c.wrappers[1] == "sudo" and c.piped_to[1] == "tail" and c.check == nil)
        assert(c.pipefail == false and c.in_loop == false and c.position == 1)
        return jouet.commands[3].check == "test" and jouet.call.tool == "shell"
    """

    answer = ask(source, "sudo git -C api push -f origin | tail; pytest")

    assert (answer.fired, answer.fault) == (True, None)


def test_every_name_in_the_manual_exists():
    names = set(
        re.findall(r"`(jouet\.\w+)", (PROJECT / "docs/reference/rule-scripts.md").read_text())
    )

    assert ask(f"local _ = {{{', '.join(names)}}} return true").fired


def test_a_call_that_is_no_shell_call_runs_the_script_once(home):
    case = Case(Caller(home, {}, 1), Call("edit", "Write", paths=("é.py",)), None)
    source = "return jouet.command == nil and jouet.call.paths[1]"

    assert script.run(source, name="x", case=case, commands=(), trusted=False).message == "é.py"


@pytest.mark.parametrize(
    ("text", "length"),
    [("90", "90"), ("1h30m", "5400"), ("250ms", "0.25"), (".5", "0.5"), ("5x", "nil"), ("", "nil")],
)
def test_durations(text, length):
    assert ask(f"return tostring(jouet.seconds('{text}'))").message == length


def test_facts_are_those_of_the_folder_where_the_command_runs(repo):
    repo.add_worktree("feature").write({"README.md": "edited\n", "new.txt": ""})
    source = """
        if jouet.command.program ~= "git" then return end
        return table.concat({
          jouet.branch(), jouet.worktrees(), jouet.uncommitted()[1], jouet.untracked()[1]}, " ")
    """

    assert ask(source, "git status", cwd=repo).message == "main 2"
    assert ask(source, "cd .. && git -C feature log", cwd=repo).message == (
        "feature 2 README.md new.txt"
    )
    assert ask("return jouet.worktrees() == 0 and jouet.branch() == nil").fired


def test_an_example_sees_only_what_it_gives(repo):
    repo.write({"README.md": "edited\n"})
    source = "return jouet.worktrees() .. ' ' .. #jouet.uncommitted()"

    assert ask(source, cwd=repo, given={}).message == "1 0"
    assert ask(source, cwd=repo, given={"worktrees": 3}).message == "3 0"
    assert "no fact 'worktree'" in ask(source, given={"worktree": 3}).fault
    assert "given.uncommitted" in ask(source, given={"uncommitted": "a.py"}).fault


@pytest.mark.parametrize("source", ["return jouet.ci()", "pcall(function() return jouet.ci end)"])
def test_a_name_that_jouet_lacks_is_reported(source):
    assert ask(source) == Answer(fault="there is no jouet.ci", missing="ci")


@pytest.mark.parametrize("trusted", [True, False])
@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("while true do end", "ran past"),
        ("while true do pcall(function() while true do end end) end", "ran past"),
        ("xpcall(error, function() while true do end end)", "ran past"),
        (
            "local x <close> = setmetatable({}, {__close = function() while true do end end})",
            "ran past",
        ),
        ("setmetatable({}, {__gc = function() while true do end end})", "__gc"),
        ("coroutine.wrap(function() while true do end end)()", "coroutine"),
        ("table.move({}, 1, 1e15, 2)", "too many"),
        ("local s = 'x' while true do s = s .. s end", "16 MB"),
        ("return ('x'):rep(1e9)", "16 MB"),
        ("return ('x'):rep(3000)", "longer than"),
        ("\nerror('broken')", "rule.lua:2: broken"),
        ("error({})", "raised a table"),
        ("return 1", "must return"),
    ],
)
def test_a_broken_script_is_a_fault_and_says_nothing(source, fault, trusted):
    answer = ask(source, trusted=trusted)

    assert not answer.fired
    assert fault in answer.fault


def test_repeating_nothing_takes_no_time():
    assert ask("return (''):rep(1e15) == ''", trusted=True).fired


@pytest.mark.parametrize(
    "source",
    [SLOW_PATTERN, "table.insert(setmetatable({}, {__len = function() return 1e15 end}), 1, 0)"],
)
def test_a_loop_inside_c_is_ended(source):
    assert ask(source) == Answer(fault="it ran past 100 ms")


def test_many_slow_scripts_share_one_allowance():
    allowance = script.Allowance()
    for _ in range(5):
        ask(SLOW_PATTERN, allowance=allowance)
    assert ask("return true", allowance=allowance).fired

    faults = [ask(SLOW_PATTERN, allowance=allowance).fault for _ in range(50)]

    assert sum("was not run" in fault for fault in faults) > 35


@pytest.mark.parametrize(
    "name", ["io", "os", "debug", "require", "load", "print", "warn", "python", "string.dump"]
)
def test_a_script_has_no_way_out(name):
    assert ask(f"return {name} == nil and type(jouet.branch) == 'function'").fired


def test_a_message_is_one_line():
    assert ask(r"return 'a\nb\27[0m'").message == r"a\nb\x1b[0m"


def test_checking_loads_a_script_without_running_it():
    assert script.check("\ufeffwhile true do end\r\n", "x.luau") is None
    assert script.check("\nreturn (", "x.lua").startswith("x.lua:2:")
    assert "binary" in script.check("\x1bLua", "x.lua")
    assert "longer than" in script.check(" " * 300_000, "x.lua")


def test_luau_is_told_why_it_fails():
    assert "Lua 5.4" in script.check("local n: number = 1", "x.luau")
    assert "Lua 5.4" in ask("for _, c in jouet.commands do end", name="x.luau").fault
