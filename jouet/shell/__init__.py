"""This package reads a command line as a shell would, without running any of it.

mask hides what grammars misread, treesitter (or fallback) builds the syntax, and walk turns that
into the model. This runs on every tool call, so it imports nothing heavy.
"""

from jouet.shell.flags import reread
from jouet.shell.line import parse
from jouet.shell.shapes import replayable

__all__ = ["parse", "replayable", "reread"]
