-- A label is its `folder`, which ends in a slash or is empty, and then its file's `name`. Trimming
-- every character but the slash from the label's end leaves the folder.
ALTER TABLE files ADD COLUMN folder TEXT AS (rtrim(label, replace(label, '/', '')));
ALTER TABLE files ADD COLUMN name TEXT AS (substr(label, length(folder) + 1));

-- With these, a filter reads only the photos that pass it.
CREATE INDEX files_by_folder ON files (folder, name, image);
CREATE INDEX images_by_date_taken ON images (state, taken);
CREATE INDEX images_by_date_added ON images (state, added);

-- What passes a filter is remembered until the generation changes.
CREATE TRIGGER file_added AFTER INSERT ON files BEGIN
    UPDATE settings SET value = random() WHERE name = 'generation';
END;
CREATE TRIGGER file_deleted AFTER DELETE ON files BEGIN
    UPDATE settings SET value = random() WHERE name = 'generation';
END;
CREATE TRIGGER label_changed AFTER UPDATE OF label ON files WHEN new.label != old.label BEGIN
    UPDATE settings SET value = random() WHERE name = 'generation';
END;
CREATE TRIGGER dates_changed AFTER UPDATE OF taken, added ON images
WHEN new.taken IS NOT old.taken OR new.added IS NOT old.added BEGIN
    UPDATE settings SET value = random() WHERE name = 'generation';
END;
