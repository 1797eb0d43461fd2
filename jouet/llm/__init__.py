"""This package queues all work that needs a language model, and serves that queue.

A feature adds items and offers a `Kind`, which makes an item's prompt and takes its reply. This
package imports no feature: the door hands it the kinds.
"""
