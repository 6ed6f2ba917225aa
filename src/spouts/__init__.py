"""The topology's spouts. They hold Storm's concerns only; the work is in wordstorm.pipeline."""

import sys
from pathlib import Path

# The wordstorm that came in the same jar must win over any that is installed on the worker.
sys.path.insert(0, str(Path(__file__).parents[1]))
