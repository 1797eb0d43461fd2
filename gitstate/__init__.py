"""JSON records in git refs. `docs/gitstate.md` is the manual."""
