"""Where a review stands. Every number on the Search page is counted here, and nowhere else.

shown_page  what one tab has on its screen, and the history of the pages that were reviewed
counts      the numbers, from a shown page and the marks as they are now
sentences   what the page says of those numbers
"""
