"""This package makes a row for each part of the context: its cost, its use and what to do.

`tallies` adds up what was measured, `instructions` and `parts` make the rows, and `judging` holds
the thresholds. A section's need comes from `names`, `deeds` and `ages`.
"""

from jouet.context.rows.row import Action, Kind, Row, Survey
from jouet.context.rows.survey import find, kept, survey

__all__ = ["Action", "Kind", "Row", "Survey", "find", "kept", "survey"]
