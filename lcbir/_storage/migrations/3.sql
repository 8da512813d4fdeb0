-- `outlines` has [outline, source, quick] for each of the `boxes`, or nothing if all are bare.
ALTER TABLE marks ADD COLUMN outlines TEXT NOT NULL DEFAULT '[]';
ALTER TABLE replaced ADD COLUMN outlines TEXT NOT NULL DEFAULT '[]';

-- The side that an image took in data sets which hold out this `share` for validation.
CREATE TABLE sides (
    image INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    share REAL NOT NULL, held_out INTEGER NOT NULL, PRIMARY KEY (image, share)
);

-- Files that could not be added, each with the folder, zip or upload that it came from.
CREATE TABLE skipped (label TEXT PRIMARY KEY, source TEXT NOT NULL, reason TEXT NOT NULL);

-- It tells this collection from a later one of the same name.
INSERT INTO settings VALUES ('id', lower(hex(randomblob(4))));
