-- A search's threshold is one value in its settings, where it was four. One that an earlier format
-- kept as a bare score has no `above`, and stays at that score.
UPDATE searches SET settings = json_set(settings, '$.threshold', json_object(
    'score', json_extract(settings, '$.cut'),
    'above', json(json_extract(settings, '$.above')),
    'marked', json(coalesce(json_extract(settings, '$.marked'), '[]')),
    'first_new_image', coalesce(json_extract(settings, '$.later'), 0)
)) WHERE json_extract(settings, '$.cut') IS NOT NULL;
UPDATE searches SET settings = json_remove(settings, '$.cut', '$.above', '$.marked', '$.later');
