"""What `docs/compatibility.md` promises, and the reference that is generated from the code."""
