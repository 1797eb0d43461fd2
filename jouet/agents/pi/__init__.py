"""Read the sessions of Pi."""
