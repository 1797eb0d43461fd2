"""This package runs untrusted Lua within limits. It knows nothing of rules or routines."""
