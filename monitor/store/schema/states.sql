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
