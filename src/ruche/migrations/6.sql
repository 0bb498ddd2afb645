-- When it last ended, and when its work was last decided on, in milliseconds since 1970. Null under an earlier format.
ALTER TABLE missions ADD COLUMN ended INTEGER;
ALTER TABLE missions ADD COLUMN delivered INTEGER;
CREATE INDEX missions_by_end ON missions (ended, state) WHERE ended IS NOT NULL AND goal IS NULL;
CREATE INDEX missions_by_merge ON missions (delivered) WHERE decision = 'merged' AND goal IS NULL;
CREATE INDEX undecided_without_project ON missions (id)
    WHERE delivery = 'waiting' AND project IS NULL AND ended IS NOT NULL;

-- Counted as it goes, so that a list of missions sums nothing. A goal's time and spending include those of its steps.
ALTER TABLE missions ADD COLUMN seconds INTEGER NOT NULL DEFAULT 0;
ALTER TABLE missions ADD COLUMN input_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE missions ADD COLUMN output_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE missions ADD COLUMN cost_usd REAL;
ALTER TABLE missions ADD COLUMN unpriced_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE missions ADD COLUMN made_files INTEGER NOT NULL DEFAULT 0;
ALTER TABLE missions ADD COLUMN made_bytes INTEGER NOT NULL DEFAULT 0;
UPDATE missions SET
    seconds = (SELECT IFNULL(SUM(MAX(unixepoch(cycles.ended) - unixepoch(started), 0)), 0) FROM cycles
        WHERE mission IN (SELECT missions.id UNION ALL SELECT id FROM missions AS step WHERE step.goal = missions.id)),
    (input_tokens, output_tokens, cost_usd, unpriced_tokens) =
        (SELECT IFNULL(SUM(input), 0), IFNULL(SUM(output), 0), SUM(cost), IFNULL(SUM(unpriced), 0) FROM spending
        WHERE mission IN (SELECT missions.id UNION ALL SELECT id FROM missions AS step WHERE step.goal = missions.id)),
    (made_files, made_bytes) = (SELECT COUNT(*), IFNULL(SUM(bytes), 0) FROM made WHERE mission = missions.id);

-- All that had been spent by that millisecond, since the first row was made. Only the last 30 days' are kept.
CREATE TABLE running_totals (
    time INTEGER PRIMARY KEY,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cost REAL NOT NULL,
    unpriced INTEGER NOT NULL
) STRICT;
INSERT INTO running_totals VALUES (unixepoch() * 1000, 0, 0, 0, 0);
