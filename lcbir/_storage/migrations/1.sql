CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
-- Images are numbered from 1 without gaps and never deleted. One that is no member is an
-- outside example, or the earlier content of an edited file: it can be marked but not found.
CREATE TABLE images (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, member INTEGER NOT NULL,
    width INTEGER NOT NULL, height INTEGER NOT NULL, path BLOB NOT NULL, label TEXT NOT NULL
);
CREATE INDEX outsiders ON images (number) WHERE NOT member;
CREATE TABLE regions (
    image INTEGER PRIMARY KEY REFERENCES images, count INTEGER NOT NULL,
    whole BLOB NOT NULL, labels BLOB NOT NULL, appearance BLOB NOT NULL, content BLOB NOT NULL
);
CREATE TABLE thumbnails (image INTEGER PRIMARY KEY REFERENCES images, jpeg BLOB NOT NULL);
-- A path is bytes, because names need not be UTF-8, and relative if inside the collection.
CREATE TABLE files (
    path BLOB PRIMARY KEY, image INTEGER NOT NULL REFERENCES images,
    label TEXT NOT NULL, stamp TEXT NOT NULL
);
CREATE INDEX files_of_image ON files (image);
CREATE TABLE sources (path BLOB PRIMARY KEY);
CREATE TABLE searches (
    number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
    settings TEXT NOT NULL DEFAULT '{}'
);
CREATE TABLE marks (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    image INTEGER NOT NULL REFERENCES images, relevant INTEGER NOT NULL, box TEXT,
    UNIQUE (search, image)
);
-- Each step holds, as JSON, the marks that an action replaced.
CREATE TABLE history (
    step INTEGER PRIMARY KEY, search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    replaced TEXT NOT NULL
);
CREATE INDEX history_of_search ON history (search);
