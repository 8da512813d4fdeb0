"""The errors that the readers raise."""


class FormatError(ValueError):
    """A file's contents are malformed or ambiguous.

    The message gives the line, where there is one, the cause and the remedy. It does not name the
    file: the caller that opened the file adds that.
    """


class NotTextError(FormatError):
    """A file that should be text is binary, as a spreadsheet's own format is."""
