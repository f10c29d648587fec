ALTER TABLE alerts ADD COLUMN released_us INTEGER;
ALTER TABLE alerts ADD COLUMN released_from INTEGER;
UPDATE alerts SET released_from = 0, released_us = coalesce(
    (SELECT min(time_us) FROM alert_audit WHERE alert = alerts.id AND action = 'approved'),
    (SELECT min(sent_us) FROM alert_messages WHERE alert = alerts.id)
) WHERE approval IN ('', 'approved');
