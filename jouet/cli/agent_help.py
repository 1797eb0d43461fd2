"""Implement `jouet agent-help`."""

from pathlib import Path

from jouet.cli.output import show


def agent_help() -> None:
    """Print the guide for agents."""
    guide = Path(__file__).with_suffix(".md").read_text("utf-8").strip()
    show({"text": guide}, guide)
