"""`python -m monitor` is the `quakeshade` command."""

import sys

from monitor.cli import main

if __name__ == "__main__":
    sys.exit(main())
