DROP TABLE station_symbols;

CREATE TABLE steps (station TEXT, time_us INTEGER, found_us INTEGER NOT NULL, PRIMARY KEY (station, time_us)) WITHOUT ROWID;

CREATE TABLE waiting_states (
    known_us INTEGER, station TEXT, time_us INTEGER NOT NULL, start_us INTEGER NOT NULL, probability REAL,
    flag INTEGER NOT NULL, assessed INTEGER NOT NULL, PRIMARY KEY (known_us, station)
) WITHOUT ROWID;
CREATE INDEX waiting_states_station ON waiting_states (station);
CREATE TABLE outside_dates (station TEXT PRIMARY KEY, time_us INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE outside_files (
    station TEXT, path TEXT, stamp TEXT NOT NULL, error TEXT, PRIMARY KEY (station, path)
) WITHOUT ROWID;

CREATE TABLE given_stations (
    station TEXT PRIMARY KEY, first_us INTEGER NOT NULL, end_us INTEGER NOT NULL, length_us INTEGER NOT NULL,
    covariates TEXT NOT NULL
);
CREATE TABLE given_indexes (station TEXT NOT NULL, page INTEGER NOT NULL, indexes BLOB NOT NULL, UNIQUE (station, page));
