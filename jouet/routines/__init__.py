"""Routines: Lua over jouet's primitives, kept and trusted like rules."""
