"""This package runs routines, which are Lua programs that are kept and trusted like rules."""
