"""How is an index checked and mended, and a file forgotten?"""
