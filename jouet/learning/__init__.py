"""The learning loop: sessions and merged work write code notes, and changes correct them.

Each step that needs a model is a kind of item in the work queue. A package here queues its items,
makes their prompts and checks their replies, and never calls a model itself.
"""
