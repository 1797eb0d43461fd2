from jouet.cli import here
from jouet.cli.output import Table, show

COLUMNS = ("kind", "name", "adopted", "before", "after", "verdict")


def effect() -> None:
    """Show how often each rule's and task's pattern occurred, before and after it was adopted."""
    from jouet.wind.effect import measure
    from jouet.wind.track_record import WINDOW_CALLS

    effects = measure(here.caller())
    rows = [
        (e.kind, e.name, f"{e.adopted.astimezone():%Y-%m-%d}", e.before, e.after, e.verdict)
        for e in effects
    ]
    show(
        {"effects": effects, "window_calls": WINDOW_CALLS},
        f"Per 100 shell calls, before and after, in the last {WINDOW_CALLS:,} calls." * bool(rows),
        Table(COLUMNS, rows, "No rule or task has been adopted yet."),
    )
