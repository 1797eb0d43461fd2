"""What is particular to Cursor."""
