"""Read the sessions of OpenCode, and Kilo Code, which is built on it."""
