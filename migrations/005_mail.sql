-- One row for every mail seen, whatever became of it.
CREATE TABLE mail_receipts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  channel_id INTEGER NOT NULL REFERENCES channels,
  fingerprint BLOB NOT NULL,
  outcome TEXT NOT NULL,
  reason TEXT,
  message_id INTEGER REFERENCES messages,
  original_id INTEGER REFERENCES files,
  received_at INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX mail_stored_once ON mail_receipts (channel_id, fingerprint) WHERE outcome IN ('stored', 'spam');
CREATE INDEX mail_failures ON mail_receipts (channel_id, received_at) WHERE outcome = 'failed';

-- The Message-IDs that a conversation's mails have or refer to.
CREATE TABLE mail_thread_ids (
  channel_id INTEGER NOT NULL REFERENCES channels,
  header_id TEXT NOT NULL,
  conversation_id INTEGER NOT NULL REFERENCES conversations,
  is_held INTEGER NOT NULL, -- we have the mail itself, not only a reference to it
  is_personal INTEGER NOT NULL, -- it is held, and was not sent to many
  PRIMARY KEY (channel_id, header_id, conversation_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE mail_participants (
  address TEXT NOT NULL,
  conversation_id INTEGER NOT NULL REFERENCES conversations,
  PRIMARY KEY (address, conversation_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX mail_participants_by_conversation ON mail_participants (conversation_id);
CREATE INDEX mail_thread_ids_by_conversation ON mail_thread_ids (conversation_id);

-- An answer to a conversation that was merged away lands on the one that remains.
CREATE TRIGGER mail_follows_merge AFTER INSERT ON conversation_merges BEGIN
  UPDATE OR REPLACE mail_thread_ids SET conversation_id = new.into_id WHERE conversation_id = new.id;
  UPDATE OR REPLACE mail_participants SET conversation_id = new.into_id WHERE conversation_id = new.id;
END;
