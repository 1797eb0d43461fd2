"""Cutting a part of the context, and putting it back. Each change is a `Preview` first."""

from jouet.context.actions.applying import apply, dismiss
from jouet.context.actions.edits import Edit, Preview
from jouet.context.actions.previewing import available, check, preview
from jouet.context.actions.reverting import revert_preview

__all__ = ["Edit", "Preview", "apply", "available", "check", "dismiss", "preview", "revert_preview"]
