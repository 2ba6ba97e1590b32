-- The index is rebuilt when either of these differs from what it was built for.
CREATE TABLE search_build (database TEXT NOT NULL, rebuilds INTEGER NOT NULL) STRICT;
INSERT INTO search_build VALUES (hex(randomblob(8)), 0);

CREATE TABLE search_previews (
  caller TEXT NOT NULL,
  id TEXT NOT NULL,
  usable_until INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  conversation_ids TEXT NOT NULL,
  UNIQUE (caller, id)
) STRICT;

-- Trigrams find any part of a name or address. The text is already folded.
CREATE VIRTUAL TABLE contact_search USING fts5 (
  search_text, content = contacts, content_rowid = id, tokenize = 'trigram case_sensitive 1', columnsize = 0
);
INSERT INTO contact_search (contact_search, rank) VALUES ('secure-delete', 1);

CREATE TRIGGER contact_search_added AFTER INSERT ON contacts BEGIN
  INSERT INTO contact_search (rowid, search_text) VALUES (new.id, new.search_text);
END;

CREATE TRIGGER contact_search_changed AFTER UPDATE OF search_text ON contacts BEGIN
  INSERT INTO contact_search (contact_search, rowid, search_text) VALUES ('delete', old.id, old.search_text);
  INSERT INTO contact_search (rowid, search_text) VALUES (new.id, new.search_text);
END;

CREATE TRIGGER contact_search_removed AFTER DELETE ON contacts BEGIN
  INSERT INTO contact_search (contact_search, rowid, search_text) VALUES ('delete', old.id, old.search_text);
END;
