"""What is stored of each search.

saved_search    its name and settings, and its history for undo and redo
feedback        its marks and objects
review_history  what the user has looked at in it
"""
