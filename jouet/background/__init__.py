"""This package runs the slow work that hooks start and don't wait for."""
