"""Array operations that are tuned per backend. No other package knows the backend."""
