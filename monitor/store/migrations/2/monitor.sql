ALTER TABLE notices ADD phrase TEXT;
ALTER TABLE studies ADD phrase TEXT;
