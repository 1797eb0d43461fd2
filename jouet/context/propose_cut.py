"""Propose a cut as a pull request and follow it, without touching the checkout.

The checkout, its index, HEAD and its branches stay as they are.
"""

from __future__ import annotations

import dataclasses
import itertools
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

import gitstate
from jouet import agents
from jouet.base import files, locks, text
from jouet.base.caller import Caller
from jouet.base.errors import Failed, Precondition, Remote, Usage
from jouet.base.places import Worktree
from jouet.base.redact import redact
from jouet.base.text import code, count, shorten
from jouet.context import actions, decisions, shortening
from jouet.context.actions import Preview
from jouet.context.decisions import VERBS, Decision
from jouet.context.waste import Row
from jouet.edits import instruction_sections
from jouet.edits.changes import Edit
from jouet.github import hosts, posting
from jouet.github.answers import line
from jouet.github.client import Client
from jouet.github.remotes import Project, Remotes
from jouet.store.checkout import Checkout

FILE_MODES = ("100644", "100755")
# These would have a temporary index leave files in the git dir, or look at the working tree.
PLAIN_INDEX = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")


class Base:
    """Making one fetches the branch's commit, and moves no ref."""

    def __init__(self, checkout: Checkout) -> None:
        self._repository = checkout.repository
        remotes = Remotes(checkout)
        self.project = remotes.bases()[0]
        self.fork = remotes.push_target(None)
        """Where the branch goes, which is `project` itself for those who have no fork."""
        # A missing or refused token is found out before anything is fetched or pushed.
        posting.repository_id(Client(checkout.caller), self.project)
        # By its URL, since the name of a remote stands for where it is pushed to.
        name = _remote_name(self.project, remotes.fetched)
        source = gitstate.Remote(self._repository, remotes.config.get(f"remote.{name}.url", name))
        self._target = gitstate.Remote(self._repository, _remote_name(self.fork, remotes.pushed))
        refs = source.refs()
        self.branch = source.default_branch or ""
        self.commit = refs.get(f"refs/heads/{self.branch}", "")
        if not self.commit:
            raise Precondition(f"{self.project} has no default branch yet", hint="push one first")
        if self._repository.offline().attempt("cat-file", "-e", self.commit).returncode:
            have = self._git("rev-parse", "--branches", f"--remotes={name}").split()
            if not source.fetch([self.commit], have, fsck=False):
                raise Remote(f"{self} moved while it was fetched", hint="try again")

    def __str__(self) -> str:
        return f"{self.branch} of {self.project}"

    def read(self, path: Path) -> str | None:
        if not (entry := self._entry(path)):
            return None
        mode, _, blob, size = entry
        if mode not in FILE_MODES:
            raise Precondition(f"{self.name(path)} is not a plain file on {self}")
        if int(size) > files.MAX_TYPED_BYTES:
            limit = files.MAX_TYPED_BYTES >> 10
            raise Precondition(f"{self.name(path)} is larger than {limit} KiB on {self}")
        try:
            return self._repository.git("cat-file", "blob", blob).decode()
        except UnicodeDecodeError as error:
            raise Precondition(f"{self.name(path)} is not UTF-8 text on {self}") from error

    def name(self, path: Path) -> str:
        return str(path.relative_to(self._repository.root))

    def commit_of(self, edits: Sequence[Edit], message: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            env = {**self._repository.env, "GIT_INDEX_FILE": f"{folder}/index"}
            aside = dataclasses.replace(self._repository, env=env)
            aside.git(*PLAIN_INDEX, "read-tree", self.commit)
            for edit in edits:
                mode, *_ = self._entry(edit.path) or FILE_MODES
                blob = self._git("hash-object", "-w", "--stdin", stdin=edit.new or "")
                entry = (mode, blob, self.name(edit.path))
                aside.git(*PLAIN_INDEX, "update-index", "--add", "--cacheinfo", *entry)
            tree = aside.git(*PLAIN_INDEX, "write-tree").decode().strip()
        # Unlike `git commit`, `commit-tree` doesn't read this setting.
        signs = self._git("config", "--bool", "--default=false", "commit.gpgSign") == "true"
        signing = "--gpg-sign" if signs else "--no-gpg-sign"
        return self._git("commit-tree", signing, "-p", self.commit, tree, stdin=message)

    def push(self, commit: str, stem: str) -> str:
        """Push to a branch that doesn't exist yet, and return its name."""
        taken = self._target.refs()
        names = (f"{stem}-{number}" if number > 1 else stem for number in itertools.count(1))
        branch = next(name for name in names if f"refs/heads/{name}" not in taken)
        if not self._target.push({f"refs/heads/{branch}": commit}):
            raise Remote(f"someone else has just pushed {branch} to {self.fork}", hint="try again")
        return branch

    def _entry(self, path: Path) -> list[str]:
        """Its mode, type, id and size."""
        listed = self._git("ls-tree", "-l", self.commit, "--", f"./{self.name(path)}")
        return listed.partition("\t")[0].split()

    def _git(self, *args: str, stdin: str = "") -> str:
        return os.fsdecode(self._repository.git(*args, stdin=stdin.encode())).strip()


def _remote_name(project: Project, remotes: dict[str, Project]) -> str:
    for name, named in remotes.items():
        if named == project:
            return name
    raise Precondition(f"no remote leads to {project}", hint="add one with `git remote add`")


EVERY_SECONDS = 60


def follow(caller: Caller, decision: Decision, project: Project) -> None:
    """The project is kept, since the worktree that names it may go before the pull request ends."""
    where = [project.host.name, project.owner, project.name]
    files.replace(_place(caller, decision), msgspec.json.encode(where))


def refresh(caller: Caller) -> list[str]:
    """Ask GitHub about pending decisions, at most once a minute. Returns what it couldn't learn."""
    pending = [one for one in decisions.load(caller) if one.state == "pending"]
    warnings = []
    with suppress(OSError):  # In a sandbox the history can still be read.
        turn = decisions.folder(caller) / "pulls.turn"
        if pending and locks.take_turn(caller, turn, EVERY_SECONDS):
            client = Client(caller)
            for one in pending:
                try:
                    pull = posting.of_branch(client, _project(caller, one), one.branch or "")
                    _settle(caller, one, pull)
                except Failed as error:
                    warnings.append(f"decision {one.number} may be out of date: {error.message}")
    return warnings


def close(caller: Caller, number: int) -> Decision:
    """Take back a pending decision by closing its pull request. Its branch stays."""
    decision = decisions.get(caller, number)
    if decision.state != "pending":
        raise Precondition(f"decision {number} has no open pull request")
    client, project = Client(caller), _project(caller, decision)
    pull = posting.of_branch(client, project, decision.branch or "")
    if pull is None:
        return decisions.update(caller, number, state="closed")
    if pull.state == "OPEN":
        pull = posting.close(client, project, pull)
    decision = _settle(caller, decision, pull)
    if pull.state == "MERGED":
        hint = "pull it, and revert the decision again to put the text back here"
        raise Precondition(f"{decision.pull_request} has been merged", hint=hint)
    return decision


def _settle(caller: Caller, decision: Decision, pull: posting.Pull | None) -> Decision:
    if pull is None:
        return decision
    state = {"OPEN": "pending", "MERGED": "applied", "CLOSED": "closed"}[pull.state]
    # Sessions are compared on either side of the moment when the cut took effect.
    at = pull.merged_at or decision.at
    return decisions.update(
        caller, decision.number, state=state, at=at, pull_request=line(pull.url)
    )


def _project(caller: Caller, decision: Decision) -> Project:
    try:
        kept = _place(caller, decision).read_bytes()
        host, owner, name = msgspec.json.decode(kept, type=tuple[str, str, str])
    except (FileNotFoundError, msgspec.DecodeError) as error:
        raise Precondition(f"there is no record of where {decision.branch} went") from error
    if host not in (known := hosts.known(caller)):
        raise Precondition(f"jouet no longer knows {host}", hint="set JOUET_GITHUB_API_URL")
    return Project(known[host], owner, name)


def _place(caller: Caller, decision: Decision) -> Path:
    return decisions.folder(caller) / f"{decision.number}.pull"


MAX_TITLE = 72
WITHOUT_PR = "leave out --pr to change it here"


def can_propose(caller: Caller, preview: Preview) -> bool:
    """Whether a pull request could hold this change, as far as is known without asking GitHub."""
    try:
        checkout = _checkout(caller, [edit.path for edit in preview.edits])
        Remotes(checkout).bases()
    except Failed:
        return False
    cut = [row.path for row in preview.rows if row.path]
    tracked = ("ls-files", "--error-unmatch", "--")
    return not any(checkout.repository.attempt(*tracked, path).returncode for path in cut)


def preview_on_base(caller: Caller, preview: Preview) -> Preview:
    """The same cut in the files as GitHub has them, so that no local edit goes along."""
    return _on_base(caller, preview)[1]


def open(caller: Caller, preview: Preview, via: str) -> Decision:
    """Push what `preview_on_base` showed to a new branch, and open its pull request."""
    base, current = _on_base(caller, preview)
    if current.id != preview.id:
        problem = f"the file has changed on {base} since the preview, so nothing was pushed"
        raise Precondition(problem, hint="preview it again")
    title, body = _title(preview), "\n".join(_reason(base, row) for row in preview.rows)
    commit = base.commit_of(preview.edits, f"{title}\n\n{body}\n")
    branch = base.push(commit, f"jouet/{preview.action}-{preview.id[:8]}")
    decision = decisions.record(caller, preview.rows, preview.action, via, "pending", branch=branch)
    follow(caller, decision, base.project)
    actions.save_undo(caller, decision.number, preview.edits)
    head = branch if base.fork == base.project else f"{base.fork.owner}:{branch}"
    try:
        pull = posting.create(
            Client(caller), base.project, base=base.branch, head=head, title=title, body=body
        )
    except Failed as error:
        page = f"https://{base.project.host.name}/{base.project}/compare/{base.branch}...{head}"
        problem = f"the change is on {branch} of {base.fork}, with no pull request: {error.message}"
        raise Remote(problem, hint=f"open one at {page}") from error
    return decisions.update(caller, decision.number, pull_request=line(pull.url))


def _on_base(caller: Caller, preview: Preview) -> tuple[Base, Preview]:
    if not preview.rows:
        raise Usage("only a cut can go in a pull request")
    _check_not_proposed(caller, preview.rows)
    base = Base(_checkout(caller, [edit.path for edit in preview.edits]))
    for row in preview.rows:
        if row.kind == "section" and row.path:
            _check_section(caller, base, row, Path(row.path), preview.action == "shorten")
    there = actions.preview(caller, preview.rows, preview.action, read=base.read)
    if all(edit.old == edit.new for edit in there.edits):
        raise Precondition(f"{base} has this change already", hint="`git pull` brings it here")
    plan = f"this pushes a new branch to {base.fork}, and opens a pull request against {base}"
    return base, Preview(there.edits, [*there.warnings, plan], there.rows, there.action)


def _check_not_proposed(caller: Caller, rows: list[Row]) -> None:
    refresh(caller)
    keys = {row.key for row in rows}
    for one in decisions.load(caller):
        if one.state == "pending" and any(row.key in keys for row in one.rows):
            problem = (
                f"decision {one.number} proposes this already: {one.pull_request or one.branch}"
            )
            raise Precondition(problem, hint="revert it to propose something else")


def _checkout(caller: Caller, paths: list[Path]) -> Checkout:
    """The one repository that shares all of `paths`."""
    worktree = Worktree.around(paths[0].parent)
    if worktree is None:
        raise Precondition(f"{paths[0]} is in no repository", hint=WITHOUT_PR)
    checkout = Checkout.of(caller.at(worktree.root))
    private = {agent.private_hooks_file for agent in agents.every()}
    for path in paths:
        if Worktree.around(path.parent) != worktree:
            raise Precondition(
                f"{path} is not in {worktree.root}", hint="propose one row at a time"
            )
        ignored = checkout.repository.attempt("check-ignore", "--quiet", "--", str(path))
        if path.name in private or ignored.returncode == 0:
            raise Precondition(
                f"{path} is private or ignored by git, so it can't go in a pull request",
                hint=WITHOUT_PR,
            )
    return checkout


def _check_section(caller: Caller, base: Base, row: Row, path: Path, shortened: bool) -> None:
    found = {one.title: one.text for one in instruction_sections.split(base.read(path) or "")}
    if row.name not in found:
        problem = f"{base.name(path)} has no section {row.name} on {base}"
        raise Precondition(problem, hint=WITHOUT_PR)
    if shortened and shortening.shorter_than(caller, found[row.name]) != shortening.ready(
        caller, row
    ):
        raise Precondition(f"{row.name} reads differently on {base}", hint=WITHOUT_PR)


def _title(preview: Preview) -> str:
    first, *others = preview.rows
    what = count(len(preview.rows), "part") if others else f"the {first.kind} {_name(first)}"
    return shorten(f"{VERBS[preview.action].capitalize()} {what} of the agents' context", MAX_TITLE)


def _reason(base: Base, row: Row) -> str:
    where = f" in {code(base.name(Path(row.path)))}" if row.kind == "section" and row.path else ""
    cost = f"adds about {text.tokens(row.per_prompt)} tokens to each model call"
    need = "" if row.needed is None else f", and was needed in {text.share(row.needed)} of them"
    return f"- The {row.kind} {_name(row)}{where} {cost}{need}."


def _name(row: Row) -> str:
    """As code, a name mentions nobody and closes no issue."""
    return code(redact(row.name))


__all__ = ["can_propose", "close", "open", "preview_on_base", "refresh"]
