-- Times are microseconds since 1970, UTC. Arrays are little-endian.

-- Small JSON values: the clock, cursors, the latest health report.
CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Each column is a field of stations.Station.
CREATE TABLE stations (
    code TEXT PRIMARY KEY, latitude REAL, longitude REAL, epoch_block INTEGER NOT NULL,
    first_block INTEGER, next_block INTEGER, screened_block INTEGER, archived_block INTEGER NOT NULL,
    newest_us INTEGER, heard_us INTEGER, set_aside INTEGER NOT NULL, set_aside_why TEXT NOT NULL,
    model INTEGER, next_window_us INTEGER, probability REAL,
    flags_from_us INTEGER, flag INTEGER NOT NULL, flag_since_us INTEGER, assessed INTEGER NOT NULL
);

-- The set-up with which the stored blocks were computed.
CREATE TABLE epochs (
    station TEXT, first_block INTEGER, setup TEXT NOT NULL, PRIMARY KEY (station, first_block)
) WITHOUT ROWID;
CREATE TABLE maintenance (station TEXT NOT NULL, start_us INTEGER NOT NULL, end_us INTEGER NOT NULL);
CREATE INDEX maintenance_station ON maintenance (station);

CREATE TABLE checkpoints (station TEXT PRIMARY KEY, state BLOB NOT NULL);

-- A day's 100 blocks as float64 (100, 2, 15), and what they add up to, in blocks.
-- `peaks` is of the variance in each tenth of the day, as float64 (10, 2). `power` changes when any block does.
CREATE TABLE blocks (station TEXT NOT NULL, day INTEGER NOT NULL, sums BLOB NOT NULL, UNIQUE (station, day));
CREATE TABLE days (
    station TEXT, day INTEGER, usable INTEGER NOT NULL, measured REAL NOT NULL, clipped REAL NOT NULL,
    flat REAL NOT NULL, gaps INTEGER NOT NULL, last_clipped_block INTEGER, last_usable_block INTEGER,
    peaks BLOB NOT NULL, power REAL,
    PRIMARY KEY (station, day)
) WITHOUT ROWID;

-- The archive: a block's means as float64 (2, bins), and their sample counts as deflated uint16.
CREATE TABLE means (
    station TEXT NOT NULL, block INTEGER NOT NULL, bin_us INTEGER NOT NULL, counts BLOB NOT NULL,
    means BLOB NOT NULL, UNIQUE (station, block)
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

-- Every model ever trained. `applies_us` is null for one that did not take over.
CREATE TABLE models (
    station TEXT NOT NULL, number INTEGER NOT NULL, trained_us INTEGER NOT NULL, from_us INTEGER NOT NULL,
    cutoff_us INTEGER NOT NULL, applies_us INTEGER, outcome TEXT NOT NULL, detail TEXT NOT NULL,
    persistent INTEGER NOT NULL, length_us INTEGER NOT NULL, version TEXT NOT NULL, body TEXT NOT NULL,
    UNIQUE (station, number)
);

-- The posteriors issued for windows that start on a day, as posteriors.POSTERIOR. Only ever appended to.
CREATE TABLE posteriors (station TEXT NOT NULL, day INTEGER NOT NULL, records BLOB NOT NULL, UNIQUE (station, day));
CREATE TABLE flag_changes (station TEXT NOT NULL, time_us INTEGER NOT NULL, flag INTEGER NOT NULL);
CREATE INDEX flag_changes_station ON flag_changes (station, time_us);

-- The latest run of each job for each of its keys.
CREATE TABLE job_runs (
    job TEXT, key TEXT, done_us INTEGER, failed_us INTEGER, failures INTEGER NOT NULL DEFAULT 0, error TEXT,
    PRIMARY KEY (job, key)
) WITHOUT ROWID;

-- Whether each source and sink works.
CREATE TABLE links (name TEXT PRIMARY KEY, ok_us INTEGER, failing_us INTEGER, error TEXT);

-- Things that the operator should know of.
CREATE TABLE notices (time_us INTEGER NOT NULL, subject TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX notices_time ON notices (time_us);

-- Spans of series that changed and are not yet published.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, key TEXT NOT NULL,
    start_us INTEGER NOT NULL, end_us INTEGER NOT NULL
);
