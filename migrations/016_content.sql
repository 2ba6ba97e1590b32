-- Types, documents and assets, and the tokens that read them.

CREATE TABLE content_settings (
  workspace_id INTEGER PRIMARY KEY REFERENCES workspaces,
  settings TEXT NOT NULL
) STRICT;

CREATE TABLE content_types (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  name TEXT NOT NULL,
  title TEXT NOT NULL,
  description TEXT,
  version INTEGER NOT NULL,
  UNIQUE (workspace_id, name)
) STRICT;

CREATE TABLE content_schemas (
  type_id INTEGER NOT NULL REFERENCES content_types ON DELETE CASCADE,
  version INTEGER NOT NULL,
  schema TEXT NOT NULL,
  PRIMARY KEY (type_id, version)
) STRICT;

CREATE TABLE documents (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  type_id INTEGER NOT NULL REFERENCES content_types,
  draft_version INTEGER NOT NULL,
  status TEXT NOT NULL,
  updated_at INTEGER NOT NULL,
  slug TEXT, -- given when it is first published, and kept from then on
  imported_from TEXT,
  helpful INTEGER NOT NULL DEFAULT 0,
  unhelpful INTEGER NOT NULL DEFAULT 0,
  questions TEXT NOT NULL DEFAULT '[]', -- the team's ways to ask for it, which outlast its knowledge sources
  search_text TEXT NOT NULL,
  translations TEXT NOT NULL, -- what each machine translation was made from
  draft TEXT NOT NULL,
  UNIQUE (workspace_id, slug),
  UNIQUE (workspace_id, imported_from)
) STRICT;
CREATE INDEX documents_by_change ON documents (workspace_id, updated_at);
CREATE INDEX documents_by_type ON documents (type_id);

-- All that the public is ever shown. A table of its own, so that no query of the help centre can reach a draft.
CREATE TABLE publications (
  document_id INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
  workspace_id INTEGER NOT NULL,
  type_id INTEGER NOT NULL,
  slug TEXT NOT NULL,
  published_at INTEGER NOT NULL,
  outline TEXT NOT NULL, -- the few fields that a list shows
  fields TEXT NOT NULL,
  UNIQUE (workspace_id, slug)
) STRICT;

-- The documents and assets that a publication points to.
CREATE TABLE publication_links (
  target TEXT NOT NULL,
  document_id INTEGER NOT NULL REFERENCES publications ON DELETE CASCADE,
  PRIMARY KEY (target, document_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX publication_links_by_document ON publication_links (document_id);

CREATE TABLE document_revisions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  document_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
  step TEXT NOT NULL,
  draft_version INTEGER NOT NULL,
  author TEXT,
  created_at INTEGER NOT NULL,
  translations TEXT NOT NULL,
  fields TEXT NOT NULL
) STRICT;
CREATE INDEX document_revisions_by_document ON document_revisions (document_id);

CREATE TABLE assets (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  file_id INTEGER NOT NULL REFERENCES files,
  filename TEXT NOT NULL,
  content_type TEXT NOT NULL,
  origin TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  UNIQUE (file_id, workspace_id)
) STRICT;
CREATE INDEX assets_by_workspace ON assets (workspace_id);

CREATE TABLE delivery_tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  member_id INTEGER NOT NULL REFERENCES members,
  credential_id INTEGER REFERENCES credentials,
  is_on INTEGER AS (TRUE), -- as everything has that a credential can leave behind
  name TEXT NOT NULL,
  mode TEXT NOT NULL,
  hash BLOB NOT NULL UNIQUE,
  created_at INTEGER NOT NULL
) STRICT;
