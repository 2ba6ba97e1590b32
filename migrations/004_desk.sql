CREATE TABLE channels (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  channel_id INTEGER AS (id), -- so that the rule of visibility fits this table too
  kind TEXT NOT NULL,
  name TEXT,
  address TEXT, -- what its messages are from
  connection_id INTEGER REFERENCES connections ON DELETE SET NULL,
  is_connected INTEGER NOT NULL DEFAULT FALSE,
  can_send INTEGER NOT NULL DEFAULT FALSE,
  first_answers TEXT NOT NULL,
  last_received_at INTEGER,
  created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX channels_by_workspace ON channels (workspace_id, kind);

-- Every address that leads to a channel, in lower case.
CREATE TABLE channel_addresses (
  address TEXT PRIMARY KEY,
  channel_id INTEGER NOT NULL REFERENCES channels
) STRICT, WITHOUT ROWID;

CREATE TABLE channel_problems (
  channel_id INTEGER NOT NULL REFERENCES channels,
  direction TEXT NOT NULL,
  reason TEXT NOT NULL,
  detail TEXT,
  since INTEGER NOT NULL,
  resting_until INTEGER, -- after a timeout, so that one silent server does not hold up the other channels
  PRIMARY KEY (channel_id, direction)
) STRICT, WITHOUT ROWID;

-- A day is YYYYMMDD in the workspace's time zone, and like an hour is stored for the tallies.
CREATE TABLE contacts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  kind TEXT NOT NULL,
  is_blocked INTEGER NOT NULL,
  is_rescued INTEGER NOT NULL DEFAULT FALSE, -- from Spam, so a provider's verdict no longer counts
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  last_activity_at INTEGER,
  day INTEGER NOT NULL,
  name TEXT,
  email TEXT,
  phone_number TEXT,
  identifier TEXT,
  organization TEXT,
  search_text TEXT NOT NULL,
  custom_attributes TEXT NOT NULL
) STRICT;
CREATE INDEX contacts_by_workspace ON contacts (workspace_id);
CREATE INDEX contacts_by_creation ON contacts (workspace_id, created_at);

CREATE TABLE contact_identities (
  workspace_id INTEGER NOT NULL,
  kind TEXT NOT NULL,
  address TEXT NOT NULL,
  contact_id INTEGER NOT NULL REFERENCES contacts ON DELETE CASCADE,
  PRIMARY KEY (workspace_id, kind, address)
) STRICT, WITHOUT ROWID;
CREATE INDEX contact_identities_by_contact ON contact_identities (contact_id);

CREATE TABLE contact_notes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  contact_id INTEGER NOT NULL REFERENCES contacts ON DELETE CASCADE,
  member_id INTEGER NOT NULL REFERENCES members,
  credential_id INTEGER REFERENCES credentials,
  created_at INTEGER NOT NULL,
  content TEXT NOT NULL
) STRICT;
CREATE INDEX contact_notes_by_contact ON contact_notes (contact_id);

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
  replied_at INTEGER, -- the team's last reply, while the customer has not answered it
  due_at INTEGER, -- the nearest response target, while it is open
  due_target TEXT,
  next_miss_at INTEGER, -- the nearest that is not yet recorded as missed
  asked_at INTEGER,
  first_response_millis INTEGER,
  day INTEGER NOT NULL,
  hour INTEGER NOT NULL,
  resolved_at INTEGER,
  resolved_day INTEGER,
  has_failed_to_send INTEGER NOT NULL DEFAULT FALSE,
  visitor_id INTEGER REFERENCES visitors ON DELETE SET NULL, -- set while replies go into a widget
  campaign_id INTEGER REFERENCES campaigns, -- the latest that it answers
  first_answer TEXT, -- what came of its automatic answers
  escalation TEXT, -- why they handed it over, until it is resolved
  rating INTEGER,
  rated_at INTEGER,
  rated_day INTEGER,
  unconfirmed_email TEXT, -- typed into a widget or a form, until a mail from there answers ours
  subject TEXT,
  preview TEXT, -- the start of the customer's newest message
  quality TEXT,
  rating_comment TEXT,
  UNIQUE (workspace_id, number)
) STRICT;
CREATE INDEX conversations_by_activity ON conversations (workspace_id, last_activity_at) WHERE status <> 'spam';
CREATE INDEX conversations_by_status ON conversations (workspace_id, status, last_activity_at);
CREATE INDEX conversations_by_assignee ON conversations (workspace_id, assignee_id, status, last_activity_at);
CREATE INDEX conversations_by_priority ON conversations (workspace_id, priority, status, last_activity_at);
-- Whoever has waited longest comes first, then the others, newest first.
CREATE INDEX conversations_by_wait ON conversations (workspace_id, coalesce(waiting_since, 9000000000000000 - created_at), assignee_id)
  WHERE status = 'open';
