-- What a sidecar says, in place of the file's own orientation.
ALTER TABLE images ADD COLUMN orientation INTEGER;

-- Files that gave no photo, which a rescan need not read while their `stamp` holds. `kind` is the
-- count that they go to in a report. `detail` is a skipped one's reason, or a removed one's id.
CREATE TABLE passed (
    path BLOB PRIMARY KEY, stamp TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL
);

-- A `warning` tells of a photo that is in the collection.
ALTER TABLE skipped ADD COLUMN warning INTEGER NOT NULL DEFAULT 0;

-- Earlier readers got many kinds of TIFF wrong, so the next rescan reads them again.
UPDATE files SET stamp = stamp || ' outdated'
WHERE stamp != '' AND (label LIKE '%.tif' OR label LIKE '%.tiff');
