-- Every object that the user has dealt with. Its class is its `search`. `box` is JSON, which keeps
-- every digit. A 'predicted' one was asked for; other proposals are computed, and not stored.
CREATE TABLE objects (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    image INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    box TEXT NOT NULL, outline TEXT NOT NULL, quick INTEGER NOT NULL, score REAL,
    source TEXT NOT NULL CHECK (source IN ('drawn', 'confirmed', 'predicted', 'removed'))
);
CREATE INDEX objects_by_search ON objects (search, image);
CREATE INDEX objects_of_image ON objects (image);

-- Earlier formats kept a mark's objects as two lists: `boxes`, and [outline, source, quick] for
-- each of them, or nothing if all were bare. Marks, undo steps and waiting marks had that form.
CREATE TEMP TABLE old_marks AS
SELECT 'mark' AS kind, rowid AS row, relevant, boxes, outlines FROM marks
UNION ALL SELECT 'undo', rowid, relevant, boxes, outlines FROM undo_marks
UNION ALL SELECT 'waiting', rowid, relevant, boxes, outlines FROM waiting_marks;
CREATE TEMP TABLE old_objects (
    kind, row INTEGER, position INTEGER, box, outline, source, quick,
    PRIMARY KEY (kind, row, position)
) WITHOUT ROWID;
INSERT INTO old_objects
SELECT kind, row, key, value,
    coalesce(json_extract(outlines, '$[' || key || '][0]'), ''),
    coalesce(json_extract(outlines, '$[' || key || '][1]'), 'drawn'),
    coalesce(json_extract(outlines, '$[' || key || '][2]'), 0)
FROM old_marks, json_each(boxes);

INSERT INTO objects
SELECT search, image, box, outline, quick, NULL, source
FROM old_objects JOIN marks ON kind = 'mark' AND marks.rowid = row ORDER BY row, position;

-- A mark is `complete` if its objects are all that the image has of that class. Earlier formats
-- exported any saved objects as if they were.
CREATE TABLE new_marks (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    image INTEGER NOT NULL REFERENCES images, relevant INTEGER NOT NULL, complete INTEGER NOT NULL,
    UNIQUE (search, image)
);
INSERT INTO new_marks SELECT search, image, relevant, boxes != '[]' FROM marks ORDER BY rowid;
DROP TABLE marks;
ALTER TABLE new_marks RENAME TO marks;
CREATE INDEX marks_of_image ON marks (image);

-- What is not in force is one JSON value for each image: see `encode_feedback`.
CREATE TEMP TABLE encoded AS
SELECT kind, row, json_array(relevant, boxes != '[]', json((
    SELECT json_group_array(json_array(json(box), outline, quick, NULL, source))
    FROM old_objects WHERE old_objects.kind = old_marks.kind AND old_objects.row = old_marks.row
))) AS feedback FROM old_marks WHERE kind != 'mark';

-- A step that `is_undone` holds what redo brings back, and any other what undo does.
ALTER TABLE undo_steps ADD COLUMN is_undone INTEGER NOT NULL DEFAULT 0;
CREATE TABLE undo_feedback (
    step INTEGER NOT NULL REFERENCES undo_steps ON DELETE CASCADE,
    image INTEGER NOT NULL REFERENCES images, feedback TEXT NOT NULL
);
INSERT INTO undo_feedback
SELECT step, image, feedback FROM encoded JOIN undo_marks ON kind = 'undo' AND undo_marks.rowid = row
ORDER BY row;
DROP TABLE undo_marks;
CREATE INDEX undo_feedback_by_step ON undo_feedback (step);
CREATE INDEX undo_feedback_of_image ON undo_feedback (image);

CREATE TABLE new_waiting_marks (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    image_id TEXT NOT NULL, picture_key TEXT, name TEXT NOT NULL, feedback TEXT NOT NULL,
    UNIQUE (image_id, search)
);
INSERT INTO new_waiting_marks
SELECT search, image_id, picture_key, name, feedback
FROM encoded JOIN waiting_marks ON kind = 'waiting' AND waiting_marks.rowid = row ORDER BY row;
DROP TABLE waiting_marks;
ALTER TABLE new_waiting_marks RENAME TO waiting_marks;
CREATE INDEX waiting_marks_by_key ON waiting_marks (picture_key);

DROP TABLE old_marks;
DROP TABLE old_objects;
DROP TABLE encoded;

-- The boxes that may be objects, of a whole image (`tile` 0) or of one of its tiles. They can be
-- computed again, and are when their `version` is not the program's.
CREATE TABLE candidates (
    image INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    tile INTEGER NOT NULL, version INTEGER NOT NULL,
    boxes BLOB NOT NULL, detector_vectors BLOB NOT NULL, content_vectors BLOB NOT NULL,
    PRIMARY KEY (image, tile)
);
CREATE INDEX candidates_by_version ON candidates (tile, version, image);
