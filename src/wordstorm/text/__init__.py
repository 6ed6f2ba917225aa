"""How do bytes become documents, and documents become words?"""
