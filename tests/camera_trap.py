"""Frames like a camera trap's, with animals from the sample photos pasted into other ones."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from tests.helpers import sample, trap_frame

SIZE = 480, 360
# The number of the sample photo of each place.
PLACES = {"stream": 107, "meadow": 80, "valley": 63}
# The same for each animal, with its box there.
ANIMALS = {
    "hedgehog": (74, (0.08, 0.1, 0.9, 0.9)),
    "dog": (90, (0.05, 0.02, 0.9, 0.98)),
    "sheep": (104, (0.2, 0.05, 0.75, 0.95)),
    "piglet": (118, (0.12, 0.15, 0.75, 0.9)),
}


def draw_frame(place, animal, is_night, rng):
    frame = Image.open(sample(PLACES[place])).convert("RGB").resize(SIZE)
    if animal:
        number, box = ANIMALS[animal]
        photo = Image.open(sample(number)).convert("RGB")
        size = int(rng.integers(150, 190)), int(rng.integers(120, 150))
        cutout = photo.crop(np.multiply(box, photo.size * 2).tolist()).resize(size)
        mask = Image.new("L", size)
        ImageDraw.Draw(mask).ellipse((4, 4, size[0] - 4, size[1] - 4), 255)
        corner = int(rng.integers(30, 260)), int(rng.integers(120, 200))
        cutout = ImageOps.mirror(cutout) if rng.random() < 0.5 else cutout
        frame.paste(cutout, corner, mask.filter(ImageFilter.GaussianBlur(3)))
    pixels = np.asarray(frame.convert("L").convert("RGB") if is_night else frame, float)
    pixels = pixels * (0.55 if is_night else 1) + rng.normal(0, 4, (*pixels.shape[:2], 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def write_card(folder, place, day, night, seed=0):
    """Write a frame for each of some animals by `day` and by `night`. None is an empty frame."""
    folder.mkdir()
    rng = np.random.default_rng(seed)
    for time, animals in (("day", day), ("night", night)):
        for position, animal in enumerate(animals):
            frame = draw_frame(place, animal, time == "night", rng)
            frame.save(folder / f"{animal or 'empty'}-{time}-{position}.jpg")
    return folder


def windy_frame(scene, seed, animal=None):
    """Return a frame whose upper left sways, and perhaps an animal of a hundredth of its width."""
    rng = np.random.default_rng(seed)
    sway = np.zeros((2, 9, 13))
    sway[:, :5, :8] = rng.normal(0, 1.5, (2, 5, 8))
    shift = [
        np.asarray(Image.fromarray(axis).resize(scene.size, Image.BILINEAR))
        for axis in sway.astype("f4")
    ]
    rows, columns = (np.indices(scene.size[::-1]) + shift).round().astype(int)
    pixels = np.asarray(scene)[rows.clip(0, scene.height - 1), columns.clip(0, scene.width - 1)]
    frame = Image.fromarray(pixels)
    if animal:
        x, y = np.multiply(animal, scene.size)
        colour = "#281e14" if scene.convert("L").getpixel((x, y)) > 110 else "#d2bea0"
        ImageDraw.Draw(frame).ellipse((x - 4, y - 3, x + 4, y + 3), colour)
    return trap_frame(frame, seed)
