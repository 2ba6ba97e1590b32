CREATE TABLE workspaces (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE COLLATE NOCASE,
  slug TEXT NOT NULL UNIQUE, -- in the addresses of its public pages, so a new name does not change it
  organization TEXT,
  timezone TEXT NOT NULL,
  asks_for_ratings INTEGER NOT NULL DEFAULT FALSE,
  business_hours TEXT,
  response_targets TEXT,
  last_number INTEGER NOT NULL DEFAULT 0, -- of a conversation
  created_at INTEGER NOT NULL
) STRICT;

-- One sign-in, which may be a member of several workspaces.
CREATE TABLE accounts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  email TEXT NOT NULL UNIQUE,
  password_hash TEXT,
  is_administrator INTEGER NOT NULL DEFAULT FALSE, -- of the whole installation
  created_at INTEGER NOT NULL
) STRICT;

-- A removed member's row stays, so that what they wrote keeps their name.
CREATE TABLE members (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  account_id INTEGER NOT NULL REFERENCES accounts,
  name TEXT NOT NULL,
  role TEXT NOT NULL,
  is_invited INTEGER NOT NULL DEFAULT TRUE, -- false until they accept, and for one known only from an import
  channel_ids TEXT, -- the only channels that they see; NULL for all
  timezone TEXT,
  is_away INTEGER NOT NULL DEFAULT FALSE,
  notification_choices TEXT,
  joined_at INTEGER NOT NULL,
  last_seen_at INTEGER,
  removed_at INTEGER,
  UNIQUE (workspace_id, account_id)
) STRICT;
CREATE INDEX members_by_account ON members (account_id);

CREATE TABLE sessions (
  token_hash BLOB PRIMARY KEY,
  member_id INTEGER NOT NULL REFERENCES members,
  device TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A one-time link that accepts an invitation or sets a new password.
CREATE TABLE member_links (
  token_hash BLOB PRIMARY KEY,
  member_id INTEGER NOT NULL REFERENCES members,
  purpose TEXT NOT NULL,
  notice TEXT, -- the mail that it went out in
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The email is hashed, since people sometimes type a password into that field.
CREATE TABLE sign_in_attempts (
  email_hash BLOB NOT NULL,
  source TEXT NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX sign_in_attempts_by_email ON sign_in_attempts (email_hash, expires_at);
CREATE INDEX sign_in_attempts_by_source ON sign_in_attempts (source, expires_at);

CREATE TABLE credentials (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  member_id INTEGER NOT NULL REFERENCES members,
  label TEXT NOT NULL,
  tier TEXT NOT NULL,
  scopes TEXT NOT NULL,
  token_hash BLOB UNIQUE, -- NULL for a connected app, and for a routine's run
  is_of_run INTEGER NOT NULL DEFAULT FALSE,
  profile TEXT,
  created_at INTEGER NOT NULL,
  expires_at INTEGER,
  last_used_at INTEGER,
  is_paused INTEGER NOT NULL DEFAULT FALSE,
  revoked_at INTEGER
) STRICT;
CREATE INDEX credentials_by_member ON credentials (member_id, is_of_run);
