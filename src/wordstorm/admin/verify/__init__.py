"""Does the index equal a plain recount? The checks only read; admin/repair.py mends."""
