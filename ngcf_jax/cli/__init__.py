"""The ngcf-jax command. JAX is imported only once the flags have been read."""
