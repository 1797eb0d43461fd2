"""Turning the proxy on and off, other people's routes, and what the hooks do for it."""

import json
import socket
import tomllib

import pytest

from jouet.base import proxy_files
from jouet.base.errors import Precondition
from jouet.setup.proxy import process, state, switching
from jouet.setup.proxy.supervising import supervise
from tests.support.hooks import NO_WORKER, Session
from tests.support.proxy import caller, install_hooks, post, turn_on

CLAUDE, CODEX = ".claude/settings.json", ".codex/config.toml"
THEIRS = "https://gateway.example"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def files(home):
    return [(home / name).read_bytes() for name in (CLAUDE, CODEX)]


def test_on_asks_first_and_off_and_uninstall_give_the_files_back(home, jouet):
    write(home / CLAUDE, '\ufeff{\r\n\t"model": "opus"\r\n}\r\n')
    write(home / CODEX, '# mine\nmodel = "gpt"\n\n[tui]\nx = 1')
    original = files(home)
    assert "jouet setup claude" in jouet("proxy", "on", "--yes", code=4).err
    install_hooks("claude", "codex")
    with_hooks = files(home)

    assert "Remote Control" in jouet("proxy", "on", code=4).err
    assert files(home) == with_hooks and not proxy_files.folder(caller()).exists()
    jouet("proxy", "on", "--yes", "--no-clear-thinking")
    assert not state.load(caller()).clear_thinking
    urls = turn_on()
    env = json.loads(files(home)[0])["env"]
    assert (env["ANTHROPIC_BASE_URL"], env["ENABLE_TOOL_SEARCH"]) == (urls["claude"], "true")
    assert tomllib.loads(files(home)[1].decode())["openai_base_url"] == urls["codex"]

    jouet("proxy", "off")
    assert files(home) == with_hooks and not proxy_files.is_running(caller())

    turn_on()
    jouet("setup", "--uninstall", "--yes")
    assert files(home) == original and not proxy_files.is_running(caller())


@pytest.mark.parametrize(
    ("agent", "file", "text"),
    [
        ("claude", ".claude/settings.local.json", '{"env": {"ANTHROPIC_AUTH_TOKEN": "hush"}}'),
        ("claude", "app/.claude/settings.json", '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}'),
        ("claude", "app/.claude/settings.local.json", '{"env": {"HTTPS_PROXY": "hush"}}'),
        ("claude", ".zshrc", "alias work='ANTHROPIC_BASE_URL=$hush claude'"),
        ("claude", ".config/fish/config.fish", "set -x ANTHROPIC_AUTH_TOKEN hush"),
        ("codex", CODEX, 'model_provider = "hush"'),
        ("codex", CODEX, 'profile = "p"\n[profiles.p]\nmodel_provider = "hush"'),
    ],
)
def test_a_route_of_the_users_own_is_named_and_left_alone(home, agent, file, text):
    write(home / file, text)
    install_hooks(agent)

    for gateway in (False, True):
        with pytest.raises(Precondition, match=f"route of its own: .*{file}") as refusal:
            switching.propose(caller(home / "app"), [agent], gateway=gateway, notes=False)
        assert "hush" not in refusal.value.message


def test_a_route_in_the_shell_is_used_only_as_a_gateway_and_a_comment_is_none(home):
    install_hooks("claude", "codex")
    write(home / ".bashrc", "  # export OPENAI_BASE_URL=https://old.example\n")

    def propose(url, gateway):
        return switching.propose(caller(ANTHROPIC_BASE_URL=url), [], gateway=gateway, notes=False)

    assert list(propose(THEIRS, False).edits) == ["codex"]
    assert "--gateway" in propose(THEIRS, False).left_alone["claude"]
    assert propose(THEIRS, True).state.routed["claude"].target.gateway == THEIRS
    assert "ENABLE_TOOL_SEARCH" not in propose(THEIRS, True).edits["claude"].new
    assert "not a plain" in propose("https://me:pw@gateway.example", True).left_alone["claude"]
    assert not propose("https://api.anthropic.com/", False).left_alone


def test_removal_by_hand_is_an_answer_and_other_changes_stay(urls, home):
    settings = json.loads((home / CLAUDE).read_text())
    settings["env"] |= {"ANTHROPIC_BASE_URL": THEIRS, "MINE": "1"}
    write(home / CLAUDE, json.dumps(settings))
    write(home / CODEX, (home / CODEX).read_text() + "\n[tui]\nx = 1\n")

    supervise(caller(), "codex", "s", is_new=True)
    install_hooks("claude", "codex")

    assert json.loads(files(home)[0])["env"] == {"ANTHROPIC_BASE_URL": THEIRS, "MINE": "1"}
    assert b"openai_base_url" not in files(home)[1] and b"[tui]" in files(home)[1]
    assert "taken out of" in state.load(caller()).stood_down


def test_a_route_that_appears_stands_it_down_and_the_user_is_told(urls, home, repo):
    session = Session(repo.path, env=NO_WORKER | {"ANTHROPIC_BASE_URL": urls["claude"]})
    session.hook("prompt", prompt="hello")
    assert state.load(caller()).on
    write(home / ".bashrc", f"export ANTHROPIC_BASE_URL={THEIRS}\n")

    session.hook("prompt", prompt="hello")

    assert not any(b"127.0.0.1" in text for text in files(home))
    assert "turned itself off" in session.raw("stop", session.payload())
    assert post(f"{urls['claude']}/v1/models", b"").status == 200  # The session still works.


def test_a_dead_proxy_is_restarted_and_a_port_in_other_hands_gets_nothing(urls, home, repo):
    session = Session(repo.path, env=NO_WORKER)
    session.hook("session-start", source="startup")
    process.stop(caller())
    session.hook("post-tool", **session.call("ls"), tool_response={"stdout": ""})
    assert post(f"{urls['claude']}/v1/models", b"").status == 200

    process.stop(caller())
    with socket.create_server(("127.0.0.1", state.load(caller()).port)) as other:
        answer = json.loads(session.raw("prompt", session.payload(prompt="hello")))
        assert answer["decision"] == "block" and "Restart the agent" in answer["reason"]
        assert not any(b"127.0.0.1" in text for text in files(home))
        assert supervise(caller(), "claude", session.id, is_new=False)
        assert supervise(caller(), "claude", session.id, is_new=True) is None
        assert turn_on()["claude"] != urls["claude"]
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_a_broken_settings_file_is_given_back_once_it_is_mended(urls, home):
    good = (home / CLAUDE).read_text()
    write(home / CLAUDE, good + "oops")

    with pytest.raises(Precondition, match="can't be read"):
        switching.turn_off(caller())
    assert post(f"{urls['claude']}/v1/models", b"").status == 200

    write(home / CLAUDE, good)
    supervise(caller(), "claude", "s", is_new=True)
    assert "env" not in json.loads(files(home)[0])
