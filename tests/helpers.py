"""Small made-up data, and ways to run the product."""

import io
import json
import random
import socket
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing, redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from lcbir._cli import main
from lcbir._ingest.external import find_image_number
from lcbir._ingest.extract import ImageFile, extract_features, make_feature_version
from segmentation.extractors import EXTRACTORS
from segmentation.models import get_default_inference

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_images" / "images"
WINDMILL_MARKS = {13: True, 67: True, 115: True, 26: False, 74: False}
DISC = (0.6, 0.2, 0.9, 0.6)


def sample(number):
    return SAMPLES / f"photo_{number:03}.jpg"


def sample_boxes(label):
    """Map the samples that show `label` to its model-labelled boxes."""
    boxes = {}
    for line in (SAMPLES.parent / "objects.csv").read_text().splitlines()[1:]:
        name, shown, *box = line.split(",")
        if shown == label:
            boxes.setdefault(name, []).append(tuple(map(float, box)))
    return boxes


def share_inside(mask, boxes):
    y, x = ((np.arange(size) + 0.5) / size for size in mask.shape)
    each = [np.outer((y >= y0) & (y <= y1), (x >= x0) & (x <= x1)) for x0, y0, x1, y1 in boxes]
    return (mask & np.any(each, axis=0)).sum() / mask.sum()


def painting(seed, disc=False, size=(160, 120)):
    """Random blue and green blocks, perhaps with a red disc that fills the box `DISC`."""
    rng = np.random.default_rng(seed)
    blocks = rng.integers([0, 60, 60], [70, 255, 255], (3, 4, 3), dtype=np.uint8)
    image = Image.fromarray(blocks).resize(size, Image.Resampling.NEAREST)
    if disc:
        ImageDraw.Draw(image).ellipse(list(np.multiply(DISC, size * 2)), fill=(220, 30, 30))
    return image


def encoded(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def paint_folder(folder, count, first=0):
    """Write paintings; every third one has the disc and says so in its name."""
    folder.mkdir(parents=True, exist_ok=True)
    for i in range(first, first + count):
        painting(i, i % 3 == 0).save(folder / f"{i:03}{'-disc' * (i % 3 == 0)}.png")
    return folder


def put(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encoded(painting(data)) if isinstance(data, int) else data)
    return folder


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, encoded(painting(data)) if isinstance(data, int) else data)
    return path


def dated(image, text, tag=ExifTags.Base.DateTimeOriginal, kind="JPEG"):
    """Return a file whose EXIF holds that text as a date."""
    exif = Image.Exif()
    (exif if tag == ExifTags.Base.DateTime else exif.get_ifd(ExifTags.IFD.Exif))[tag] = text
    return encoded(image, kind, exif=exif.tobytes())


def trap_frame(scene, seed, animal=None):
    """One of a fixed camera's frames: other noise and light, and perhaps a small animal there."""
    rng = np.random.default_rng(seed)
    frame = scene.copy()
    if animal:
        x, y = np.multiply(animal, frame.size)
        size = frame.width / 25
        ImageDraw.Draw(frame).ellipse((x - size, y - size / 2, x + size, y + size / 2), "#5a3418")
    pixels = np.asarray(frame) * rng.uniform(0.85, 1) + rng.normal(0, 3, (*frame.size[::-1], 3))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def lcbir(*arguments):
    """Run a command in this process."""
    out, errors = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(errors), pytest.raises(SystemExit) as ending:
        main([str(argument) for argument in arguments])
    return subprocess.CompletedProcess(
        arguments, ending.value.code, out.getvalue(), errors.getvalue()
    )


def lcbir_process(*arguments, **options):
    command = [sys.executable, "-m", "lcbir", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def uv(*arguments, **options):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True, **options)


def assert_one_sentence(result, *words):
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    assert not result.stdout
    assert all(word in result.stderr.splitlines()[-1] for word in words), result.stderr


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def planted_bags(positives, negatives, seed=0, width=6):
    """Return bags in [0, 1], labels, and where each positive bag's one odd instance lies."""
    rng = np.random.default_rng(seed)
    bags = [rng.uniform(0, 0.4, (rng.integers(1, 7), width)) for _ in range(positives + negatives)]
    planted = [rng.integers(len(bag)) for bag in bags[:positives]]
    for bag, row in zip(bags, planted, strict=False):
        bag[row, :2] = rng.uniform(0.9, 1, 2)
    return bags, np.array([1] * positives + [0] * negatives), planted