CREATE INDEX conversations_by_reply ON conversations (workspace_id, replied_at) WHERE status IN ('open', 'pending') AND replied_at IS NOT NULL;
CREATE INDEX conversations_by_due ON conversations (workspace_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX conversations_by_next_miss ON conversations (next_miss_at) WHERE next_miss_at IS NOT NULL;
CREATE INDEX conversations_failed_to_send ON conversations (workspace_id, last_activity_at) WHERE has_failed_to_send;
CREATE INDEX conversations_by_first_answer ON conversations (workspace_id, first_answer, created_at) WHERE first_answer IS NOT NULL;
CREATE INDEX conversations_by_rating ON conversations (workspace_id, rated_at) WHERE rating IS NOT NULL;
CREATE INDEX conversations_by_campaign ON conversations (campaign_id) WHERE campaign_id IS NOT NULL;
CREATE INDEX conversations_by_contact ON conversations (contact_id);
CREATE INDEX conversations_by_creation ON conversations (workspace_id, created_at);

CREATE TRIGGER contact_wrote AFTER UPDATE OF last_customer_message_at ON conversations BEGIN
  UPDATE contacts SET last_activity_at = new.last_customer_message_at
  WHERE id = new.contact_id AND coalesce(last_activity_at, 0) < new.last_customer_message_at;
END;

-- Where each conversation that was merged away went, and what it can still be found by.
CREATE TABLE conversation_merges (
  id INTEGER PRIMARY KEY,
  into_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  number INTEGER NOT NULL,
  contact_id INTEGER, -- whose subject it is
  subject TEXT
) STRICT;
CREATE INDEX conversation_merges_by_destination ON conversation_merges (into_id);

-- The bodies come last, so that reading the other columns never walks through them.
CREATE TABLE messages (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  conversation_id INTEGER NOT NULL REFERENCES conversations,
  kind TEXT NOT NULL,
  member_id INTEGER REFERENCES members,
  credential_id INTEGER REFERENCES credentials,
  created_at INTEGER NOT NULL,
  day INTEGER NOT NULL,
  automatic TEXT,
  workflow TEXT,
  is_unanswerable INTEGER NOT NULL DEFAULT FALSE, -- by a machine, since it is old, from a list or perhaps forged
  original_id INTEGER REFERENCES files,
  has_html INTEGER NOT NULL DEFAULT FALSE,
  cautions TEXT,
  recipients TEXT,
  from_email TEXT,
  from_name TEXT,
  content TEXT NOT NULL,
  quoted_text TEXT,
  hidden_text TEXT
) STRICT;
CREATE INDEX messages_by_conversation ON messages (conversation_id, created_at);
-- Those who were written to without taking part, for an erasure to find.
CREATE INDEX messages_to_outsiders ON messages (recipients, conversation_id) WHERE kind = 'forward' OR recipients GLOB '*"bcc"*';
CREATE INDEX messages_by_original ON messages (original_id) WHERE original_id IS NOT NULL;

-- The way of a message that goes out.
CREATE TABLE deliveries (
  message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
  token TEXT NOT NULL UNIQUE, -- its name on the wire, the same at every attempt
  quoted_id INTEGER, -- the message that it quotes or forwards
  status TEXT NOT NULL,
  queued_at INTEGER NOT NULL, -- or when its quiet hours end
  parts_sent INTEGER NOT NULL DEFAULT 0,
  is_under_way INTEGER NOT NULL DEFAULT FALSE, -- a provider has been asked, and has not answered
  reason TEXT,
  detail TEXT
) STRICT;
CREATE INDEX deliveries_queued ON deliveries (status) WHERE status = 'queued';

-- Who a reply goes to. It counts only while the conversation's contact has this address.
CREATE TABLE audiences (
  conversation_id INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
  contact_email TEXT NOT NULL,
  audience TEXT NOT NULL
) STRICT;

-- Files that a member has added to a message that is not yet written.
CREATE TABLE uploads (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  member_id INTEGER NOT NULL REFERENCES members,
  file_id INTEGER NOT NULL REFERENCES files,
  filename TEXT NOT NULL,
  content_type TEXT NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE attachments (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
  file_id INTEGER NOT NULL REFERENCES files,
  filename TEXT NOT NULL,
  content_type TEXT NOT NULL,
  content_id TEXT -- by which a mail's HTML refers to it
) STRICT;
CREATE INDEX attachments_by_message ON attachments (message_id);
CREATE INDEX attachments_by_file ON attachments (file_id);

CREATE TABLE tags (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  lowercase_name TEXT NOT NULL, -- SQLite's own lower() knows only ASCII
  group_name TEXT,
  created_at INTEGER NOT NULL,
  UNIQUE (workspace_id, kind, lowercase_name, name)
) STRICT;

CREATE TABLE conversation_tags (
  conversation_id INTEGER NOT NULL REFERENCES conversations,
  tag_id INTEGER NOT NULL REFERENCES tags,
  PRIMARY KEY (conversation_id, tag_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX conversation_tags_by_tag ON conversation_tags (tag_id);
