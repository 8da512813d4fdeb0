-- A file holds one image, or else all the kept frames of a clip.
CREATE TABLE new_files (
    path BLOB NOT NULL, image INTEGER NOT NULL REFERENCES images,
    label TEXT NOT NULL, signature TEXT NOT NULL, PRIMARY KEY (path, image)
);
INSERT INTO new_files SELECT path, image, label, signature FROM files ORDER BY rowid;
DROP TABLE files;
ALTER TABLE new_files RENAME TO files;
CREATE INDEX files_of_image ON files (image);

-- `id` is the hash of the file, and `taken` the date inside it. Times are in seconds. Indexing goes
-- on from `read_until` and `last_kept`, unless it `is_finished`.
CREATE TABLE clips (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, taken TEXT,
    read_until REAL NOT NULL DEFAULT 0, last_kept REAL, is_finished INTEGER NOT NULL DEFAULT 0
);
-- A kept frame stands for the clip from its `time` `until` that of the next.
CREATE TABLE frames (
    image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE,
    clip INTEGER NOT NULL REFERENCES clips, time REAL NOT NULL, until REAL NOT NULL,
    UNIQUE (clip, time)
);
-- A clip that has lost a frame, as a removed one does, must be read anew if it comes back.
CREATE TRIGGER frame_deleted AFTER DELETE ON frames BEGIN
    UPDATE clips SET read_until = 0, last_kept = NULL, is_finished = 0 WHERE number = old.clip;
    DELETE FROM clips WHERE number = old.clip
    AND NOT EXISTS (SELECT 1 FROM frames WHERE clip = old.clip);
END;

-- The span of a clip that a frame was marked relevant with. Some frame of it shows the thing.
ALTER TABLE marks ADD COLUMN span_start REAL;
ALTER TABLE marks ADD COLUMN span_end REAL;