def write_bags(path):
    bags, y, _ = planted_bags(20, 20)
    np.savetxt(path, [[y[i], i, *row] for i, bag in enumerate(bags) for row in bag], "%g", ",")
    return path


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.02)
    return result


def contents(collection):
    """Return all that is stored about a collection's images."""
    columns = dict.fromkeys(("thumbnails", "files"), "*")
    columns["images"] = "number, id, state, width, height, path, label, taken"
    columns["regions"] = "image, count, labels"
    columns["descriptors"] = "image, name, version, regions, whole"
    rows = collection._backend.store.database.fetch_rows
    return [sorted(rows(f"SELECT {which} FROM {table}")) for table, which in columns.items()]


def photos(collection):
    images = collection._backend.store.images
    return images.read_photos(images.list_indexed().tolist())


def find_photo(collection, image):
    """Return the stored photo that a path or an id names."""
    store = collection._backend.store
    return store.images.read_photos([find_image_number(store, image)])[0]


def marked_photos(search):
    return search._collection.store.images.read_photos(search._saved.read_marks())


def configure(search, **changes):
    """Change a search's saved settings, as the app does."""
    search._backend.change_settings(**changes)


def read_settings(search):
    return search._backend.read_settings()


def exported_rows(search, folder, which="marked"):
    """Return the rows of the search's JSON export."""
    search.export(folder / "rows.json", "json", which=which, overwrite=True, quick=True)
    return json.loads((folder / "rows.json").read_text())


def stored(collection_or_search):
    """Return a new collection or search, stored while it is still empty, as the app stores one."""
    backend = collection_or_search._backend
    (backend.saved if hasattr(backend, "saved") else backend.store.database).store()
    return collection_or_search


def discs(collection, folder, name="discs"):
    """Return a search with three paintings marked as having the disc, and one as not."""
    search = collection.search(name)
    for stem in ("000-disc", "003-disc", "006-disc", "001"):
        search.mark(folder / f"{stem}.png", relevant="disc" in stem)
    return search


def described(files, features="classic", inference=None):
    return extract_features(
        [ImageFile(data) for data in files],
        make_feature_version(EXTRACTORS[features]),
        10**6,
        inference or get_default_inference(),
    )


def execute(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(sql)


class StoppedError(Exception):
    pass


def stop_at(steps, wanted):
    """Return a progress callback that stops one stage after so many steps."""

    def progress(stage, done, total):
        if stage == wanted and done >= steps:
            raise StoppedError

    return progress


def windmills(collection, name="mills"):
    search = collection.search(name)
    for number, relevant in WINDMILL_MARKS.items():
        search.mark(sample(number), relevant)
    return search


def iou(one, other):
    shared = np.prod((np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0))
    return shared / (sum((b[2] - b[0]) * (b[3] - b[1]) for b in (one, other)) - shared)


def shapes():
    """Two navy discs and a maroon block that touches the second, and a green speck."""
    image = Image.new("RGB", (3000, 2000), "wheat")
    draw = ImageDraw.Draw(image)
    draw.ellipse((300, 400, 900, 1000), "navy")
    draw.ellipse((1500, 800, 2100, 1400), "navy")
    draw.rectangle((2090, 950, 2500, 1250), "maroon")
    draw.ellipse((2700, 300, 2724, 318), "green")
    return image


def mutants(data, count):
    rng = random.Random(len(data))
    for _ in range(count):
        mutant = bytearray(data)
        for _ in range(rng.choice([1, 2, 8])):
            at = rng.randrange(min(len(mutant), rng.choice([64, 10**9])))
            piece = rng.choice([rng.randbytes(1), b"\xff\xff", b"\0", b"\n", b",", b'"', b""])
            mutant[at : at + rng.choice([len(piece), 1])] = piece
        yield bytes(mutant[: rng.choice([None, None, None, rng.randrange(len(mutant))])])
