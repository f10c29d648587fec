ALTER TABLE stations ADD COLUMN kind TEXT NOT NULL DEFAULT 'electric';
ALTER TABLE stations ADD COLUMN bin_us INTEGER NOT NULL DEFAULT 2000000;
ALTER TABLE stations ADD COLUMN channels INTEGER NOT NULL DEFAULT 2;
ALTER TABLE stations ADD COLUMN covariates_json TEXT NOT NULL DEFAULT '[]';
ALTER TABLE stations ADD COLUMN retired_us INTEGER;
ALTER TABLE stations ADD COLUMN unusable_since_us INTEGER;
ALTER TABLE stations ADD COLUMN fault TEXT NOT NULL DEFAULT '';
ALTER TABLE stations ADD COLUMN channel_names_json TEXT NOT NULL DEFAULT '[]';
CREATE TABLE covariates (
    station TEXT, name TEXT, day INTEGER, readings BLOB NOT NULL, PRIMARY KEY (station, name, day)
);
