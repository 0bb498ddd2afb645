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
