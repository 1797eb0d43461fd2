"""This package turns English and code into the terms that a search compares."""
