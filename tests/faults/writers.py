"""Everything in jouet that writes, as a user sets it off, and how to tell that the write is there.

Each takes a repository and a name that no other write has. `prepare` runs without any fault.
"""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import gitstate
from jouet import ledger
from jouet.cli.app import run
from jouet.hook import client, respond
from jouet.jobs import store as jobs
from jouet.llm.queue import Queue
from jouet.notes import feedback
from tests.support.notes import add_note, caller_in, checkout_of, typed_note

POEM = "".join(f"line {n}\n" for n in range(9))


def in_state(repo, collection, name):
    return bool(repo.git("grep", "-lw", name, f"refs/jouet/{collection}", "--", code=None))


class Writer:
    fails_open = False

    def prepare(self, repo, name):
        pass

    def write(self, repo, name):
        return run(self.command(repo, name))

    def again(self, repo, name):
        """What a user does when a write has failed."""
        return self.write(repo, name)


class Handoff(Writer):
    def prepare(self, repo, name):
        repo.write({"draft.txt": name})

    def command(self, repo, name):
        return ["handoff", "--no-pr", "--with-changes", "--note", name]

    def is_kept(self, repo, name):
        return bool(repo.git("log", "--oneline", f"-S{name}", "refs/jouet/handoffs", code=None))


class Note(Writer):
    def prepare(self, repo, name):
        (Path.home() / name).write_text(json.dumps(typed_note(name, f"About {name}.")))

    def command(self, repo, name):
        return ["notes", "add", str(Path.home() / name)]

    def is_kept(self, repo, name):
        return in_state(repo, "notes", name)


class Feedback(Note):
    def prepare(self, repo, name):
        self.id = add_note(repo, f"Before{name}", f"Before{name} is so.").id

    def write(self, repo, name):
        feedback.give(checkout_of(repo), self.id, helpful=True, correction=name)


class Index(Writer):
    def prepare(self, repo, name):
        add_note(repo, name, f"About {name}.")

    def command(self, repo, name):
        return ["lookup", name]

    def is_kept(self, repo, name):
        from jouet.mcp import tools

        return f"About {name}." in tools.lookup(caller_in(repo), name)


class Rule(Writer):
    def command(self, repo, name):
        return ["rule", "new", name, "--command", f"{name} go", "--message", "No.", "--why", "So."]

    def again(self, repo, name):
        return run(["rule", "log"]) if self.file(name).exists() else self.write(repo, name)

    def file(self, name):
        return Path.home() / f".config/jouet/rules/{name}.toml"

    def is_kept(self, repo, name):
        history = Path.home() / ".local/share/jouet/config.git"
        recorded = repo.git("--git-dir", history, "show", f"HEAD:rules/{name}.toml", code=None)
        return recorded.strip() == self.file(name).read_text().strip()


class Hook(Writer):
    fails_open = True

    def write(self, repo, name):
        call = {"tool_name": "Bash", "tool_input": {"command": f"{name} && pytest"}}
        call |= {"session_id": name, "cwd": os.fspath(repo), "tool_use_id": name}
        for kind in ("session-start", "prompt", "pre-tool", "post-tool", "stop", "session-end"):
            payload = json.dumps(call | {"prompt": "How are totals rounded?"}).encode()
            request = ["claude", kind], payload, os.fspath(repo), dict(os.environ), os.getpid()
            response = respond.respond(request)
            assert '"deny"' not in response[0] and '"block"' not in response[0], response[0]
            client.deliver(response)

    def is_kept(self, repo, name):
        return any(name in repr(call) for call in ledger.calls(caller_in(repo).places))


class Work(Writer):
    def write(self, repo, name):
        queue = Queue(caller_in(repo))
        item = queue.add("distill", name, {"session": name})
        if item in queue.waiting():
            queue.release(queue.claim(item.id).token)

    def is_kept(self, repo, name):
        return {"session": name} in [one.item.subject for one in Queue(caller_in(repo)).entries()]


