"""A definition with what surrounds it: its callers, its callees and the notes on it.

Calls are matched by name, with no knowledge of types, and nothing is indexed ahead: git picks the
files that hold the name, and only those are parsed.
"""

from jouet.notes.graph import text
from jouet.notes.graph.found import Found
from jouet.notes.graph.queries import drilldown, find

__all__ = ["Found", "drilldown", "find", "text"]
