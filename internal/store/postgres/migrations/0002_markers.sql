-- Readers are told how many checkpoints are forgotten, so that they can drop what they have cached.
ALTER TABLE egg_counts ADD COLUMN markers bigint NOT NULL DEFAULT 0;
UPDATE egg_counts SET markers = forgotten.count
    FROM (SELECT repo, count(*) FROM egg_checkpoints WHERE forgotten GROUP BY repo) forgotten WHERE forgotten.repo = egg_counts.repo;

-- A new checkpoint may be a fork of any run that was forgotten and went on after its start.
CREATE INDEX egg_markers_by_time ON egg_checkpoints (created_at DESC, seq) WHERE forgotten;

-- An alias's first id is among the checkpoint's facts.
ALTER TABLE egg_checkpoints DROP COLUMN sent_id;
