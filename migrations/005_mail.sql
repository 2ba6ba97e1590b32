-- How an email channel reaches its servers.
CREATE TABLE mailboxes (
  channel_id INTEGER PRIMARY KEY REFERENCES channels,
  revision INTEGER NOT NULL, -- new with each change, which restarts its fetching
  connected_at INTEGER NOT NULL,
  read_since INTEGER NOT NULL,
  settings TEXT NOT NULL,
  sealed_secrets BLOB NOT NULL
) STRICT;

-- How far each IMAP folder has been read.
CREATE TABLE mail_folders (
  channel_id INTEGER NOT NULL REFERENCES mailboxes ON DELETE CASCADE,
  name TEXT NOT NULL,
  uid_validity INTEGER NOT NULL,
  last_uid INTEGER NOT NULL,
  first_new_uid INTEGER NOT NULL, -- everything below was there when the folder was first opened
  PRIMARY KEY (channel_id, name)
) STRICT, WITHOUT ROWID;

-- One row for every mail seen, whatever became of it. It outlives the message, so that deleted mail stays deleted.
CREATE TABLE mail_receipts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  channel_id INTEGER NOT NULL REFERENCES channels,
  fingerprint BLOB NOT NULL,
  outcome TEXT NOT NULL,
  message_id INTEGER REFERENCES messages ON DELETE SET NULL,
  original_id INTEGER REFERENCES files,
  received_at INTEGER NOT NULL,
  via TEXT NOT NULL,
  place TEXT, -- where on the IMAP server, if it failed
  retry_at INTEGER, -- for one that could not be fetched
  reason TEXT,
  authentication TEXT,
  sender TEXT,
  subject TEXT
) STRICT;
CREATE UNIQUE INDEX mail_stored_once ON mail_receipts (fingerprint, channel_id) WHERE outcome IN ('stored', 'spam');
CREATE INDEX mail_to_retry ON mail_receipts (retry_at) WHERE retry_at IS NOT NULL;
CREATE INDEX mail_failures ON mail_receipts (fingerprint) WHERE outcome = 'failed';
CREATE INDEX mail_receipts_by_workspace ON mail_receipts (workspace_id);
CREATE INDEX mail_receipts_by_outcome ON mail_receipts (workspace_id, outcome);
CREATE INDEX mail_receipts_by_sender ON mail_receipts (sender, workspace_id);
CREATE INDEX mail_receipts_by_original ON mail_receipts (original_id);
CREATE INDEX mail_receipts_by_message ON mail_receipts (message_id);

-- A received mail's References and then its own id, with spaces between, for the headers of the answer.
CREATE TABLE mail_lineages (
  message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
  own_id TEXT,
  ids TEXT NOT NULL
) STRICT;

-- The Message-IDs that a conversation's mails have or refer to.
CREATE TABLE mail_thread_ids (
  channel_id INTEGER NOT NULL REFERENCES channels,
  header_id TEXT NOT NULL,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  is_held INTEGER NOT NULL, -- we have the mail itself, not only a reference to it
  is_personal INTEGER NOT NULL, -- it is held, and was not sent to many
  is_private INTEGER NOT NULL, -- it belongs to an exchange about a forward, which the customer is no part of
  PRIMARY KEY (channel_id, header_id, conversation_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE mail_participants (
  address TEXT NOT NULL,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  PRIMARY KEY (address, conversation_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX mail_participants_by_conversation ON mail_participants (conversation_id);
CREATE INDEX mail_thread_ids_by_conversation ON mail_thread_ids (conversation_id);

-- An answer to a conversation that was merged away lands on the one that remains.
CREATE TRIGGER mail_follows_merge AFTER INSERT ON conversation_merges BEGIN
  UPDATE OR REPLACE mail_thread_ids SET conversation_id = new.into_id WHERE conversation_id = new.id;
  UPDATE OR REPLACE mail_participants SET conversation_id = new.into_id WHERE conversation_id = new.id;
END;

-- So does an answer to a mail that was split off.
CREATE TRIGGER mail_follows_split AFTER UPDATE OF conversation_id ON messages BEGIN
  UPDATE OR REPLACE mail_thread_ids SET conversation_id = new.conversation_id
  WHERE conversation_id = old.conversation_id AND header_id = (SELECT own_id FROM mail_lineages WHERE message_id = new.id);
  INSERT OR IGNORE INTO mail_participants
  SELECT address, new.conversation_id FROM mail_participants WHERE conversation_id = old.conversation_id AND address = lower(new.from_email);
END;
