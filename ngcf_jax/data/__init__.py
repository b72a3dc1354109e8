"""Interactions, ids, readers, splits and the named data sets. Nothing here imports JAX."""
