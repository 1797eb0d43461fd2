import os
import pty
import select
import shutil
import subprocess

import pytest

from tests.support import servers
from tests.support.sandbox import BIN
from tests.sync.machines import RULE


@pytest.mark.parametrize("serve", [servers.over_path, servers.over_http, servers.over_ssh])
def test_a_rule_and_a_handoff_with_changes_reach_the_other_machine(
    serve, laptop, desktop, personal, home
):
    with serve(personal) as url:
        for machine in (laptop, desktop):
            shutil.copy(home / ".gitconfig", machine.home)  # It names the key for SSH.
            machine.join(url)
        laptop.config.write({"rules/no-publish.toml": RULE})
        laptop.repo.write({"README.md": "staged\n"})
        laptop.repo.git("add", "README.md")
        laptop.hand_off({"README.md": "edited\n", "new.bin": b"\0\xff"})
        assert "no-publish" not in str(desktop.session.before("npm publish"))

        laptop.jouet("sync")
        desktop.jouet("sync")

    assert "denied this (no-publish)" in str(desktop.session.before("npm publish"))
    picked = desktop.jouet("pickup", "--restore", "--json", code=1).json
    assert [drift["code"] for drift in picked["drift"]] == ["worktree"]
    assert desktop.repo.git("status", "--short") == "MM README.md\n?? new.bin"
    assert desktop.repo.git("show", ":README.md") == "staged"
    assert (desktop.repo / "new.bin").read_bytes() == b"\0\xff"
    personal.fsck()


def test_outside_a_repository_rules_sync_and_a_conflict_is_named(laptop, desktop, personal):
    for machine, word in ((laptop, "CI"), (desktop, "The bot")):
        machine.jouet("sync", "init", personal.path, cwd=machine.home)
        machine.config.write({"rules/a.toml": RULE.replace("CI publishes", f"{word} publishes")})
    laptop.jouet("sync", cwd=laptop.home)

    assert "Conflict: rules/a.toml" in desktop.jouet("sync", cwd=desktop.home, code=1).out
    desktop.jouet("sync", "resolve", "rules/a.toml", "--theirs", cwd=desktop.home)
    desktop.jouet("sync", cwd=desktop.home)


def test_it_asks_for_credentials_only_at_a_terminal(laptop, personal):
    with servers.over_http(personal, login="me:hunter2") as url:
        laptop.jouet("sync", "init", url, code=5)

        keyboard, terminal = pty.openpty()
        with subprocess.Popen(
            [BIN / "jouet", "sync", "init", url],
            cwd=laptop.home,
            env=laptop.env,
            preexec_fn=lambda: os.login_tty(terminal),
            close_fds=False,
        ) as asking:
            try:
                assert select.select([keyboard], [], [], 60)[0]
                assert b"Username" in os.read(keyboard, 1024)
            finally:
                asking.kill()
                os.close(keyboard)
                os.close(terminal)
