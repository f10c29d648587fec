-- Trainings from scratch. A grid search has its table of settings as JSON, and its correction as float32.
CREATE TABLE retrainings (
    station TEXT NOT NULL, model INTEGER NOT NULL, cutoff_us INTEGER NOT NULL, length_us INTEGER NOT NULL,
    clusters INTEGER NOT NULL, search TEXT, correction BLOB, UNIQUE (station, model)
);

-- Each test of the whole network, and each station's part in it. `maps` is float32, as results.MAP_NAMES.
CREATE TABLE reliability_runs (
    run INTEGER PRIMARY KEY, issued_us INTEGER NOT NULL, catalog_until_us INTEGER NOT NULL, grid TEXT NOT NULL
);
CREATE TABLE reliability (
    run INTEGER NOT NULL, station TEXT NOT NULL, model INTEGER NOT NULL,
    start_us INTEGER NOT NULL, end_us INTEGER NOT NULL, p_value REAL NOT NULL, validated INTEGER NOT NULL,
    gcl REAL NOT NULL, r_eqs REAL NOT NULL, share REAL NOT NULL, paper_share REAL NOT NULL, maps BLOB NOT NULL,
    UNIQUE (run, station)
);
