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

-- The steps in gain that the operator was told of, and where the station's data ended when each was found.
CREATE TABLE steps (station TEXT, time_us INTEGER, found_us INTEGER NOT NULL, PRIMARY KEY (station, time_us)) WITHOUT ROWID;

-- An outside method's probabilities whose time has not come. They are issued as posteriors at `known_us`.
CREATE TABLE waiting_states (
    known_us INTEGER, station TEXT, time_us INTEGER NOT NULL, start_us INTEGER NOT NULL, probability REAL,
    flag INTEGER NOT NULL, assessed INTEGER NOT NULL, PRIMARY KEY (known_us, station)
) WITHOUT ROWID;
CREATE INDEX waiting_states_station ON waiting_states (station);
-- The date of the row of an outside method that is in force.
CREATE TABLE outside_dates (station TEXT PRIMARY KEY, time_us INTEGER NOT NULL) WITHOUT ROWID;
-- The size and time of change of each of an outside method's files, when it was last read, and why that failed.
CREATE TABLE outside_files (
    station TEXT, path TEXT, stamp TEXT NOT NULL, error TEXT, PRIMARY KEY (station, path)
) WITHOUT ROWID;

-- Stations that were given as tables of indexes. A page is float64 (windows, 8 + 2 for each covariate).
CREATE TABLE given_stations (
    station TEXT PRIMARY KEY, first_us INTEGER NOT NULL, end_us INTEGER NOT NULL, length_us INTEGER NOT NULL,
    covariates TEXT NOT NULL
);
CREATE TABLE given_indexes (station TEXT NOT NULL, page INTEGER NOT NULL, indexes BLOB NOT NULL, UNIQUE (station, page));
