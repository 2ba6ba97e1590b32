-- A caller is a credential's public id or, for a person, their member id.

CREATE TABLE idempotency_keys (
  caller TEXT NOT NULL,
  operation TEXT NOT NULL,
  key TEXT NOT NULL,
  input_hash BLOB NOT NULL,
  result TEXT NOT NULL,
  expires_at INTEGER NOT NULL,
  PRIMARY KEY (caller, operation, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE confirm_tokens (
  token_hash BLOB PRIMARY KEY,
  caller TEXT NOT NULL,
  operation TEXT NOT NULL,
  input_hash BLOB NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
