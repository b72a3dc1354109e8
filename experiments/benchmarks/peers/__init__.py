"""The peers' side of the benchmark. It runs in their own venv and never imports ngcf_jax."""
