-- Channels that go through a provider, and campaigns.

-- An account at a provider, under the channel that it was connected for.
CREATE TABLE connections (
  channel_id INTEGER PRIMARY KEY REFERENCES channels,
  hook_key TEXT NOT NULL UNIQUE,
  provider TEXT NOT NULL,
  settings TEXT NOT NULL,
  sealed_secrets BLOB NOT NULL
) STRICT;

-- Where each message that came through a provider is from.
CREATE TABLE texts (
  message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
  channel_id INTEGER NOT NULL REFERENCES channels,
  address TEXT NOT NULL,
  written_at INTEGER NOT NULL,
  contact_id INTEGER REFERENCES contacts ON DELETE SET NULL -- who had the address then
) STRICT;
CREATE INDEX texts_by_contact ON texts (contact_id);
CREATE INDEX texts_by_sender ON texts (channel_id, address, written_at);

-- A provider's names for messages. They are hashed, since one may hold a phone number, and outlive the message.
CREATE TABLE provider_ids (
  fingerprint BLOB PRIMARY KEY,
  message_id INTEGER REFERENCES messages ON DELETE SET NULL,
  recipient_id INTEGER REFERENCES campaign_recipients,
  is_last_part INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX provider_ids_by_message ON provider_ids (message_id) WHERE message_id IS NOT NULL;

-- Hashed, so that it holds after an erasure.
CREATE TABLE opt_outs (
  address_hash BLOB NOT NULL,
  channel_id INTEGER NOT NULL REFERENCES channels,
  extent TEXT NOT NULL,
  since INTEGER NOT NULL,
  PRIMARY KEY (address_hash, channel_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE whatsapp_templates (
  channel_id INTEGER PRIMARY KEY REFERENCES channels,
  templates TEXT NOT NULL
) STRICT;

CREATE TABLE contact_lists (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  size INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  name TEXT NOT NULL
) STRICT;

CREATE TABLE listed_contacts (
  list_id INTEGER NOT NULL REFERENCES contact_lists ON DELETE CASCADE,
  contact_id INTEGER NOT NULL REFERENCES contacts ON DELETE CASCADE,
  PRIMARY KEY (list_id, contact_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX listed_contacts_by_contact ON listed_contacts (contact_id);

CREATE TRIGGER contact_listed AFTER INSERT ON listed_contacts BEGIN
  UPDATE contact_lists SET size = size + 1 WHERE id = new.list_id;
END;

CREATE TRIGGER contact_unlisted AFTER DELETE ON listed_contacts BEGIN
  UPDATE contact_lists SET size = size - 1 WHERE id = old.list_id;
END;

-- The member and the credential are whoever started it last.
CREATE TABLE campaigns (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  channel_id INTEGER NOT NULL REFERENCES channels,
  list_id INTEGER REFERENCES contact_lists ON DELETE SET NULL,
  member_id INTEGER NOT NULL REFERENCES members,
  credential_id INTEGER REFERENCES credentials,
  status TEXT NOT NULL,
  is_on INTEGER AS (status IN ('scheduled', 'running')),
  per_minute INTEGER NOT NULL,
  quiet_hours TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  starts_at INTEGER,
  next_at INTEGER NOT NULL DEFAULT 0, -- when its rate allows the next message
  refused_in_a_row INTEGER NOT NULL DEFAULT 0,
  undelivered_in_a_row INTEGER NOT NULL DEFAULT 0,
  finished_at INTEGER,
  reason TEXT,
  name TEXT NOT NULL,
  subject TEXT,
  content TEXT NOT NULL
) STRICT;
CREATE INDEX campaigns_by_workspace ON campaigns (workspace_id);

-- Each row has one of the three.
CREATE TABLE campaign_links (
  campaign_id INTEGER NOT NULL REFERENCES campaigns ON DELETE CASCADE,
  response_id INTEGER REFERENCES responses ON DELETE CASCADE,
  group_id INTEGER REFERENCES response_groups ON DELETE CASCADE,
  tag_id INTEGER REFERENCES tags ON DELETE CASCADE
) STRICT;
CREATE INDEX campaign_links_by_campaign ON campaign_links (campaign_id);

CREATE VIEW campaign_responses AS
  SELECT campaign_id, coalesce(l.response_id, g.response_id) AS response_id
  FROM campaign_links l LEFT JOIN grouped_responses g USING (group_id) WHERE coalesce(l.response_id, g.response_id) IS NOT NULL;

CREATE TABLE campaign_recipients (
  id INTEGER PRIMARY KEY,
  campaign_id INTEGER NOT NULL REFERENCES campaigns,
  contact_id INTEGER REFERENCES contacts ON DELETE SET NULL,
  fate TEXT NOT NULL DEFAULT 'waiting',
  not_before INTEGER NOT NULL DEFAULT 0,
  tries INTEGER NOT NULL DEFAULT 0,
  address_hash BLOB, -- with the next three, set as the message leaves
  token TEXT,
  sent_at INTEGER,
  variables TEXT,
  has_answered INTEGER NOT NULL DEFAULT FALSE,
  reason TEXT
) STRICT;
CREATE INDEX campaign_recipients_by_fate ON campaign_recipients (campaign_id, fate, not_before);
CREATE INDEX campaign_recipients_by_contact ON campaign_recipients (contact_id);
CREATE INDEX campaign_recipients_answering ON campaign_recipients (campaign_id) WHERE has_answered;
CREATE UNIQUE INDEX campaign_reaches_once ON campaign_recipients (address_hash, campaign_id) WHERE address_hash IS NOT NULL;
CREATE UNIQUE INDEX campaign_recipients_by_token ON campaign_recipients (token) WHERE token IS NOT NULL;

CREATE TRIGGER recipient_is_forgotten AFTER UPDATE OF contact_id ON campaign_recipients WHEN new.contact_id IS NULL BEGIN
  UPDATE campaign_recipients SET variables = NULL WHERE id = new.id;
END;
