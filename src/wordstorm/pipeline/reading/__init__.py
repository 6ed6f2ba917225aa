"""How is a file read, and cut into the pieces that are new?"""
