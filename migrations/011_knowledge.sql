CREATE TABLE knowledge_sites (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  url TEXT NOT NULL,
  audience TEXT NOT NULL,
  max_pages INTEGER NOT NULL,
  status TEXT NOT NULL,
  error TEXT,
  scanned_at INTEGER,
  reach TEXT, -- during a scan
  UNIQUE (workspace_id, url)
) STRICT;

-- What the scan under way has come across.
CREATE TABLE knowledge_site_links (
  id INTEGER PRIMARY KEY,
  site_id INTEGER NOT NULL REFERENCES knowledge_sites ON DELETE CASCADE,
  url TEXT NOT NULL,
  is_sitemap INTEGER NOT NULL,
  is_visited INTEGER NOT NULL DEFAULT FALSE,
  UNIQUE (site_id, url)
) STRICT;
CREATE INDEX knowledge_site_links_to_visit ON knowledge_site_links (site_id) WHERE NOT is_visited;

-- The pages that someone has deleted, which the next scan must not bring back.
CREATE TABLE knowledge_site_exclusions (
  site_id INTEGER NOT NULL REFERENCES knowledge_sites ON DELETE CASCADE,
  url TEXT NOT NULL,
  body_hash BLOB,
  PRIMARY KEY (site_id, url)
) STRICT;

CREATE TABLE knowledge_sources (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  site_id INTEGER REFERENCES knowledge_sites ON DELETE CASCADE,
  document_id INTEGER REFERENCES publications ON DELETE CASCADE,
  path TEXT, -- of a document's page, from which its URL follows
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  url TEXT,
  audience TEXT NOT NULL,
  status TEXT NOT NULL, -- of reading it
  error TEXT,
  tags TEXT NOT NULL DEFAULT '[]',
  takes_title INTEGER NOT NULL, -- nobody has named it
  version INTEGER NOT NULL DEFAULT 0,
  revision INTEGER NOT NULL DEFAULT 0, -- grows with anything that a search has to know
  passages INTEGER NOT NULL DEFAULT 0,
  body_hash BLOB,
  citations INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  scanned_at INTEGER
) STRICT;
CREATE INDEX knowledge_sources_by_workspace ON knowledge_sources (workspace_id, id, revision);
CREATE INDEX knowledge_sources_by_name ON knowledge_sources (workspace_id, name);
CREATE UNIQUE INDEX knowledge_sources_by_url ON knowledge_sources (workspace_id, url);
CREATE INDEX knowledge_sources_by_document ON knowledge_sources (document_id) WHERE document_id IS NOT NULL;
CREATE INDEX knowledge_sources_by_site ON knowledge_sources (site_id, body_hash);

-- The newest is the source's content.
CREATE TABLE knowledge_versions (
  source_id INTEGER NOT NULL REFERENCES knowledge_sources ON DELETE CASCADE,
  version INTEGER NOT NULL,
  author TEXT,
  created_at INTEGER NOT NULL,
  name TEXT NOT NULL,
  questions TEXT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (source_id, version)
) STRICT;

CREATE TABLE knowledge_scans (
  id INTEGER PRIMARY KEY,
  source_id INTEGER NOT NULL REFERENCES knowledge_sources ON DELETE CASCADE,
  created_at INTEGER NOT NULL,
  outcome TEXT NOT NULL,
  error TEXT
) STRICT;
CREATE INDEX knowledge_scans_by_source ON knowledge_scans (source_id);

CREATE TABLE knowledge_passages (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  source_id INTEGER NOT NULL REFERENCES knowledge_sources ON DELETE CASCADE,
  is_question INTEGER NOT NULL,
  vector BLOB,
  text TEXT NOT NULL
) STRICT;
CREATE INDEX knowledge_passages_by_source ON knowledge_passages (source_id);
CREATE INDEX knowledge_passages_to_embed ON knowledge_passages (source_id) WHERE vector IS NULL;

-- One row: which model made the vectors, and whether passages without one can expect it.
CREATE TABLE embedding_model (fingerprint BLOB, is_expected INTEGER NOT NULL, problem TEXT) STRICT;
INSERT INTO embedding_model VALUES (NULL, TRUE, NULL);

CREATE TABLE knowledge_totals (
  workspace_id INTEGER PRIMARY KEY,
  revision INTEGER NOT NULL,
  sources INTEGER NOT NULL,
  passages INTEGER NOT NULL
) STRICT;

CREATE TRIGGER knowledge_source_added AFTER INSERT ON knowledge_sources BEGIN
  INSERT INTO knowledge_totals VALUES (new.workspace_id, 1, 1, 0) ON CONFLICT DO UPDATE SET sources = sources + 1;
END;

CREATE TRIGGER knowledge_source_revised AFTER UPDATE OF revision ON knowledge_sources BEGIN
  UPDATE knowledge_totals SET revision = revision + 1, passages = passages + new.passages - old.passages WHERE workspace_id = new.workspace_id;
END;

CREATE TRIGGER knowledge_source_removed AFTER DELETE ON knowledge_sources BEGIN
  UPDATE knowledge_totals SET revision = revision + 1, sources = sources - 1, passages = passages - old.passages WHERE workspace_id = old.workspace_id;
END;

CREATE TABLE knowledge_gaps (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  source_id INTEGER REFERENCES knowledge_sources ON DELETE SET NULL, -- the one that came nearest
  times_asked INTEGER NOT NULL,
  first_asked_at INTEGER NOT NULL,
  last_asked_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  vector BLOB,
  wordings TEXT NOT NULL
) STRICT;
CREATE INDEX knowledge_gaps_by_rank ON knowledge_gaps (workspace_id, times_asked, last_asked_at);
CREATE INDEX knowledge_gaps_by_source ON knowledge_gaps (source_id);

CREATE TABLE ai_usage (
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  month INTEGER NOT NULL, -- YYYYMM in the workspace's time zone
  calls INTEGER NOT NULL,
  input_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  PRIMARY KEY (workspace_id, month)
) STRICT, WITHOUT ROWID;

CREATE TABLE ai_budgets (
  workspace_id INTEGER PRIMARY KEY REFERENCES workspaces,
  monthly_tokens INTEGER NOT NULL
) STRICT;
