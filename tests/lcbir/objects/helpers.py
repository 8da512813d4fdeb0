"""Photos of red discs and a blue block on pale squares, and reading a search's objects."""

import json

import numpy as np
from PIL import Image, ImageDraw

from tests.fakes import COLOURS
from tests.helpers import iou

DISCS = [(0.05, 0.1, 0.25, 0.4), (0.4, 0.1, 0.6, 0.4), (0.75, 0.1, 0.95, 0.4)]
BLOCK = (0.4, 0.6, 0.65, 0.9)


def paint_herds(folder):
    """Write herd-0.png to herd-7.png, which have the discs, and 16 photos that have none."""
    folder.mkdir()
    for number in range(24):
        blocks = np.random.default_rng(number).integers([90, 150, 130], 256, (4, 6, 3), np.uint8)
        image = Image.fromarray(blocks).resize((480, 320), Image.Resampling.NEAREST)
        draw = ImageDraw.Draw(image)
        draw.rectangle(
            [side * size for side, size in zip(BLOCK, image.size * 2, strict=True)], COLOURS["blue"]
        )
        for box in DISCS if number < 8 else []:
            draw.ellipse(
                [side * size for side, size in zip(box, image.size * 2, strict=True)],
                COLOURS["red"],
            )
        image.save(folder / f"{'herd' if number < 8 else 'empty'}-{number}.png")


def find_hit(search, name, **options):
    return next(hit for hit in search.rank(limit=None, **options) if hit.path.name == name)


def count_found(objects, true_boxes):
    """Return how many of the true boxes were found, and how many objects there are."""
    found = sum(any(iou(thing.box, box) > 0.8 for thing in objects) for box in true_boxes)
    return found, len(objects)


def export_rows(search, out, **options):
    """Return a search's JSON export, by the photos' names."""
    search.export(out, "json", overwrite=True, **options)
    return {row["name"].rpartition("/")[2]: row for row in json.loads(out.read_text())}
