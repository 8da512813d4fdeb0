"""Between a box and the cells of a mask."""

Box = tuple[float, float, float, float]


def box_cells(shape: tuple[int, ...], box: Box) -> tuple[slice, slice]:
    """Return the rows and columns that a box covers, at least one of each."""
    height, width = shape
    x0, y0 = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
    x1, y1 = max(round(box[2] * width), x0 + 1), max(round(box[3] * height), y0 + 1)
    return slice(y0, y1), slice(x0, x1)


def box_of(shape: tuple[int, ...], cells: tuple[slice, ...]) -> Box:
    """Return the box of some rows and columns."""
    (height, width), (y, x) = shape, cells
    return x.start / width, y.start / height, x.stop / width, y.stop / height
