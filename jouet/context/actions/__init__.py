"""This package cuts a part of the context, and puts it back. Each change is a `Preview` first."""

from jouet.context.actions.applying import apply, dismiss, revert_preview
from jouet.context.actions.previewing import Preview, available, check, preview
from jouet.edits.changes import Edit

__all__ = ["Edit", "Preview", "apply", "available", "check", "dismiss", "preview", "revert_preview"]
