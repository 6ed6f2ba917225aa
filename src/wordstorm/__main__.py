"""Starts the command line, with as little as possible spent on its imports."""

import gc
import os


def main() -> None:
    # numpy would start a thread for each core, for algebra that nothing here does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    from wordstorm.cli import main as command_line

    gc.freeze()  # what was imported is never garbage, and need not be looked at again
    gc.enable()
    command_line.main()


if __name__ == "__main__":  # the page's workers load this again, under another name
    main()
