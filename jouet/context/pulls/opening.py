"""Making a previewed cut on the default branch's own text, and proposing it."""

from __future__ import annotations

from pathlib import Path

from jouet import agents, figures
from jouet.agents.wiring import wiring
from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.context import actions, decisions, sections, shortening
from jouet.context.actions import Preview, undos
from jouet.context.decisions import VERBS, Decision
from jouet.context.pulls import following
from jouet.context.pulls.base import Base
from jouet.context.rows.row import Row
from jouet.errors import Failed, Precondition, Remote, Usage
from jouet.github import proposals
from jouet.github.answers import line
from jouet.github.client import Client
from jouet.places import Worktree
from jouet.redact import redact
from jouet.text import code, count, shorten

MAX_TITLE = 72
WITHOUT_PR = "leave out --pr to change it here"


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
    following.follow(caller, decision, base.project)
    undos.save(caller, decision.number, preview.edits)
    head = branch if base.fork == base.project else f"{base.fork.owner}:{branch}"
    try:
        pull = proposals.create(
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
        raise Precondition(f"{base} has this change already", hint="pull it")
    plan = f"this pushes a new branch to {base.fork}, and opens a pull request against {base}"
    return base, Preview(there.edits, [*there.warnings, plan], there.rows, there.action)


def _check_not_proposed(caller: Caller, rows: list[Row]) -> None:
    following.refresh(caller)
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
    private = {wiring(name, caller.env).private_file_name for name in agents.NAMES}
    for path in paths:
        if Worktree.around(path.parent) != worktree:
            raise Precondition(
                f"{path} is not in {worktree.root}", hint="propose one row at a time"
            )
        ignored = checkout.repository.attempt("check-ignore", "--quiet", "--", str(path))
        if path.name in private or ignored.returncode == 0:
            raise Precondition(f"{path} is yours alone, and not for git", hint=WITHOUT_PR)
    return checkout


def _check_section(caller: Caller, base: Base, row: Row, path: Path, shortened: bool) -> None:
    found = {one.title: one.text for one in sections.split(base.read(path) or "")}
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
    cost = f"adds about {figures.tokens(row.per_prompt)} tokens to each prompt"
    need = "" if row.needed is None else f", and was needed in {figures.share(row.needed)} of them"
    return f"- The {row.kind} {_name(row)}{where} {cost}{need}."


def _name(row: Row) -> str:
    """As code, a name mentions nobody and closes no issue."""
    return code(redact(row.name))
