"""Read the sessions of Copilot CLI."""
