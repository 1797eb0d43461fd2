"""Read the sessions of Cline."""
