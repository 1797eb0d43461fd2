"""Where a pull request stands."""

from __future__ import annotations

from jouet.checkout import Checkout
from jouet.github.pull_request import PullRequest


def of_branch(checkout: Checkout) -> PullRequest | None:
    raise NotImplementedError


def find(checkout: Checkout, which: str | None) -> PullRequest:
    raise NotImplementedError
