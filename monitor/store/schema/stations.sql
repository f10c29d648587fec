-- Each column is a field of stations.Station.
CREATE TABLE stations (
    code TEXT PRIMARY KEY, latitude REAL, longitude REAL, epoch_block INTEGER NOT NULL,
    first_block INTEGER, next_block INTEGER, screened_block INTEGER, archived_block INTEGER NOT NULL,
    newest_us INTEGER, heard_us INTEGER, set_aside INTEGER NOT NULL, set_aside_why TEXT NOT NULL,
    model INTEGER, next_window_us INTEGER, probability REAL,
    flags_from_us INTEGER, flag INTEGER NOT NULL, flag_since_us INTEGER, assessed INTEGER NOT NULL,
    kind TEXT NOT NULL DEFAULT 'electric', bin_us INTEGER NOT NULL DEFAULT 2000000,
    channels INTEGER NOT NULL DEFAULT 2, covariates_json TEXT NOT NULL DEFAULT '[]',
    retired_us INTEGER, unusable_since_us INTEGER, fault TEXT NOT NULL DEFAULT '',
    channel_names_json TEXT NOT NULL DEFAULT '[]'
);

-- The set-up with which the stored blocks were computed.
CREATE TABLE epochs (
    station TEXT, first_block INTEGER, setup TEXT NOT NULL, PRIMARY KEY (station, first_block)
) WITHOUT ROWID;
CREATE TABLE maintenance (station TEXT NOT NULL, start_us INTEGER NOT NULL, end_us INTEGER NOT NULL);
CREATE INDEX maintenance_station ON maintenance (station);

CREATE TABLE checkpoints (station TEXT PRIMARY KEY, state BLOB NOT NULL);

-- A day's blocks as float64 (100 or 1, channels, 15), and what they add up to, in units of 864 s.
-- `peaks` is of the variance in each tenth of the day, as float64 (10, 2).
CREATE TABLE blocks (station TEXT NOT NULL, day INTEGER NOT NULL, sums BLOB NOT NULL, UNIQUE (station, day));
CREATE TABLE days (
    station TEXT, day INTEGER, usable INTEGER NOT NULL, measured REAL NOT NULL, clipped REAL NOT NULL,
    flat REAL NOT NULL, gaps INTEGER NOT NULL, last_clipped_block INTEGER, last_usable_block INTEGER,
    peaks BLOB NOT NULL,
    PRIMARY KEY (station, day)
) WITHOUT ROWID;

-- The archive: a block's means (channels, bins), packed as archive.py says, and their counts as deflated uint16.
CREATE TABLE means (
    station TEXT NOT NULL, block INTEGER NOT NULL, bin_us INTEGER NOT NULL, counts BLOB NOT NULL,
    means BLOB NOT NULL, UNIQUE (station, block)
);
-- A covariate's first sample in each minute of a day, as covariates.READING.
CREATE TABLE covariates (
    station TEXT, name TEXT, day INTEGER, readings BLOB NOT NULL, PRIMARY KEY (station, name, day)
);
-- Blocks that must be computed again, since late data changed the archive.
CREATE TABLE stale_spans (id INTEGER PRIMARY KEY AUTOINCREMENT, station TEXT NOT NULL, first INTEGER NOT NULL, end INTEGER NOT NULL);

-- For each of a day's blocks, the stations that reported and were disturbed, as int32 (2, 100).
CREATE TABLE votes (day INTEGER PRIMARY KEY, counts BLOB NOT NULL);
-- `storm` is null until enough stations have reported.
CREATE TABLE disturbances (
    station TEXT, block INTEGER, noted_us INTEGER NOT NULL, storm INTEGER, PRIMARY KEY (station, block)
) WITHOUT ROWID;
CREATE INDEX undecided ON disturbances (block) WHERE storm IS NULL;
