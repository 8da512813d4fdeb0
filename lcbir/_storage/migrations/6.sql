-- A search's threshold is one value in its settings, where it was four. One that an earlier format
-- kept as a bare score has no `above`, and stays at that score.
-- SQLite would round a number that it has parsed to 15 digits. Asking for two paths gives the
-- digits as they were written, in an array, from which `substr` takes the first.
UPDATE searches SET settings = json_set(settings, '$.threshold', json_object(
    'score', json(substr(
        json_extract(settings, '$.cut', '$.cut'),
        2, instr(json_extract(settings, '$.cut', '$.cut'), ',') - 2
    )),
    'above', json(json_extract(settings, '$.above')),
    'marked', json(coalesce(json_extract(settings, '$.marked'), '[]')),
    'first_new_image', coalesce(json_extract(settings, '$.later'), 0)
)) WHERE json_extract(settings, '$.cut') IS NOT NULL;
UPDATE searches SET settings = json_remove(settings, '$.cut', '$.above', '$.marked', '$.later');

-- Tables and columns take the names that the code uses. Renaming rewrites no row. Two old words
-- stay, as changing them would rebuild a large table or index: an image that is indexed has the
-- state 'member', and the index of the descriptors' signatures is `stamps`.
ALTER TABLE editions RENAME TO feature_versions;
ALTER TABLE layers RENAME TO descriptor_versions;
ALTER TABLE descriptor_versions RENAME COLUMN edition TO feature_version;
ALTER TABLE regions RENAME COLUMN edition TO feature_version;
ALTER TABLE descriptors RENAME COLUMN edition TO feature_version;
ALTER TABLE descriptors RENAME COLUMN stamp TO signature;
ALTER TABLE miniatures RENAME TO fingerprints;
UPDATE settings SET name = 'feature_version' WHERE name = 'edition';
UPDATE settings SET name = 'sample_cutoff' WHERE name = 'horizon';

ALTER TABLE files RENAME COLUMN stamp TO signature;
ALTER TABLE passed RENAME TO ignored_files;
ALTER TABLE ignored_files RENAME COLUMN stamp TO signature;
ALTER TABLE skipped RENAME TO skipped_files;
ALTER TABLE excluded RENAME TO excluded_folders;
ALTER TABLE litter RENAME TO pending_deletes;
DROP INDEX outsiders_by_path;
CREATE INDEX unindexed_images_by_path ON images (path) WHERE state != 'member';

ALTER TABLE stand_ins RENAME TO reduced_copies;
ALTER TABLE reduced_copies RENAME COLUMN original TO original_id;
DROP INDEX stand_ins_for;
CREATE INDEX reduced_copies_by_original ON reduced_copies (original_id);

ALTER TABLE steps RENAME TO undo_steps;
ALTER TABLE replaced RENAME TO undo_marks;
DROP INDEX replaced_by_step;
DROP INDEX replaced_of_image;
CREATE INDEX undo_marks_by_step ON undo_marks (step);
CREATE INDEX undo_marks_of_image ON undo_marks (image);

ALTER TABLE shown RENAME COLUMN passed TO paged_past;
ALTER TABLE checks RENAME TO audit_samples;
ALTER TABLE sides RENAME TO splits;
ALTER TABLE splits RENAME COLUMN held_out TO is_validation;

-- What SQL cannot do is listed, and `backfill.py` works the lists off. The images that lack a date
-- are listed already, by the index `undated`.
CREATE TABLE missing_fingerprints (image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE);
INSERT INTO missing_fingerprints
SELECT number FROM images WHERE number NOT IN (SELECT image FROM fingerprints);

-- Format 5 flagged the TIFFs that may have been misread by a word after their files' signatures.
CREATE TABLE suspect_images (image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE);
INSERT OR IGNORE INTO suspect_images SELECT image FROM files WHERE signature LIKE '% outdated';
UPDATE files SET signature = replace(signature, ' outdated', '') WHERE signature LIKE '% outdated';