class Job(Writer):
    def write(self, repo, name):
        start = ["job", "start", "--name", name, "--", "echo", name]
        return run(start) or run(["wait", "job", name])

    def again(self, repo, name):
        return run(["job", "ls"]) or self.write(repo, f"{name}b")

    def is_kept(self, repo, name):
        """Output that a full disk has no room for is only counted, but the result must be there."""
        found = jobs.of_repository(checkout_of(repo))
        return any(name in job.label and job.exit_code == 0 for job in found)


class Setup(Writer):
    def prepare(self, repo, name):
        self.settings = Path.home() / ".claude/settings.json"
        self.settings.parent.mkdir(exist_ok=True)
        self.settings.write_text('{"model": "mine"}\n')

    def write(self, repo, name):
        return run(["setup", "claude", "--yes", "--no-mcp"]) or run(["setup", "--git", "--yes"])

    def is_kept(self, repo, name):
        found = json.loads(self.settings.read_text())
        return found["model"] == "mine" and "PreToolUse" in found["hooks"]


class Cut(Writer):
    def prepare(self, repo, name):
        repo.write({"AGENTS.md": f"# Guide\n\nBe kind.\n\n## {name}\n\n{POEM}"})

    def command(self, repo, name):
        return ["context", "apply", name, "--remove", "--yes"]

    def again(self, repo, name):
        done = self.is_kept(repo, name)
        return run(["context", "--history"]) if done else self.write(repo, name)

    def is_kept(self, repo, name):
        text = (repo / "AGENTS.md").read_text()
        return "Be kind." in text and name not in text


class Restore(Writer):
    """Saved work meets an edit that is nowhere else."""

    def prepare(self, repo, name):
        repo.commit({f"{name}/poem": POEM, f"{name}/gone": "x"})
        repo.write({f"{name}/poem": POEM.replace("line 0", "saved"), f"{name}/new": "new"})
        repo.git("rm", "-q", f"{name}/gone")
        here = checkout_of(repo)
        self.id = here.snapshots().save(label=name, now=here.now(), keep_for=timedelta(1)).id
        repo.git("reset", "-q", "--hard")
        (repo / name / "new").unlink()
        repo.write({f"{name}/poem": POEM.replace("line 8", "mine")})

    def command(self, repo, name):
        return ["snapshots", "restore", self.id]

    def is_kept(self, repo, name):
        both = POEM.replace("line 0", "saved").replace("line 8", "mine")
        files = {file.name: file.read_text() for file in (repo / name).iterdir()}
        return files == {"poem": both, "new": "new"} and not repo.git("ls-files", f"{name}/gone")


class Move(Writer):
    """Any command moves the snapshots that are in the project's refs to the private store."""

    def prepare(self, repo, name):
        repo.write({"draft.txt": name})
        old = gitstate.Snapshots(gitstate.Repository.find(repo.path), "refs/jouet/snapshots")
        old.save(label=name, now=datetime.now(UTC), keep_for=timedelta(days=1))

    def command(self, repo, name):
        return ["snapshots"]

    def is_kept(self, repo, name):
        store = checkout_of(repo).snapshots()
        (id,) = (one.id for one in store.list() if one.label == name)
        is_whole = ("draft.txt", name.encode()) in store.contents(id)
        return is_whole and not repo.git("for-each-ref", "refs/jouet/snapshots")


class Sync(Writer):
    def prepare(self, repo, name):
        self.remote = Path.home().parent / "personal.git"
        add_note(repo, name, f"About {name}.")
        assert not Rule().write(repo, name)

    def command(self, repo, name):
        return ["sync"]

    def is_kept(self, repo, name):
        there = ("--git-dir", self.remote)
        refs = repo.git(*there, "for-each-ref", "--format=%(refname)").split()
        found = repo.git(*there, "grep", "-lw", name, *refs, "--", code=None)
        return f"rules/{name}.toml" in found and "notes:" in found


WRITERS = {kind.__name__.lower(): kind for kind in (
    Handoff, Note, Feedback, Index, Rule, Hook, Work, Job, Setup, Cut, Restore, Move, Sync
)}  # fmt: skip
