-- What each member has to themselves in the web inbox.

CREATE TABLE read_marks (
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  member_id INTEGER NOT NULL REFERENCES members,
  read_until INTEGER NOT NULL,
  PRIMARY KEY (conversation_id, member_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE unsent_texts (
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  member_id INTEGER NOT NULL REFERENCES members,
  unsent TEXT NOT NULL,
  PRIMARY KEY (conversation_id, member_id)
) STRICT;

-- A reply that waits for its time, and until then is no message.
CREATE TABLE scheduled_replies (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  member_id INTEGER NOT NULL REFERENCES members,
  send_at INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  last_message_id INTEGER NOT NULL, -- any message after it stops the reply
  addressees TEXT NOT NULL, -- and so does a change of these
  has_resolved INTEGER NOT NULL,
  reply TEXT NOT NULL
) STRICT;
CREATE INDEX scheduled_replies_by_conversation ON scheduled_replies (conversation_id);

CREATE TABLE saved_views (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  member_id INTEGER NOT NULL REFERENCES members,
  name TEXT NOT NULL,
  selection TEXT NOT NULL
) STRICT;

CREATE TABLE notifications (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  member_id INTEGER NOT NULL REFERENCES members,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  kind TEXT NOT NULL,
  caused_by TEXT,
  in_app INTEGER NOT NULL,
  in_browser INTEGER NOT NULL,
  by_mail INTEGER NOT NULL, -- until it has been mailed
  is_read INTEGER NOT NULL DEFAULT FALSE,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX notifications_by_member ON notifications (member_id);
CREATE INDEX notifications_unread ON notifications (member_id) WHERE NOT is_read;
CREATE INDEX notifications_by_conversation ON notifications (conversation_id);

CREATE TRIGGER notifications_follow_merge AFTER INSERT ON conversation_merges BEGIN
  UPDATE notifications SET conversation_id = new.into_id WHERE conversation_id = new.id;
END;
