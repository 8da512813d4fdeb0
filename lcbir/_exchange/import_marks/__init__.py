"""Marks from a CSV table, however a spreadsheet has saved it, or from a list of names.

table   the file's rows, as cells by column
photos  the photo that each row names
marks   the marks and boxes that the rows give, and the report
"""

from lcbir._exchange.import_marks.marks import merge_marks, read_marks

__all__ = ["merge_marks", "read_marks"]
