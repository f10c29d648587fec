-- Each version of an earthquake sequence, which held from `known_us` until `replaced_us` (null while it still does).
-- `body` is the sequence as JSON, compressed with zlib.
CREATE TABLE sequences (
    id TEXT NOT NULL, known_us INTEGER NOT NULL, replaced_us INTEGER, status TEXT NOT NULL, body BLOB NOT NULL
);
CREATE INDEX sequences_id ON sequences (id, known_us);
CREATE INDEX sequences_held ON sequences (replaced_us, status);

-- The sequence forecasts that were issued. Each hash covers its row, the regional fit and the hash before it.
-- `fit` is null where generic parameters were used. `body` is the forecast as JSON, compressed with zlib.
CREATE TABLE sequence_forecasts (
    number INTEGER PRIMARY KEY, time_us INTEGER NOT NULL, sequence TEXT NOT NULL, model TEXT NOT NULL,
    reason TEXT NOT NULL, fit INTEGER REFERENCES forecast_models, header TEXT NOT NULL, body BLOB NOT NULL, hash TEXT NOT NULL
);
CREATE INDEX sequence_forecasts_of ON sequence_forecasts (sequence, model, time_us);
CREATE INDEX sequence_forecasts_time ON sequence_forecasts (time_us);

CREATE TRIGGER sequence_forecasts_not_changed BEFORE UPDATE ON sequence_forecasts BEGIN SELECT raise(ABORT, 'an issued forecast is never changed'); END;
CREATE TRIGGER sequence_forecasts_not_removed BEFORE DELETE ON sequence_forecasts BEGIN SELECT raise(ABORT, 'an issued forecast is never removed'); END;

-- Each forecast's windows. `scored_us` is when one was scored or given up, and null while it waits.
CREATE TABLE sequence_windows (
    end_us INTEGER NOT NULL, forecast INTEGER REFERENCES sequence_forecasts, window_name TEXT, scored_us INTEGER,
    PRIMARY KEY (forecast, window_name)
) WITHOUT ROWID;
CREATE INDEX sequence_windows_waiting ON sequence_windows (end_us) WHERE scored_us IS NULL;

-- What came in a forecast's window, beside what was forecast. `log_score` is the log of the probability given to its class of counts.
CREATE TABLE sequence_scores (
    forecast INTEGER REFERENCES sequence_forecasts, window_name TEXT, magnitude REAL, scored_us INTEGER NOT NULL,
    came INTEGER NOT NULL, mean REAL NOT NULL, covered INTEGER NOT NULL, log_score REAL NOT NULL,
    PRIMARY KEY (forecast, window_name, magnitude)
) WITHOUT ROWID;
