CREATE TABLE channels (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  kind TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX channels_by_workspace ON channels (workspace_id, kind);

CREATE TABLE contacts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  name TEXT,
  email TEXT,
  created_at INTEGER NOT NULL,
  UNIQUE (workspace_id, email)
) STRICT;

CREATE TABLE conversations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  number INTEGER NOT NULL,
  channel_id INTEGER NOT NULL REFERENCES channels,
  contact_id INTEGER REFERENCES contacts ON DELETE SET NULL,
  status TEXT NOT NULL,
  snoozed_until INTEGER,
  priority TEXT NOT NULL,
  assignee_id INTEGER REFERENCES members,
  created_at INTEGER NOT NULL,
  last_activity_at INTEGER NOT NULL,
  last_customer_message_at INTEGER,
  waiting_since INTEGER, -- the customer's first message since the team's last reply
  subject TEXT,
  preview TEXT, -- the start of the customer's newest message
  UNIQUE (workspace_id, number)
) STRICT;
CREATE INDEX conversations_by_activity ON conversations (workspace_id, last_activity_at);
CREATE INDEX conversations_by_status ON conversations (workspace_id, status, last_activity_at);
CREATE INDEX conversations_by_assignee ON conversations (workspace_id, assignee_id, status, last_activity_at);
CREATE INDEX conversations_by_priority ON conversations (workspace_id, priority, status, last_activity_at);
CREATE INDEX conversations_by_contact ON conversations (contact_id);

-- Kept by the triggers below, so that counting costs the same however long the history is.
CREATE TABLE conversation_counts (
  workspace_id INTEGER NOT NULL,
  status TEXT NOT NULL,
  assignee_id INTEGER NOT NULL, -- 0 for nobody
  channel_id INTEGER NOT NULL,
  count INTEGER NOT NULL,
  PRIMARY KEY (workspace_id, status, assignee_id, channel_id)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER count_new_conversation AFTER INSERT ON conversations BEGIN
  INSERT INTO conversation_counts VALUES (new.workspace_id, new.status, coalesce(new.assignee_id, 0), new.channel_id, 1)
  ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;

CREATE TRIGGER count_moved_conversation AFTER UPDATE OF status, assignee_id, channel_id ON conversations BEGIN
  INSERT INTO conversation_counts VALUES
    (old.workspace_id, old.status, coalesce(old.assignee_id, 0), old.channel_id, -1),
    (new.workspace_id, new.status, coalesce(new.assignee_id, 0), new.channel_id, 1)
  ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;

-- The bodies come last, so that reading the other columns never walks through them.
CREATE TABLE messages (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  conversation_id INTEGER NOT NULL REFERENCES conversations,
  kind TEXT NOT NULL,
  member_id INTEGER REFERENCES members,
  credential_id INTEGER REFERENCES credentials,
  created_at INTEGER NOT NULL,
  delivery TEXT,
  delivery_reason TEXT,
  automatic TEXT,
  original_id INTEGER REFERENCES files,
  from_email TEXT,
  from_name TEXT,
  content TEXT NOT NULL,
  quoted_text TEXT
) STRICT;
CREATE INDEX messages_by_conversation ON messages (conversation_id, created_at);

CREATE TABLE attachments (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  message_id INTEGER NOT NULL REFERENCES messages,
  file_id INTEGER NOT NULL REFERENCES files,
  filename TEXT NOT NULL,
  content_type TEXT NOT NULL
) STRICT;
CREATE INDEX attachments_by_message ON attachments (message_id);

CREATE TABLE tags (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  lowercase_name TEXT NOT NULL, -- SQLite's own lower() knows only ASCII
  created_at INTEGER NOT NULL,
  UNIQUE (workspace_id, kind, lowercase_name, name)
) STRICT;

CREATE TABLE conversation_tags (
  conversation_id INTEGER NOT NULL REFERENCES conversations,
  tag_id INTEGER NOT NULL REFERENCES tags,
  PRIMARY KEY (conversation_id, tag_id)
) STRICT, WITHOUT ROWID;
