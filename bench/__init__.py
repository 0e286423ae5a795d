"""Benchmarks. Each figure is a ratio to a peer or a baseline measured in the same run."""
