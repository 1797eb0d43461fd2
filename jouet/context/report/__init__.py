"""What the model calls of the last weeks cost: by part, by model and by token type.

`adding` makes the sums in `weeks`, `asking` keeps them, and `viewing` divides them into `tables`.
"""

from jouet.context.report.asking import WEEKS, current, kept
from jouet.context.report.tables import Cell, Line, Table, View
from jouet.context.report.viewing import view
from jouet.context.report.weeks import Amount, Report, Week

__all__ = [
    "WEEKS",
    "Amount",
    "Cell",
    "Line",
    "Report",
    "Table",
    "View",
    "Week",
    "current",
    "kept",
    "view",
]