-- Sony's small RAWs, which came out with no date, and JPEG XL may have been misread too.
INSERT OR IGNORE INTO suspect_images
SELECT image FROM files JOIN images ON number = image
WHERE files.label LIKE '%.jxl' OR (files.label LIKE '%.arw' AND taken = '');

-- Earlier formats took dates from EXIF alone. Such a date serves until its file is read again.
CREATE TABLE outdated_dates (image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE);
INSERT INTO outdated_dates SELECT number FROM images WHERE state = 'member' AND taken IS NOT NULL;

-- Marks that came with a saved search, without pictures, for images that may be added later.
CREATE TABLE waiting_marks (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    image_id TEXT NOT NULL, picture_key TEXT, name TEXT NOT NULL, relevant INTEGER NOT NULL,
    boxes TEXT NOT NULL, outlines TEXT NOT NULL, UNIQUE (image_id, search)
);
-- A `picture_key` finds the image of such a mark, or of a reduced copy, after its id has changed.
ALTER TABLE reduced_copies ADD COLUMN picture_key TEXT;
CREATE INDEX reduced_copies_by_key ON reduced_copies (picture_key);
CREATE INDEX waiting_marks_by_key ON waiting_marks (picture_key);

-- The ids that an image had before its file's metadata was edited.
CREATE TABLE earlier_ids (
    id TEXT PRIMARY KEY, image INTEGER NOT NULL REFERENCES images ON DELETE CASCADE
);
CREATE INDEX earlier_ids_of_image ON earlier_ids (image);

-- Earlier formats took such a file for a new image, and left its marks on the old one.
-- If ExifTool's backup was there, the old one stayed indexed by that file alone.
CREATE TEMP TABLE backups AS
SELECT backup.image, rated.path, rated.label FROM files AS rated
JOIN files AS backup ON backup.path = CAST(CAST(rated.path AS TEXT) || '_original' AS BLOB)
WHERE (SELECT count(*) FROM files WHERE image = backup.image) = 1
AND (SELECT jpeg FROM thumbnails WHERE image = backup.image AND length(jpeg))
    = (SELECT jpeg FROM thumbnails WHERE image = rated.image);
CREATE INDEX temp.backups_by_image ON backups (image);
DELETE FROM files WHERE image IN (SELECT image FROM backups);
UPDATE images SET state = 'replaced',
    (path, label) = (SELECT path, label FROM backups WHERE image = number)
WHERE number IN (SELECT image FROM backups);
DROP TABLE backups;
CREATE TEMP TABLE edited AS
SELECT images.number AS old, images.id AS old_id, files.image AS new
FROM images JOIN files USING (path)
WHERE state = 'replaced' AND (SELECT jpeg FROM thumbnails WHERE image = images.number AND length(jpeg))
    = (SELECT jpeg FROM thumbnails WHERE image = files.image);
CREATE INDEX temp.edited_by_old ON edited (old);
UPDATE OR IGNORE splits SET image = (SELECT new FROM edited WHERE old = image)
WHERE image IN (SELECT old FROM edited);
-- The new image may have been marked again. If that says no more than the old mark, the old stands.
DELETE FROM marks WHERE boxes = '[]' AND rowid IN (
    SELECT again.rowid FROM edited JOIN marks AS earlier ON earlier.image = old
    JOIN marks AS again ON again.image = new AND again.search = earlier.search
    WHERE again.relevant = earlier.relevant
);
-- Otherwise both stay, the old one on its own image.
UPDATE OR IGNORE marks SET image = (SELECT new FROM edited WHERE old = image)
WHERE image IN (SELECT old FROM edited);
DELETE FROM edited WHERE old IN (SELECT image FROM marks);
UPDATE undo_marks SET image = (SELECT new FROM edited WHERE old = image)
WHERE image IN (SELECT old FROM edited);
INSERT INTO earlier_ids SELECT old_id, new FROM edited;
UPDATE images SET state = 'removed' WHERE number IN (SELECT old FROM edited);
DROP TABLE edited;
