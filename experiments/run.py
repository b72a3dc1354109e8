"""The papers' entry point: `python -m experiments.run FLAGS` is `ngcf-jax train FLAGS`."""

import sys

from ngcf_jax.cli.main import launch

if __name__ == "__main__":
    sys.exit(launch("train"))
