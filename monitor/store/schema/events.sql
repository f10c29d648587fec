CREATE TABLE catalog_sources (
    name TEXT PRIMARY KEY, scale TEXT NOT NULL, mc REAL NOT NULL, offset REAL NOT NULL, final INTEGER NOT NULL
);

-- From `known_us` on, the source was known to be complete from `from_us` up to `until_us`.
CREATE TABLE completeness (
    source TEXT, known_us INTEGER, from_us INTEGER NOT NULL, until_us INTEGER NOT NULL, PRIMARY KEY (source, known_us)
) WITHOUT ROWID;

-- The periods for which each source is now known to be complete. `extent` is what was read, as JSON: south, north,
-- west, east and the least magnitude. It is null where a source was not limited.
CREATE TABLE complete_periods (
    source TEXT NOT NULL, extent TEXT, from_us INTEGER NOT NULL, until_us INTEGER NOT NULL
);

-- Each version of an agency's report, which held from `known_us` until `replaced_us` (null while it still does).
-- `quake` names the earthquake: it outlasts a change of id, and agencies' reports of one earthquake share it.
-- `absent_us` is when the report was first missed from a list that should have held it.
CREATE TABLE events (
    source TEXT NOT NULL, id TEXT NOT NULL, known_us INTEGER NOT NULL, replaced_us INTEGER,
    time_us INTEGER NOT NULL, latitude REAL NOT NULL, longitude REAL NOT NULL, depth_km REAL,
    magnitude REAL NOT NULL, magnitude_type TEXT NOT NULL, quake TEXT NOT NULL, absent_us INTEGER
);
CREATE UNIQUE INDEX events_current ON events (source, id) WHERE replaced_us IS NULL;
CREATE INDEX events_time ON events (time_us);
CREATE INDEX events_quake ON events (quake);
