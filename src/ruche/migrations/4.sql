-- A session is resumed only with the system prompt that it began with.
ALTER TABLE bees ADD COLUMN session_digest TEXT NOT NULL DEFAULT '';
ALTER TABLE bees ADD COLUMN session_last_phare INTEGER NOT NULL DEFAULT 0;

-- Where the door has put notices into a bee's conversations, as JSON.
CREATE TABLE notice_placements (
    bee TEXT PRIMARY KEY REFERENCES bees ON DELETE CASCADE,
    placements TEXT NOT NULL
) STRICT;

-- The allowed name for whose sake a private address is asked for.
ALTER TABLE host_requests ADD COLUMN address_of TEXT;

-- Whether it is a subscription token. Null until a supervisor has unlocked it.
ALTER TABLE secrets ADD COLUMN is_login INTEGER;
