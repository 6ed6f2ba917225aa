"""What the tests and the fault run share."""
