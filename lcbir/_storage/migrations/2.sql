-- A number is never used twice. Only a member can be found. What an edited file held stays, and an
-- outside example or a removed image stays while a mark or an undo step needs it.
-- `path` and `label` are where the image was last seen, for when no file holds it any more.
CREATE TABLE new_images (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL CHECK (state IN ('member', 'example', 'replaced', 'removed')),
    width INTEGER NOT NULL, height INTEGER NOT NULL, path BLOB NOT NULL, label TEXT NOT NULL
);
INSERT INTO new_images
SELECT number, id,
    CASE WHEN member THEN 'member'
        WHEN CAST(path AS TEXT) GLOB 'originals/??/*-????????/*' THEN 'example'
        ELSE 'replaced' END,
    width, height, path, label
FROM images;
DROP TABLE images;
ALTER TABLE new_images RENAME TO images;
CREATE INDEX images_by_state ON images (state);
CREATE INDEX outsiders_by_path ON images (path) WHERE state != 'member';

-- An edition is every image's regions as one extractor cut them. The setting `edition` names the
-- one in use; a later one is being made, and an earlier one is being cleared away.
CREATE TABLE editions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, extractor TEXT NOT NULL, version INTEGER NOT NULL
);
INSERT INTO editions
SELECT 1, rtrim(rtrim(value, '0123456789'), '-'),
    CAST(substr(value, length(rtrim(value, '0123456789')) + 1) AS INTEGER)
FROM settings WHERE name = 'extractor';
UPDATE settings SET name = 'edition', value = '1' WHERE name = 'extractor';

-- The descriptors that every image of an edition is to have.
CREATE TABLE layers (
    edition INTEGER NOT NULL REFERENCES editions ON DELETE CASCADE,
    name TEXT NOT NULL, version INTEGER NOT NULL, PRIMARY KEY (edition, name)
);
INSERT INTO layers SELECT number, 'content', 1 FROM editions WHERE extractor = 'deep';
INSERT INTO layers SELECT number, 'appearance', 1 FROM editions;

ALTER TABLE regions RENAME TO old_regions;
-- `labels` is a PNG of each pixel's region.
CREATE TABLE regions (
    image INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    edition INTEGER NOT NULL REFERENCES editions,
    count INTEGER NOT NULL, labels BLOB NOT NULL, UNIQUE (image, edition)
);
-- `stamp` changes with the vectors, so that a cache can tell what it was made from.
CREATE TABLE descriptors (
    image INTEGER NOT NULL, edition INTEGER NOT NULL, name TEXT NOT NULL, version INTEGER NOT NULL,
    stamp INTEGER NOT NULL DEFAULT (random()), whole BLOB, regions BLOB NOT NULL,
    coarse INTEGER NOT NULL DEFAULT 0,
    UNIQUE (image, edition, name, version),
    FOREIGN KEY (image, edition) REFERENCES regions (image, edition) ON DELETE CASCADE
);
INSERT INTO regions SELECT image, 1, count, labels FROM old_regions;
INSERT INTO descriptors (image, edition, name, version, whole, regions)
SELECT image, 1, 'content', 1, whole, content FROM old_regions WHERE length(content);
INSERT INTO descriptors (image, edition, name, version, regions)
SELECT image, 1, 'appearance', 1, appearance FROM old_regions;
DROP TABLE old_regions;
CREATE INDEX stamps ON descriptors (edition, name, version, image, stamp);

ALTER TABLE marks RENAME COLUMN box TO boxes;
UPDATE marks SET boxes = '[' || coalesce(boxes, '') || ']';
CREATE INDEX marks_of_image ON marks (image);
UPDATE searches SET settings = json_set(
    settings, '$.parameters',
    json_object(json_extract(settings, '$.method'), json_extract(settings, '$.parameters'))
) WHERE json_extract(settings, '$.method') IS NOT NULL;

-- Undo puts back the marks that the last step replaced; `relevant` is NULL where there was none.
-- If the step changed the search's words, `words` has the earlier ones, or '' for none.
CREATE TABLE steps (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE, words TEXT
);
CREATE TABLE replaced (
    step INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
    image INTEGER NOT NULL REFERENCES images, relevant INTEGER, boxes TEXT NOT NULL
);
INSERT INTO steps SELECT step, search, NULL FROM history;
INSERT INTO replaced
SELECT step, json_extract(value, '$[0]'), json_extract(value, '$[1][0]'),
    '[' || coalesce(json_extract(value, '$[1][1]'), '') || ']'
FROM history, json_each(history.replaced);
DROP TABLE history;
CREATE INDEX steps_of_search ON steps (search);
CREATE INDEX replaced_by_step ON replaced (step);
CREATE INDEX replaced_of_image ON replaced (image);

-- What was removed, and a rescan passes over: folders by path, and single photos by content.
CREATE TABLE excluded (path BLOB PRIMARY KEY);
CREATE TABLE excluded_images (id TEXT PRIMARY KEY);
-- Copies in originals/ that may be needed no longer. A row goes only after its file has.
CREATE TABLE litter (path BLOB PRIMARY KEY);

-- The generation changes with the members and the descriptors. It is random and not a count, so
-- that a restored backup cannot come to share one with the database that it replaced.
INSERT INTO settings VALUES ('generation', random());
CREATE TRIGGER descriptor_added AFTER INSERT ON descriptors BEGIN
    UPDATE settings SET value = random() WHERE name = 'generation';
END;
CREATE TRIGGER descriptor_deleted AFTER DELETE ON descriptors BEGIN
    UPDATE settings SET value = random() WHERE name = 'generation';
END;
CREATE TRIGGER descriptor_changed AFTER UPDATE OF whole, regions ON descriptors BEGIN
    UPDATE descriptors SET stamp = random() WHERE rowid = new.rowid;
    UPDATE settings SET value = random() WHERE name = 'generation';
END;
CREATE TRIGGER state_changed AFTER UPDATE OF state ON images BEGIN
    UPDATE settings SET value = random() WHERE name = 'generation';
END;
