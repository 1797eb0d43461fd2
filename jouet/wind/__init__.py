"""Learning from what went wrong in sessions."""
