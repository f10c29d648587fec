-- The summary of the scores is now worked out when it is read.
UPDATE scoreboard SET progress = json_set(
    progress,
    '$.time_us', coalesce(json_extract(summary, '$.time_us'), 0),
    '$.scale', coalesce(json_extract(summary, '$.scale'), '')
);
ALTER TABLE scoreboard DROP COLUMN summary;
