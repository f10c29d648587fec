ALTER TABLE notices ADD phrase TEXT;
