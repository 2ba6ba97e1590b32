-- Times are milliseconds since 1970. AUTOINCREMENT keeps a deleted row's id from being given out again.

CREATE TABLE files (
  id INTEGER PRIMARY KEY,
  hash BLOB NOT NULL UNIQUE,
  size INTEGER NOT NULL,
  content BLOB -- NULL when the file is in the data folder
) STRICT;

-- No foreign keys: the log outlives what it tells of.
CREATE TABLE events (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL,
  member_id INTEGER,
  credential_id INTEGER, -- with no member, the one whose change set the workflow off
  lowered_by INTEGER, -- a credential below the send tier whose change this one only carries over
  workflow TEXT, -- its name at the time
  kind TEXT NOT NULL,
  conversation_id INTEGER,
  before TEXT,
  after TEXT,
  operation TEXT,
  request_id TEXT,
  undo TEXT, -- set if it was undone, or is the undoing of another
  created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX events_in_timeline ON events (conversation_id, created_at) WHERE kind GLOB 'conversation.*';
CREATE INDEX events_in_audit ON events (workspace_id) WHERE conversation_id IS NULL AND kind <> 'contact.created';

CREATE TABLE allowances (
  key BLOB PRIMARY KEY,
  used INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  payload TEXT NOT NULL,
  lane TEXT NOT NULL,
  run_at INTEGER, -- the end of the lease while it runs; NULL once given up
  attempts INTEGER NOT NULL DEFAULT 0,
  error TEXT,
  UNIQUE (kind, payload)
) STRICT;
CREATE INDEX jobs_by_due ON jobs (lane, run_at);
