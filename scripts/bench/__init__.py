"""The benchmarks behind the figures in docs/results.md."""
