-- Every run of a study. `finding` is kept for good; `report`, the JSON document, only for the latest run,
-- and is null if the study had too little data. `basis` tells when the inputs have changed.
-- `phrase` is the form of the finding that can be translated.
CREATE TABLE studies (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, time_us INTEGER NOT NULL, version TEXT NOT NULL,
    basis TEXT NOT NULL, finding TEXT NOT NULL, report TEXT, phrase TEXT
);
CREATE INDEX studies_name ON studies (name);
