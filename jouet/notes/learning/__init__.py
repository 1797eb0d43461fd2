"""This package has a model write code notes from sessions and merged work, and correct them.

Each step that needs a model is a kind of item in the work queue. A package here queues its items,
makes their prompts and checks their replies, and never calls a model itself.

    distill/, mining/     notes from sessions, and from merged work
    verify/               stale notes, checked against the code
    behaviors/, skills/   notes that the code must uphold, and the cards of skills
    maintenance/          the round that queues the upkeep, and archives what nobody wants

They share `items` (queueing, and what a prompt showed), `prompts`, `proposals` with `citing` and
`folding` (checking and storing a model's notes), `receipts` and `tally`. `background` says when
they run unasked. `spent` adds up their cost. `touched` needs no model.
"""
