"""The models. `table` and `configs` import no JAX; each other file is a model or its parts."""
