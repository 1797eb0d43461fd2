"""A row for each part of the context: what it costs, how often it is needed, and what to cut."""

from jouet.context.rows.row import Action, Kind, Row, Survey

__all__ = ["Action", "Kind", "Row", "Survey"]
