"""What an open pull request needs. Each function is named after the code that it reports."""

from __future__ import annotations

from dataclasses import dataclass

from jouet.github.pull_request import Attention
from jouet.github.rollup import Checks
from jouet.text import count, some


@dataclass(frozen=True, slots=True)
class Standing:
    base: str
    draft: bool
    mergeable: str
    merge_state: str
    review_decision: str | None
    objectors: list[str]
    unresolved: int
    all_threads_read: bool
    checks: Checks


def conflict(pr: Standing) -> str | None:
    conflicts = pr.mergeable == "CONFLICTING" or pr.merge_state == "DIRTY"
    return f"conflicts with {pr.base}" if conflicts else None


def checks_failing(pr: Standing) -> str | None:
    names = pr.checks.failing
    return f"{len(names)} failing: {some(names)}" if names else None


def checks_missing(pr: Standing) -> str | None:
    names = pr.checks.missing
    return f"{count(len(names), 'required check')} never reported: {some(names)}" if names else None


def changes_requested(pr: Standing) -> str | None:
    # There is no decision where the base branch requires no review.
    if pr.objectors and pr.review_decision != "APPROVED":
        return f"changes requested by {some(pr.objectors)}"
    return "changes requested" if pr.review_decision == "CHANGES_REQUESTED" else None


def unresolved_threads(pr: Standing) -> str | None:
    at_least = "" if pr.all_threads_read else "at least "
    return at_least + count(pr.unresolved, "unresolved review thread") if pr.unresolved else None


def behind_base(pr: Standing) -> str | None:
    return f"must be brought up to date with {pr.base}" if pr.merge_state == "BEHIND" else None


def draft(pr: Standing) -> str | None:
    return "not marked ready for review" if pr.draft else None


def mergeable_unknown(pr: Standing) -> str | None:
    return "GitHub is still working out if it merges" if pr.mergeable == "UNKNOWN" else None


CODES = (
    conflict,
    checks_failing,
    checks_missing,
    changes_requested,
    unresolved_threads,
    behind_base,
    draft,
    mergeable_unknown,
)


def needed(pr: Standing) -> tuple[Attention, ...]:
    return tuple(Attention(code.__name__, message) for code in CODES if (message := code(pr)))
