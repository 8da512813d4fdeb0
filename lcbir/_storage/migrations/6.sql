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
CREATE TABLE suspect_tiffs (image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE);
INSERT OR IGNORE INTO suspect_tiffs SELECT image FROM files WHERE signature LIKE '% outdated';
UPDATE files SET signature = replace(signature, ' outdated', '') WHERE signature LIKE '% outdated';
