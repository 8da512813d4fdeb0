"""Counting objects.

photos  how many objects of each class each photo holds
table   those counts with their events, and their sums
"""

from lcbir._exchange.counts.photos import count_photos
from lcbir._exchange.counts.table import Counts, check_groupings, sum_counts

__all__ = ["Counts", "check_groupings", "count_photos", "sum_counts"]
