-- The scheduler finds a bee's next mission without reading those that wait.
CREATE INDEX missions_by_due ON missions (due) WHERE due IS NOT NULL;
CREATE INDEX scheduled_missions ON missions (bee, due) WHERE due IS NOT NULL;
CREATE INDEX proposals_by_author ON missions (author) WHERE state = 'proposed';
CREATE INDEX open_questions_by_mission ON questions (mission, round) WHERE answer IS NULL;

-- The highest revision that was ever sealed, where that is above the current one.
ALTER TABLE missions ADD COLUMN last_revision INTEGER NOT NULL DEFAULT 0;

-- A mission as it had ended, kept from the proposal of a new revision until that revision's first cycle.
CREATE TABLE earlier_endings (
    mission INTEGER PRIMARY KEY REFERENCES missions,
    state TEXT NOT NULL,
    revision INTEGER NOT NULL,
    title TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    teinte TEXT NOT NULL,
    limits TEXT NOT NULL,
    round INTEGER NOT NULL,
    runs INTEGER NOT NULL,
    failed_runs INTEGER NOT NULL,
    decided_by TEXT,
    reason TEXT
) STRICT;

-- What a mission's bee made that is not in its branch, or not in its export.
CREATE TABLE left_out (
    mission INTEGER NOT NULL REFERENCES missions,
    -- 'branch' or 'export'.
    part TEXT NOT NULL,
    -- A JSON list.
    entries TEXT NOT NULL,
    PRIMARY KEY (mission, part)
) STRICT;

-- The length of the list that `mission show` gives, so that a list of missions reads none of them.
ALTER TABLE missions ADD COLUMN left_out_count INTEGER NOT NULL DEFAULT 0;
