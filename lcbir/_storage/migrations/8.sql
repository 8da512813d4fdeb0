-- A search has an audit sample for each filter, which knows the images that it was drawn from: see
-- `AuditSample`. Earlier formats kept only their number, so those that are unmarked now stand in.
CREATE TABLE new_audit_samples (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE, scope TEXT NOT NULL,
    sample TEXT NOT NULL, population_size INTEGER NOT NULL, population_runs TEXT NOT NULL,
    PRIMARY KEY (search, scope)
);
CREATE TEMP TABLE population AS
SELECT search, value AS image FROM audit_samples, json_each(sample)
UNION SELECT search, number FROM audit_samples, images WHERE state = 'member'
AND NOT EXISTS (SELECT 1 FROM marks WHERE marks.search = audit_samples.search AND image = number);
CREATE TEMP TABLE run_ends AS
SELECT search, image FROM (
    SELECT search, image FROM population UNION ALL SELECT search, image + 1 FROM population
) GROUP BY search, image HAVING count(*) = 1 ORDER BY search, image;
INSERT INTO new_audit_samples
SELECT search, scope, sample, unmarked, (
    SELECT json_group_array(image) FROM run_ends WHERE run_ends.search = audit_samples.search
) FROM audit_samples WHERE sample != '[]';
DROP TABLE population;
DROP TABLE run_ends;
DROP TABLE audit_samples;
ALTER TABLE new_audit_samples RENAME TO audit_samples;

-- Steps of several searches that were made together, as by an import, are undone together. Their
-- `batch` is the number of the first.
ALTER TABLE undo_steps ADD COLUMN batch INTEGER;
CREATE INDEX undo_steps_by_batch ON undo_steps (batch) WHERE batch IS NOT NULL;

-- A mark that an import of labels wrote, and that nobody has touched since, gives way to a later one.
ALTER TABLE marks ADD COLUMN is_imported INTEGER NOT NULL DEFAULT 0;
