"""List the page's tabs in order.

The module `jouet.ui.tabs.<name>` lists its `ROUTES`.

A GET answers with a `Page` and changes nothing but caches, and what recall reads from transcripts.
A POST calls one function of a feature and answers with `Done`. Whatever either raises is shown as
the command line would word it.
"""

TABS = {
    "overview": "Overview",
    "turns": "Turns",
    "rules": "Rules",
    "notes": "Notes",
    "recall": "Recall",
    "savings": "Savings",
    "report": "Report",
    "activity": "Activity",
}
