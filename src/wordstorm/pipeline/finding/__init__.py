"""Which files are new, changed or gone, and what becomes of text that has departed?"""
