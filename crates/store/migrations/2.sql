-- The principal who made it, which may be its own. Null until `upgrade.rs` has looked in the chain.
ALTER TABLE tokens ADD COLUMN maker TEXT;
-- The person who answers for it. It can do no more than they can, and ends when they leave.
ALTER TABLE tokens ADD COLUMN keeper TEXT;
CREATE INDEX tokens_by_keeper ON tokens (keeper);

UPDATE tokens SET maker = (SELECT p.principal FROM tokens p WHERE p.id = tokens.parent);
UPDATE tokens SET maker = principal
WHERE maker IS NULL AND (revoked_at IS NOT NULL OR purpose NOT LIKE '%"purpose":"service"%');

-- The token that it was scheduled with, and ends with.
ALTER TABLE jobs ADD COLUMN token TEXT;
CREATE INDEX jobs_by_token ON jobs (token);
