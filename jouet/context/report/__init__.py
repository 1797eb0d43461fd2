"""This package reports what the last weeks' model calls cost, by part, model and token type.

`adding` makes the sums in `weeks`, `asking` keeps them, and `viewing` divides them into `tables`.
"""

from jouet.context.report.cached_report import WEEKS, current, kept
from jouet.context.report.tables import Cell, Line, Table, View, view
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
