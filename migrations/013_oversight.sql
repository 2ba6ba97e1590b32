-- Replies that wait for a person's approval, and what it takes to undo a change.

CREATE TABLE drafts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  member_id INTEGER REFERENCES members, -- NULL for a first answer or a workflow's
  workflow TEXT,
  credential_id INTEGER REFERENCES credentials,
  status TEXT NOT NULL,
  contact_id INTEGER, -- whom it was written for,
  contact_email TEXT, -- at which address,
  last_message_id INTEGER NOT NULL, -- and how much had been said by then
  created_at INTEGER NOT NULL,
  decided_at INTEGER,
  decider_id INTEGER REFERENCES members,
  message_id INTEGER REFERENCES messages ON DELETE SET NULL,
  source_ids TEXT NOT NULL,
  reason TEXT, -- why it was discarded
  content TEXT NOT NULL
) STRICT;
CREATE INDEX drafts_by_conversation ON drafts (conversation_id);
CREATE INDEX drafts_pending ON drafts (workspace_id, conversation_id) WHERE status = 'pending';
CREATE INDEX drafts_by_author ON drafts (workspace_id, credential_id, created_at, status);
CREATE INDEX drafts_by_contact ON drafts (contact_id);
CREATE INDEX drafts_by_message ON drafts (message_id) WHERE message_id IS NOT NULL;

-- Unlike an event, it may hold a customer's words, so it goes with their contact and does not stay for good.
CREATE TABLE event_snapshots (
  event_id INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
  contact_id INTEGER REFERENCES contacts ON DELETE CASCADE,
  expires_at INTEGER NOT NULL,
  snapshot TEXT NOT NULL
) STRICT;
CREATE INDEX event_snapshots_by_contact ON event_snapshots (contact_id) WHERE contact_id IS NOT NULL;

CREATE INDEX events_by_credential ON events (credential_id, created_at) WHERE credential_id IS NOT NULL;
