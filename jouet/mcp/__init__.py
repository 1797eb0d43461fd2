"""This package serves jouet's tools to agents over MCP, on standard input and output.

A tool takes its arguments, calls one function and returns text. None pushes or posts.
"""
