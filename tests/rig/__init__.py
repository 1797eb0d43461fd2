"""Real agent CLIs, driven by a scripted model. `make test-agents` runs these tests."""
