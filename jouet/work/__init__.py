"""The one queue for everything that needs a model, and the ways to serve it.

A feature adds items and offers a `Kind`, which makes an item's prompt and takes its reply. This
package imports no feature: the door hands it the kinds.
"""
