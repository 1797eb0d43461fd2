"""This package turns what keeps going wrong in sessions into suggested rules and tasks."""
