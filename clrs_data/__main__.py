"""`python -m clrs_data` is the `clrs-data` command."""

import sys

from clrs_data._cli import main

if __name__ == "__main__":
    sys.exit(main())
