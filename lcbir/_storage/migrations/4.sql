-- Both are local times, as 'YYYY-MM-DD HH:MM:SS'. `taken` is '' if the file has no valid date, and
-- NULL until the file has been read for one. `added` is when it last became a member, if known.
ALTER TABLE images ADD COLUMN taken TEXT;
ALTER TABLE images ADD COLUMN added TEXT;
CREATE INDEX undated ON images (number) WHERE taken IS NULL;

-- A few pixels of each image, by which the frames of a burst are found. Made when first needed.
CREATE TABLE miniatures (
    image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE, pixels BLOB NOT NULL
);

-- An example that came with a search as a reduced copy, and the id of the photo it was made from.
CREATE TABLE stand_ins (
    image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE, original TEXT NOT NULL
);
CREATE INDEX stand_ins_for ON stand_ins (original);

-- The last page of results that showed an image, and the image on top of its `tile` there. It was
-- `passed` if any page that showed it was turned.
CREATE TABLE shown (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    image INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    page INTEGER NOT NULL, tile INTEGER NOT NULL, passed INTEGER NOT NULL,
    PRIMARY KEY (search, image)
);
CREATE INDEX shown_of_image ON shown (image);

-- A search's latest random `sample`, as JSON, of so many `unmarked` images, within a `scope`.
CREATE TABLE checks (
    search INTEGER PRIMARY KEY REFERENCES searches ON DELETE CASCADE,
    unmarked INTEGER NOT NULL, sample TEXT NOT NULL, scope TEXT NOT NULL
);
