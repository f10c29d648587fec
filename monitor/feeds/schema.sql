CREATE TABLE catalog_sources (
    name TEXT PRIMARY KEY, scale TEXT NOT NULL, mc REAL NOT NULL, offset REAL NOT NULL, final INTEGER NOT NULL
);

-- From `known_us` on, the source was known to be complete up to `until_us`.
CREATE TABLE completeness (source TEXT, known_us INTEGER, until_us INTEGER NOT NULL, PRIMARY KEY (source, known_us)) WITHOUT ROWID;

-- Each version of an event, which held from `known_us` until `replaced_us` (null while it still does).
CREATE TABLE events (
    source TEXT NOT NULL, id TEXT NOT NULL, known_us INTEGER NOT NULL, replaced_us INTEGER,
    time_us INTEGER NOT NULL, latitude REAL NOT NULL, longitude REAL NOT NULL, depth_km REAL,
    magnitude REAL NOT NULL, magnitude_type TEXT NOT NULL
);
CREATE UNIQUE INDEX events_current ON events (source, id) WHERE replaced_us IS NULL;
CREATE INDEX events_time ON events (time_us);
