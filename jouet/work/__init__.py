"""The one queue for everything that needs a model."""
