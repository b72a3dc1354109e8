"""`python -m ngcf_jax` is the ngcf-jax command."""

import sys

from ngcf_jax.cli.main import launch

sys.exit(launch())
