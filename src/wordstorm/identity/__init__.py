"""What becomes of text that has departed? `decide`, in decision.py, says. All of this is pure."""
