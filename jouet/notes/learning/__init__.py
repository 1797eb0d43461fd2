"""This package has a model write code notes from sessions and merged work, and correct them.

Each step that needs a model is a kind of item in the work queue. A package here queues its items,
makes their prompts and checks their replies, and never calls a model itself.

    distill/, mining/     Write notes from sessions, and from merged work.
    verify/               Check stale notes against the code.
    behaviors/, skills/   Keep the notes that the code must uphold, and those about skills.
    maintenance/          Queue the upkeep, and archive the notes that nobody uses.

They share `items` and `proposals`. `background` says when they run without being asked.
"""
