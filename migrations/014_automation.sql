-- Saved responses, response targets, workflows, assists and routines.

CREATE TABLE responses (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  name TEXT NOT NULL,
  use_count INTEGER NOT NULL DEFAULT 0,
  last_used_at INTEGER,
  content TEXT NOT NULL
) STRICT;
CREATE INDEX responses_by_workspace ON responses (workspace_id);

CREATE TABLE response_groups (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  name TEXT NOT NULL
) STRICT;

CREATE TABLE grouped_responses (
  group_id INTEGER NOT NULL REFERENCES response_groups ON DELETE CASCADE,
  response_id INTEGER NOT NULL REFERENCES responses ON DELETE CASCADE,
  PRIMARY KEY (group_id, response_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX grouped_responses_by_response ON grouped_responses (response_id);

-- Like tags, they are tallied under the day on which their conversation began.
CREATE TABLE target_results (
  conversation_id INTEGER NOT NULL REFERENCES conversations,
  target TEXT NOT NULL,
  since INTEGER NOT NULL, -- when the customer began to wait; 0 for the resolution
  result TEXT NOT NULL,
  PRIMARY KEY (conversation_id, target, since)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER target_result_added AFTER INSERT ON target_results BEGIN
  INSERT INTO tally SELECT workspace_id, 'target ' || new.target || ' ' || new.result, day, channel_id, 1 FROM conversations
  WHERE id = new.conversation_id AND status <> 'spam';
END;

CREATE TRIGGER target_result_removed AFTER DELETE ON target_results BEGIN
  INSERT INTO tally SELECT workspace_id, 'target ' || old.target || ' ' || old.result, day, channel_id, -1 FROM conversations
  WHERE id = old.conversation_id AND status <> 'spam';
END;

-- A cascade would come too late for the tally to find the conversation.
CREATE TRIGGER target_results_leave_first BEFORE DELETE ON conversations BEGIN
  DELETE FROM target_results WHERE conversation_id = old.id;
END;

CREATE TRIGGER target_results_follow_conversation AFTER UPDATE OF status, day ON conversations
WHEN (old.status = 'spam', old.day) <> (new.status = 'spam', new.day)
BEGIN
  INSERT INTO tally SELECT old.workspace_id, 'target ' || target || ' ' || result, old.day, old.channel_id, -1 FROM target_results
  WHERE conversation_id = old.id AND old.status <> 'spam';
  INSERT INTO tally SELECT new.workspace_id, 'target ' || target || ' ' || result, new.day, new.channel_id, 1 FROM target_results
  WHERE conversation_id = new.id AND new.status <> 'spam';
END;

-- The member and the credential of a workflow or a routine are whoever changed it last.
CREATE TABLE workflows (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  member_id INTEGER NOT NULL REFERENCES members,
  credential_id INTEGER REFERENCES credentials,
  is_on INTEGER NOT NULL,
  cursor INTEGER, -- how far it has read the event log, while it is on and waits for an event
  timed_until INTEGER, -- for a timer that is on: the waits that began up to then have been looked at
  revision INTEGER NOT NULL, -- of its steps
  last_assignee_id INTEGER,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  name TEXT NOT NULL,
  trigger TEXT,
  steps TEXT NOT NULL
) STRICT;
CREATE INDEX workflows_by_workspace ON workflows (workspace_id);
CREATE INDEX workflows_listening ON workflows (workspace_id, cursor) WHERE cursor IS NOT NULL;
CREATE INDEX workflows_timed ON workflows (workspace_id) WHERE timed_until IS NOT NULL;

CREATE TABLE workflow_runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workflow_id INTEGER NOT NULL REFERENCES workflows ON DELETE CASCADE,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  expires_at INTEGER, -- NULL while it waits
  run TEXT NOT NULL
) STRICT;
CREATE INDEX workflow_runs_by_workflow ON workflow_runs (workflow_id);
CREATE INDEX workflow_runs_by_conversation ON workflow_runs (conversation_id);
CREATE INDEX workflow_runs_by_expiry ON workflow_runs (expires_at);

CREATE TABLE assist_runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  member_id INTEGER NOT NULL REFERENCES members,
  credential_id INTEGER REFERENCES credentials,
  conversation_id INTEGER REFERENCES conversations ON DELETE CASCADE,
  expires_at INTEGER NOT NULL,
  request TEXT NOT NULL,
  outcome TEXT
) STRICT;
CREATE INDEX assist_runs_by_conversation ON assist_runs (conversation_id);

CREATE TABLE routines (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace_id INTEGER NOT NULL REFERENCES workspaces,
  member_id INTEGER NOT NULL REFERENCES members,
  credential_id INTEGER REFERENCES credentials,
  is_on INTEGER NOT NULL,
  cursor INTEGER,
  next_run_at INTEGER,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  name TEXT NOT NULL,
  tier TEXT NOT NULL,
  scopes TEXT NOT NULL,
  schedule_cron TEXT,
  schedule_tz TEXT NOT NULL,
  events TEXT NOT NULL,
  recipe TEXT,
  prompt TEXT -- NULL while it follows its recipe's
) STRICT;
CREATE INDEX routines_listening ON routines (workspace_id, cursor) WHERE cursor IS NOT NULL;
CREATE INDEX routines_by_next_run ON routines (next_run_at) WHERE next_run_at IS NOT NULL;

CREATE TABLE routine_runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  routine_id INTEGER NOT NULL REFERENCES routines ON DELETE CASCADE,
  member_id INTEGER NOT NULL REFERENCES members, -- with the next, whose rights it has
  credential_id INTEGER REFERENCES credentials,
  own_credential_id INTEGER REFERENCES credentials,
  status TEXT NOT NULL,
  tier TEXT NOT NULL,
  scopes TEXT NOT NULL,
  cause TEXT NOT NULL,
  tokens INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  finished_at INTEGER,
  expires_at INTEGER NOT NULL,
  reason TEXT,
  summary TEXT
) STRICT;
CREATE INDEX routine_runs_by_routine ON routine_runs (routine_id);
CREATE INDEX routine_runs_unfinished ON routine_runs (routine_id) WHERE finished_at IS NULL;

CREATE TABLE routine_turns (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES routine_runs ON DELETE CASCADE,
  tool TEXT, -- NULL for what the model said
  is_refused INTEGER NOT NULL,
  input TEXT NOT NULL,
  text TEXT NOT NULL
) STRICT;
CREATE INDEX routine_turns_by_run ON routine_turns (run_id);
