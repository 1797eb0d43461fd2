"""A row for each part of the context: what it costs, how often it is needed, and what to cut.

`tallies` adds up what was measured, `instructions` and `parts` make the rows, and `judging` holds
the thresholds. A section's need comes from `names`, `deeds` and `ages`.
"""

from jouet.context.rows.finding import find
from jouet.context.rows.row import Action, Kind, Row, Survey
from jouet.context.rows.surveying import kept, survey

__all__ = ["Action", "Kind", "Row", "Survey", "find", "kept", "survey"]
