"""A copy of jouet in a virtual environment of its own, which a test may move, break or remove."""

import json
import os
import shutil
import sys
from pathlib import Path

from jouet import agents
from jouet.setup import upgrade
from tests.setup.homes import load, save
from tests.support.hooks import NO_WORKER, client_command
from tests.support.sandbox import PROJECT, run

FORCED_PUSH = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}


class Install:
    """The package is a link, so that making one is quick and its code is compiled already."""

    def __init__(self, folder):
        self.folder, self.python = folder, folder / "bin/python"
        self.program = folder / "bin/jouet"
        run(sys.executable, "-m", "venv", "--without-pip", folder, cwd="/")
        (self.site,) = folder.glob("lib/*/site-packages")
        self.put_package_in(self.site)
        self.program.write_text(f'#!/bin/sh\nexec "{self.python}" -EP -m jouet "$@"\n')
        self.program.chmod(0o755)

    def put_package_in(self, folder):
        folder.mkdir(exist_ok=True)
        (folder / "jouet").symlink_to(PROJECT / "jouet")
        (self.site / "paths.pth").write_text("\n".join([str(folder), *sys.path]))

    def __call__(self, *args, cwd="/", **options):
        return run(self.program, *args, cwd=cwd, **options)

    def remove(self):
        shutil.rmtree(self.folder)


def installed_hook(agent, kind, project=None):
    """The command that the agent's settings hold for this event."""
    settings = agents.get(agent).settings(os.environ)
    handlers = settings.handlers(json.loads(settings.file(project).read_text()))
    (command,) = (one.command for one in handlers if one.event == settings.about.hook(kind).event)
    return command


def fire(kind, cwd, agent="claude", session="one", project=None, env=None, **fields):
    """Run that command as the agent would, and return its answer."""
    ids = {"session_id": session, "conversation_id": session}
    payload = json.dumps({**ids, "cwd": str(Path(cwd)), **fields})
    command = installed_hook(agent, kind, project)
    done = run("sh", "-c", command, cwd=cwd, stdin=payload, env=NO_WORKER | (env or {}))
    assert done.err == ""
    return json.loads(done.out or "{}")


def denies(cwd, **options):
    return "force-push" in str(fire("pre-tool", cwd, **FORCED_PUSH, **options))


def set_up_the_old_way(caller, name, edit=lambda hooks: None, python=sys.executable, trust=True):
    """Write the hooks as setup did before there was a launcher."""
    agent = agents.get(name).settings(caller.env)
    commands = {
        hook: client_command(name, hook.kind).replace(sys.executable, str(python))
        for hook in agent.about.hooks
        if hook.kind in upgrade.UNRECORDED_KINDS
    }
    entries = {hook.event: [agent.entry(hook, command)] for hook, command in commands.items()}
    edit(entries)
    path = save(agent.file(), {**agent.about.required_fields, "hooks": entries})
    if agent.trust:
        tables = agent.trust.granted({}, path, list(agent.handlers(load(path)))) if trust else {}
        lines = (
            f'[{".".join(map(json.dumps, key))}]\ntrusted_hash = "{table["trusted_hash"]}"\n'
            for key, table in tables.items()
        )
        save(agent.trust.path, "".join(lines))
    save(caller.places.state / "setup.json", {})
    return path
