"""The console script."""

import gc
import os
import sys


def main() -> None:
    # Start-up allocates much and frees little, and tearing modules down is as slow as a small
    # command's work. Commands that stay running turn the collector on again.
    gc.disable()
    status = _run(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)


def _run(arguments: list[str]) -> int:
    from kmd.cli.app import run

    return run(arguments)


if __name__ == "__main__":
    main()
