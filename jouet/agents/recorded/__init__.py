"""Any other agent, whose sessions reach jouet through `jouet record`. It has no hooks."""
