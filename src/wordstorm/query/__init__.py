"""What can be asked of an index? Also the public Python API, in index.py and rows.py."""
