-- Each fit of the forecast model. models/forecast/packing.py gives the layout of `header` and `maps`, here and below.
CREATE TABLE forecast_models (
    number INTEGER PRIMARY KEY, trained_us INTEGER NOT NULL, digest TEXT NOT NULL, header TEXT NOT NULL, maps BLOB NOT NULL
);

-- What was issued. Each hash covers its row, its model and the hash before it.
CREATE TABLE forecasts (
    number INTEGER PRIMARY KEY, time_us INTEGER NOT NULL, reason TEXT NOT NULL,
    model INTEGER NOT NULL REFERENCES forecast_models, hash TEXT NOT NULL, header TEXT NOT NULL, maps BLOB NOT NULL
);
CREATE INDEX forecasts_time ON forecasts (time_us, number, reason, model);

CREATE TRIGGER forecasts_not_changed BEFORE UPDATE ON forecasts BEGIN SELECT raise(ABORT, 'an issued forecast is never changed'); END;
CREATE TRIGGER forecasts_not_removed BEFORE DELETE ON forecasts BEGIN SELECT raise(ABORT, 'an issued forecast is never removed'); END;
CREATE TRIGGER forecast_models_not_changed BEFORE UPDATE ON forecast_models BEGIN SELECT raise(ABORT, 'a forecast model is never changed'); END;
CREATE TRIGGER forecast_models_not_removed BEFORE DELETE ON forecast_models BEGIN SELECT raise(ABORT, 'a forecast model is never removed'); END;

-- Each station's record against ETAS, as it stood from `time_us` on. `meaning_us` is when its states last changed meaning.
CREATE TABLE station_records (
    time_us INTEGER NOT NULL, station TEXT NOT NULL, log_ratio REAL NOT NULL, log_threshold REAL NOT NULL,
    events REAL NOT NULL, days REAL NOT NULL, meaning_us INTEGER NOT NULL, evidence BLOB NOT NULL, PRIMARY KEY (time_us, station)
) WITHOUT ROWID;

-- The running scores of each model, and the last forecast that they and the stations' records have taken in.
CREATE TABLE scoreboard (only INTEGER PRIMARY KEY CHECK (only = 1), progress TEXT NOT NULL, arrays BLOB NOT NULL);

-- To find what changed in the catalogue since the last forecast.
CREATE INDEX events_known ON events (known_us);
CREATE INDEX events_replaced ON events (replaced_us) WHERE replaced_us IS NOT NULL;
