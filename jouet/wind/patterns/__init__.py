"""This package holds the patterns that jouet looks for in the ledger.

Each is a file with one class, which `see`s calls one at a time and gives `notes` on demand. `tally`
holds them and their place in the ledger, `command_purpose` says what a command is for, and
`rule_drafts` writes rules.
"""
