"""A cut as a pull request. The checkout, its index, HEAD and its branches stay as they are."""

from jouet.context.pulls.following import close, refresh
from jouet.context.pulls.opening import open, preview_on_base

__all__ = ["close", "open", "preview_on_base", "refresh"]
