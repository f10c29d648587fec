CREATE TABLE complete_periods (
    source TEXT NOT NULL, extent TEXT, from_us INTEGER NOT NULL, until_us INTEGER NOT NULL
);

-- Format 1 did not record the area that a period was read for. It was that of the newest forecast model.
INSERT INTO complete_periods
SELECT substr(facts.key, 10), (
    SELECT json_array(
        max(south - 0.5, -90), min(south + height + 0.5, 90), west - 0.5, west + width + 0.5, -9
    ) FROM (
        SELECT json_extract(header, '$.grid.south') AS south, json_extract(header, '$.grid.west') AS west,
            json_extract(header, '$.grid.rows') * json_extract(header, '$.grid.step_latitude') AS height,
            json_extract(header, '$.grid.columns') * json_extract(header, '$.grid.step_longitude') AS width
        FROM forecast_models ORDER BY number DESC LIMIT 1
    )
), json_extract(period.value, '$[0]'), json_extract(period.value, '$[1]')
FROM facts, json_each(facts.value) AS period WHERE facts.key LIKE 'complete:%';
DELETE FROM facts WHERE key LIKE 'complete:%';
