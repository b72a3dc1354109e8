"""Times ngcf-jax and its peers side by side: `python -m experiments.benchmarks`."""
