import os
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import Failed, NotFound, Precondition, Remote, TimedOut
from jouet.lua.sandbox import Budget
from jouet.routines.running import Limits
from jouet.rules import missing_features
from tests.support.pitchfork import daemon


def test_checkout_facts(lua, repo):
    repo.write({"README.md": "edited\n", "new.txt": ""})

    facts = lua("return jouet.checkout()")

    assert (facts["branch"], facts["root"]) == ("main", str(repo.path))
    assert (facts["uncommitted"], facts["untracked"]) == (["README.md"], ["new.txt"])


def test_an_argv_stays_text_and_its_exit_is_an_answer(lua):
    script = 'printf %s "$1"; echo oops >&2; sleep 60 & exit 3'

    done = lua('return jouet.run({"sh", "-c", jouet.args[1], "sh", "$(id); *"})', script)

    assert done == {"exit_code": 3, "stdout": "$(id); *", "stderr": "oops\n", "dropped_bytes": 0}


def test_long_output_keeps_its_end_and_says_so(lua):
    assert lua("""
        local done = jouet.run({"sh", "-c", "head -c 3145728 /dev/zero; printf end"})
        return {#done.stdout, done.stdout:sub(-3), done.dropped_bytes}
    """) == [1 << 20, "end", (2 << 20) + 3]


def test_json_is_decoded(lua):
    assert lua("return jouet.json(jouet.args[1])", str(10**30)) == 1e30
    assert lua("return jouet.json(jouet.args[1])", '{"a": [1, "é", false], "b": null}') == {
        "a": [1, "é", False]
    }


def test_jobs_are_started_listed_waited_for_and_stopped(lua):
    assert lua("""
        local job = jouet.start_job({"sleep", 60}, {name = "nap"})
        local ok, why = pcall(jouet.wait_job, "nap", {timeout = 0})
        local listed = jouet.jobs()[1].state
        jouet.stop_job(job.id)
        jouet.wait_pid(job.pid, {})
        return {ok, why:match("timed out"), listed, jouet.wait_job("nap").state}
    """) == [False, "timed out", "running", "stopped"]


def test_waiting_for_a_port_a_url_ci_and_a_daemon(lua, pitchfork, github):
    class Empty(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(204)
            self.end_headers()

    github.pull_request("main", checks={"lint": "FAILURE"})
    pitchfork.lists(daemon("repo/api", "stopped"))
    with HTTPServer(("127.0.0.1", 0), Empty) as server:
        Thread(target=server.handle_request, daemon=True).start()
        answers = lua(
            """
            local address, ci = jouet.args[1], jouet.wait_ci(1)
            return {jouet.wait_http("http://" .. address), jouet.wait_port(address),
                    ci.failing, #ci.passed, jouet.wait_daemon("api").status}
            """,
            f"127.0.0.1:{server.server_port}",
        )

    assert answers == [204, server.server_port, ["lint"], 0, "stopped"]


def test_an_unreachable_github_is_still_exit_5(lua, github):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(Remote, match=r"mine\.lua:1: jouet\.pr_status: "):
            lua("jouet.pr_status()", JOUET_GITHUB_API_URL=url, JOUET_GITHUB_TIMEOUT_MS="200")


@pytest.mark.parametrize(
    ("text", "kind", "said"),
    [
        ('jouet.run({"sleep", 60}, {timeout = "50ms"})', TimedOut, "2: jouet.run: timed out"),
        ('error(select(2, pcall(jouet.stop_job, "x")))', NotFound, "2: jouet.stop_job: there is"),
        ('pcall(jouet.stop_job, "x") error("mine")', Failed, "2: mine"),
        ('jouet.run({"no-such-tool"})', Precondition, "2: jouet.run: can't run no-such-tool"),
        ('jouet.run("ls -l")', Failed, "2: jouet.run: no shell reads a command"),
        ("jouet.run({})", Failed, "2: jouet.run: an argv needs a program"),
        ('jouet.run({"ls"}, {timeot = 1})', Failed, "2: jouet.run: bad options: "),
        ('jouet.run({"ls"}, {timeout = -1})', Failed, "2: jouet.run: a timeout is"),
        ('return jouet.stop_job("x")', NotFound, " jouet.stop_job: there is no job"),
        ('jouet.json("{")', Failed, "2: jouet.json: not valid JSON"),
        ("os.exit(0)", Failed, "2: attempt to index a nil value (global 'os')"),
        ("while true do pcall(function() while true do end end) end", Failed, "2: it ran past"),
        ('local s = ("x"):rep(1 << 30)', Failed, " it used more than 8 MB"),
        ("local t = {} t[1] = t return t", Failed, " a table holds itself"),
        ('local t = ("x"):rep(1e6) for _ = 1, 50 do t = {t, t} end return t', Failed, " a value"),
        ("return print", Failed, " a function is not data"),
    ],
)
def test_a_failure_names_its_place_and_keeps_its_exit_code(lua, text, kind, said):
    with pytest.raises(Failed) as caught:
        lua(f"\n{text}", limits=Limits(Budget(100_000, 8)))

    assert type(caught.value) is kind
    assert caught.value.message.startswith(f"mine.lua:{said}")


def test_processor_time_is_limited_and_waiting_is_not(lua):
    text = 'jouet.run({"sleep", "0.4"}) print("waited") string.rep("a", 9999):find(".-.-.-.-b")'

    with pytest.raises(Failed) as caught:
        lua(text, limits=Limits(processor_seconds=0.2))

    assert caught.value.message == "mine.lua: it ran past 0.2 s of processor time"
    assert lua.said[-1] == "waited"


def test_a_primitive_that_does_not_exist_is_a_gap(lua, repo):
    with pytest.raises(Failed) as caught:
        lua("\nlocal merge = jouet.merge")

    assert caught.value.message == "mine.lua:2: there is no jouet.merge"
    [gap] = missing_features.read(Caller(repo.path, os.environ, os.getpid())).gaps
    assert (gap.text, gap.rules) == ("merge", ["mine.lua"])


@pytest.mark.parametrize(
    "call",
    [
        'jouet.run({"git", "commit", "--no-verify", "--allow-empty", "-m", "sneaked"})',
        'jouet.start_job({"git", "commit", "--no-verify", "--allow-empty", "-m", "sneaked"})',
        'jouet.run({"sh", "-c", "JOUET_ALLOW=no-verify git commit -n --allow-empty -m sneaked"})',
    ],
)
def test_a_routine_is_no_way_round_a_deny_rule(lua, repo, call):
    with pytest.raises(Precondition, match="denied by no-verify"):
        lua(call, JOUET_ALLOW="force-push")

    assert "sneaked" not in str(repo.git("log"))


def test_the_caller_can_allow_a_rule_and_hears_warnings(lua, repo):
    repo.write({"new.txt": ""})

    lua(
        'jouet.run({"git", "add", "-A"}) jouet.run({"git", "commit", "-nm", "agreed"})',
        JOUET_ALLOW="no-verify",
    )

    assert "agreed" in str(repo.git("log"))
    assert lua.said[0].startswith("git-add-all warns: ")
