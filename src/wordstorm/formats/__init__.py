"""How do bytes become documents?"""
