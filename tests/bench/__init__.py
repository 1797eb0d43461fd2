"""Benchmarks. Each module has `measure(folder)`, which yields figures taken side by side."""
