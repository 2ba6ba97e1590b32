-- What customers reach without signing in: chat widgets and their visitors, and what first answers remember.

CREATE TABLE widgets (
  channel_id INTEGER PRIMARY KEY REFERENCES channels,
  key TEXT NOT NULL UNIQUE, -- public: it stands in the script tag
  secret_generation INTEGER NOT NULL DEFAULT 1,
  settings TEXT NOT NULL
) STRICT;

-- A browser, or a user for whom the website vouches, that has written in a widget.
CREATE TABLE visitors (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  pass_hash BLOB NOT NULL UNIQUE,
  is_signed INTEGER NOT NULL,
  contact_id INTEGER NOT NULL REFERENCES contacts ON DELETE CASCADE,
  alias_of INTEGER REFERENCES contacts ON DELETE SET NULL, -- whose one of their conversations turned out to be
  conversation_id INTEGER REFERENCES conversations ON DELETE SET NULL, -- the one last written in
  read_until INTEGER NOT NULL DEFAULT 0 -- a position among their lines
) STRICT;
CREATE INDEX visitors_by_contact ON visitors (contact_id);
CREATE INDEX visitors_by_alias ON visitors (alias_of) WHERE alias_of IS NOT NULL;
CREATE INDEX visitors_by_conversation ON visitors (conversation_id);
CREATE INDEX conversations_by_visitor ON conversations (visitor_id) WHERE visitor_id IS NOT NULL;
CREATE INDEX conversations_by_unconfirmed_email ON conversations (unconfirmed_email) WHERE unconfirmed_email IS NOT NULL;

-- A visitor is shown these messages and no others, whatever is later merged into their conversation.
CREATE TABLE chat_lines (
  visitor_id INTEGER NOT NULL REFERENCES visitors ON DELETE CASCADE,
  position INTEGER NOT NULL,
  message_id INTEGER NOT NULL UNIQUE REFERENCES messages ON DELETE CASCADE,
  nonce TEXT, -- the browser's, so that it can safely send again
  mailed_with INTEGER, -- the message in whose mail it went, having stayed unread
  PRIMARY KEY (visitor_id, position)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX chat_lines_once ON chat_lines (visitor_id, nonce) WHERE nonce IS NOT NULL;
CREATE INDEX chat_lines_by_mail ON chat_lines (mailed_with) WHERE mailed_with IS NOT NULL;

CREATE TABLE contact_memories (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  contact_id INTEGER NOT NULL REFERENCES contacts ON DELETE CASCADE,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  passage_id INTEGER, -- the one that was quoted, if a model did not write the answer
  has_helped INTEGER NOT NULL DEFAULT FALSE,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  sources TEXT NOT NULL,
  question TEXT NOT NULL
) STRICT;
CREATE INDEX contact_memories_by_contact ON contact_memories (contact_id);
CREATE INDEX contact_memories_by_conversation ON contact_memories (conversation_id);

-- Whose words a gap holds, for an erasure to find.
CREATE TABLE knowledge_gap_askers (
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  gap_id INTEGER NOT NULL REFERENCES knowledge_gaps ON DELETE CASCADE,
  PRIMARY KEY (conversation_id, gap_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX knowledge_gap_askers_by_gap ON knowledge_gap_askers (gap_id);

CREATE TRIGGER first_answers_follow_merge AFTER INSERT ON conversation_merges BEGIN
  UPDATE contact_memories SET conversation_id = new.into_id WHERE conversation_id = new.id;
  UPDATE OR REPLACE knowledge_gap_askers SET conversation_id = new.into_id WHERE conversation_id = new.id;
END;
