-- Clients that registered themselves or are known by a metadata document. Configured ones are not stored.
CREATE TABLE oauth_clients (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  secret_hash BLOB,
  source TEXT, -- the address that registered it, until somebody approves it
  created_at INTEGER NOT NULL,
  expires_at INTEGER, -- NULL once somebody has approved it
  fresh_until INTEGER, -- for a metadata document
  redirect_uris TEXT NOT NULL
) STRICT;
CREATE INDEX oauth_clients_unused ON oauth_clients (created_at, source) WHERE expires_at IS NOT NULL;

-- A used code stays until it expires, so that its replay is recognised.
CREATE TABLE oauth_codes (
  code_hash BLOB PRIMARY KEY,
  client_id TEXT NOT NULL,
  redirect_uri TEXT NOT NULL,
  challenge TEXT NOT NULL,
  member_id INTEGER NOT NULL REFERENCES members,
  tier TEXT NOT NULL,
  scopes TEXT NOT NULL,
  credential_id INTEGER REFERENCES credentials,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- All that is needed to derive a connected app's current tokens, given the key file.
CREATE TABLE oauth_connections (
  credential_id INTEGER PRIMARY KEY REFERENCES credentials,
  client_id TEXT NOT NULL,
  salt TEXT NOT NULL,
  generation INTEGER NOT NULL,
  issued_at INTEGER NOT NULL
) STRICT;

CREATE TABLE signing_keys (
  id TEXT PRIMARY KEY,
  public_jwk TEXT NOT NULL,
  sealed_private_key BLOB NOT NULL,
  expires_at INTEGER -- NULL for the key that signs now
) STRICT;
