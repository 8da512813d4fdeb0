"""A collection's clips, and which images are their kept frames."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from lcbir._core.files import hash_content
from lcbir._core.timeline import Timeline
from lcbir._storage.database import Database
from lcbir._storage.originals import Originals


class StoredClip(NamedTuple):
    """A clip's number, the date inside its file, and how far it has been indexed."""

    number: int
    taken: datetime | None
    read_until: float
    last_kept: float | None
    is_finished: bool


def make_frame_id(clip_id: str, time: float) -> str:
    """Return the id of a kept frame, which is the same in every collection."""
    return hash_content(f"{clip_id} {time:.3f}".encode())


class ClipTable:
    """The clips. The caller of a method that writes holds a transaction."""

    def __init__(self, database: Database, originals: Originals) -> None:
        self._database = database
        self._originals = originals

    def read_timeline(self) -> Timeline:
        """Return the frames of all clips. They are read once for each generation."""
        sql = "SELECT image, clip, time, until FROM frames ORDER BY clip, time"
        return self._database.read_cached(
            "timeline", lambda: Timeline(self._database.fetch_rows(sql))
        )

    def find(self, clip_id: str) -> StoredClip | None:
        """Return the clip whose file has that hash, if any of its frames is stored."""
        for number, taken, read_until, last_kept, is_finished in self._database.fetch_rows(
            "SELECT number, taken, read_until, last_kept, is_finished FROM clips WHERE id = ?",
            [clip_id],
        ):
            date = datetime.fromisoformat(taken) if taken else None
            return StoredClip(number, date, read_until, last_kept, bool(is_finished))
        return None

    def list_frames(self, clip_id: str) -> list[int]:
        """Return the images of a clip's frames, in order."""
        return self._database.fetch_column(
            "SELECT image FROM frames JOIN clips ON number = clip WHERE id = ? ORDER BY time",
            [clip_id],
        )

    def list_unfinished_frames(self) -> list[int]:
        """Return the frames of the indexed clips that have not been read to their end."""
        return self._database.fetch_column(
            "SELECT image FROM clips JOIN frames ON clip = number WHERE NOT is_finished "
            "AND EXISTS (SELECT 1 FROM files WHERE files.image = frames.image)"
        )

    def list_replaced_frames(self, path: Path, time: float) -> list[int]:
        """Return the frames at some time of the clips that a file held before it was edited."""
        return self._database.fetch_column(
            "SELECT number FROM images JOIN frames ON image = number "
            "WHERE state != 'member' AND state = 'replaced' AND path = ? AND time = ?",
            [self._originals.encode_path(path), time],
        )

    def add_frame(self, clip_id: str, taken: datetime | None, image: int, time: float) -> None:
        """Make an image the next kept frame of a clip. It leaves any other clip."""
        database = self._database
        database.execute(
            "INSERT OR IGNORE INTO clips (id, taken) VALUES (?, ?)", [clip_id, taken and str(taken)]
        )
        clip = database.fetch_value("SELECT number FROM clips WHERE id = ?", [clip_id])
        self.advance(clip_id, time)
        database.execute("DELETE FROM frames WHERE image = ? AND clip != ?", [image, clip])
        database.execute(
            "INSERT OR IGNORE INTO frames VALUES (?1, ?2, ?3, ?3)", [image, clip, time]
        )
        database.execute("UPDATE clips SET last_kept = ? WHERE number = ?", [time, clip])

    def advance(self, clip_id: str, read_until: float) -> None:
        """Note how far a clip has been read. Its last kept frame stands for the time until then."""
        parameters = [read_until, clip_id]
        self._database.execute("UPDATE clips SET read_until = ? WHERE id = ?", parameters)
        self._database.execute(
            "UPDATE frames SET until = ? "
            "WHERE (clip, time) = (SELECT number, last_kept FROM clips WHERE id = ?)",
            parameters,
        )
        self._database.start_generation()

    def finish(self, clip_id: str) -> None:
        """Note that a clip has been read as far as it goes."""
        self._database.execute("UPDATE clips SET is_finished = 1 WHERE id = ?", [clip_id])
