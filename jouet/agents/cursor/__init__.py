"""This package has the code that only Cursor needs."""
