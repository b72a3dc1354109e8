"""A trained model in the user's own ids, and its folder format."""
