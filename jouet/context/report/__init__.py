"""What the model calls of the last weeks cost: by part, by model and by token type."""

from jouet.context.report.tables import Cell, Line, Table, View
from jouet.context.report.weeks import Amount, Report, Week

__all__ = ["Amount", "Cell", "Line", "Report", "Table", "View", "Week"]
