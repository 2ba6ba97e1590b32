-- Counters, kept by triggers in the same transaction as each change, so that counting costs the same however long
-- the history is. A day is YYYYMMDD in the workspace's time zone. An assignee or channel of 0 is none.
-- Each view below is a procedure: inserting a row into it adds that row to the tallies, or with a sign of -1 takes it out.

CREATE TABLE conversation_counts (
  workspace_id INTEGER NOT NULL,
  status TEXT NOT NULL,
  assignee_id INTEGER NOT NULL,
  channel_id INTEGER NOT NULL,
  count INTEGER NOT NULL,
  PRIMARY KEY (workspace_id, status, assignee_id, channel_id)
) STRICT, WITHOUT ROWID;

-- By the day that they began.
CREATE TABLE daily_conversations (
  workspace_id INTEGER NOT NULL,
  day INTEGER NOT NULL,
  channel_id INTEGER NOT NULL,
  status TEXT NOT NULL,
  assignee_id INTEGER NOT NULL,
  count INTEGER NOT NULL,
  answered INTEGER NOT NULL,
  response_millis INTEGER NOT NULL,
  PRIMARY KEY (workspace_id, day, channel_id, status, assignee_id)
) STRICT, WITHOUT ROWID;

-- A figure is a kind of message, a kind of contact, 'resolved', the sum of 'seconds to resolve', the hour in which
-- conversations began, a tag that they have, or one of those in `tally_outcome`.
CREATE TABLE daily_counts (
  workspace_id INTEGER NOT NULL,
  figure TEXT NOT NULL,
  day INTEGER NOT NULL,
  channel_id INTEGER NOT NULL,
  count INTEGER NOT NULL,
  PRIMARY KEY (workspace_id, figure, day, channel_id)
) STRICT, WITHOUT ROWID;

CREATE VIEW tally (workspace_id, figure, day, channel_id, sign) AS SELECT 0, '', 0, 0, 0 WHERE FALSE;
CREATE TRIGGER tally INSTEAD OF INSERT ON tally WHEN new.day IS NOT NULL BEGIN
  INSERT INTO daily_counts VALUES (new.workspace_id, new.figure, new.day, new.channel_id, new.sign)
  ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;

CREATE VIEW tally_conversation (workspace_id, channel_id, status, assignee_id, day, hour, resolved_day, response_millis, resolution_millis, sign)
AS SELECT 0, 0, '', 0, 0, 0, 0, 0, 0, 0 WHERE FALSE;
CREATE TRIGGER tally_conversation INSTEAD OF INSERT ON tally_conversation BEGIN
  INSERT INTO conversation_counts VALUES (new.workspace_id, new.status, coalesce(new.assignee_id, 0), new.channel_id, new.sign)
  ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO daily_conversations VALUES (
    new.workspace_id, new.day, new.channel_id, new.status, coalesce(new.assignee_id, 0), new.sign,
    new.sign * (new.response_millis IS NOT NULL), new.sign * coalesce(new.response_millis, 0))
  ON CONFLICT DO UPDATE SET count = count + excluded.count, answered = answered + excluded.answered,
    response_millis = response_millis + excluded.response_millis;
  INSERT INTO tally VALUES
    (new.workspace_id, 'hour ' || new.hour, iif(new.status = 'spam', NULL, new.day), new.channel_id, new.sign),
    (new.workspace_id, 'resolved', new.resolved_day, new.channel_id, new.sign),
    (new.workspace_id, 'seconds to resolve', new.resolved_day, new.channel_id, new.sign * (new.resolution_millis / 1000));
END;

-- What came of first answers, ratings by score and assignee, and quality scores.
CREATE VIEW tally_outcome (workspace_id, channel_id, status, assignee_id, day, first_answer, rating, rated_day, quality, resolved_day, sign)
AS SELECT 0, 0, '', 0, 0, '', 0, 0, '', 0, 0 WHERE FALSE;
CREATE TRIGGER tally_outcome INSTEAD OF INSERT ON tally_outcome WHEN new.status <> 'spam' BEGIN
  INSERT INTO tally VALUES
    (new.workspace_id, 'first answer ' || new.first_answer, iif(new.first_answer IS NULL, NULL, new.day), new.channel_id, new.sign),
    (new.workspace_id, 'rated ' || new.rating || ' ' || coalesce(new.assignee_id, 0), new.rated_day, new.channel_id, new.sign),
    (new.workspace_id, 'scored', iif(new.quality IS NULL, NULL, new.resolved_day), new.channel_id, new.sign),
    (new.workspace_id, 'quality points', iif(new.quality IS NULL, NULL, new.resolved_day), new.channel_id, new.sign * (new.quality ->> 'score'));
END;

CREATE TRIGGER outcome_restored AFTER INSERT ON conversations WHEN coalesce(new.first_answer, new.rating, new.quality) IS NOT NULL BEGIN
  INSERT INTO tally_outcome VALUES
    (new.workspace_id, new.channel_id, new.status, new.assignee_id, new.day, new.first_answer, new.rating, new.rated_day, new.quality, new.resolved_day, 1);
END;

CREATE TRIGGER outcome_changed AFTER UPDATE OF status, assignee_id, day, first_answer, rating, rated_day, quality, resolved_day ON conversations
WHEN coalesce(old.first_answer, new.first_answer, old.rating, new.rating, old.quality, new.quality) IS NOT NULL
BEGIN
  INSERT INTO tally_outcome VALUES
    (old.workspace_id, old.channel_id, old.status, old.assignee_id, old.day, old.first_answer, old.rating, old.rated_day, old.quality, old.resolved_day, -1),
    (new.workspace_id, new.channel_id, new.status, new.assignee_id, new.day, new.first_answer, new.rating, new.rated_day, new.quality, new.resolved_day, 1);
END;

CREATE VIEW message_figures AS
SELECT m.id, m.conversation_id, c.workspace_id, m.day, c.channel_id, c.status = 'spam' AS is_spam,
  m.kind || CASE WHEN m.credential_id IS NOT NULL OR m.automatic = 'first_answer' THEN ' by model' WHEN m.kind = 'reply' AND m.automatic IS NOT NULL THEN ' by desk' ELSE '' END AS figure
FROM messages m JOIN conversations c ON c.id = m.conversation_id;

CREATE TRIGGER conversation_added AFTER INSERT ON conversations BEGIN
  INSERT INTO tally_conversation VALUES
    (new.workspace_id, new.channel_id, new.status, new.assignee_id, new.day, new.hour, new.resolved_day, new.first_response_millis,
     new.resolved_at - new.created_at, 1);
END;

CREATE TRIGGER conversation_changed AFTER UPDATE OF status, assignee_id, day, hour, resolved_day, first_response_millis, created_at
ON conversations
WHEN (old.status, old.assignee_id, old.day, old.hour, old.resolved_day, old.first_response_millis, old.resolved_at - old.created_at)
  IS NOT (new.status, new.assignee_id, new.day, new.hour, new.resolved_day, new.first_response_millis, new.resolved_at - new.created_at)
BEGIN
  INSERT INTO tally_conversation VALUES
    (old.workspace_id, old.channel_id, old.status, old.assignee_id, old.day, old.hour, old.resolved_day, old.first_response_millis,
     old.resolved_at - old.created_at, -1),
    (new.workspace_id, new.channel_id, new.status, new.assignee_id, new.day, new.hour, new.resolved_day, new.first_response_millis,
     new.resolved_at - new.created_at, 1);
END;

CREATE TRIGGER conversation_removed AFTER DELETE ON conversations BEGIN
  INSERT INTO tally_conversation VALUES
    (old.workspace_id, old.channel_id, old.status, old.assignee_id, old.day, old.hour, old.resolved_day, old.first_response_millis,
     old.resolved_at - old.created_at, -1);
  INSERT INTO tally_outcome VALUES
    (old.workspace_id, old.channel_id, old.status, old.assignee_id, old.day, old.first_answer, old.rating, old.rated_day, old.quality, old.resolved_day, -1);
END;

CREATE TRIGGER conversation_in_or_out_of_spam AFTER UPDATE OF status ON conversations
WHEN (old.status = 'spam') <> (new.status = 'spam')
BEGIN
  INSERT INTO tally SELECT workspace_id, figure, day, channel_id, iif(is_spam, -1, 1) FROM message_figures WHERE conversation_id = new.id;
END;

CREATE TRIGGER message_added AFTER INSERT ON messages BEGIN
  INSERT INTO tally SELECT workspace_id, figure, day, channel_id, 1 FROM message_figures WHERE id = new.id AND NOT is_spam;
END;

CREATE TRIGGER message_leaving BEFORE UPDATE OF conversation_id, day ON messages BEGIN
  INSERT INTO tally SELECT workspace_id, figure, day, channel_id, -1 FROM message_figures WHERE id = old.id AND NOT is_spam;
END;

CREATE TRIGGER message_arriving AFTER UPDATE OF conversation_id, day ON messages BEGIN
  INSERT INTO tally SELECT workspace_id, figure, day, channel_id, 1 FROM message_figures WHERE id = new.id AND NOT is_spam;
END;

CREATE TRIGGER message_removed BEFORE DELETE ON messages BEGIN
  INSERT INTO tally SELECT workspace_id, figure, day, channel_id, -1 FROM message_figures WHERE id = old.id AND NOT is_spam;
END;

CREATE TRIGGER tag_added AFTER INSERT ON conversation_tags BEGIN
  INSERT INTO tally SELECT workspace_id, 'tag ' || new.tag_id, day, channel_id, 1 FROM conversations WHERE id = new.conversation_id AND status <> 'spam';
END;

CREATE TRIGGER tag_removed AFTER DELETE ON conversation_tags BEGIN
  INSERT INTO tally SELECT workspace_id, 'tag ' || old.tag_id, day, channel_id, -1 FROM conversations WHERE id = old.conversation_id AND status <> 'spam';
END;

CREATE TRIGGER tagged_conversation_changed AFTER UPDATE OF status, day ON conversations
WHEN (old.status = 'spam', old.day) <> (new.status = 'spam', new.day)
BEGIN
  INSERT INTO tally SELECT old.workspace_id, 'tag ' || tag_id, old.day, old.channel_id, -1 FROM conversation_tags WHERE conversation_id = old.id AND old.status <> 'spam';
  INSERT INTO tally SELECT new.workspace_id, 'tag ' || tag_id, new.day, new.channel_id, 1 FROM conversation_tags WHERE conversation_id = new.id AND new.status <> 'spam';
END;

CREATE TRIGGER contact_added AFTER INSERT ON contacts BEGIN
  INSERT INTO tally VALUES (new.workspace_id, new.kind, new.day, 0, 1);
END;

CREATE TRIGGER contact_changed AFTER UPDATE OF kind, day ON contacts WHEN (old.kind, old.day) <> (new.kind, new.day) BEGIN
  INSERT INTO tally VALUES (old.workspace_id, old.kind, old.day, 0, -1), (new.workspace_id, new.kind, new.day, 0, 1);
END;

CREATE TRIGGER contact_removed AFTER DELETE ON contacts BEGIN
  INSERT INTO tally VALUES (old.workspace_id, old.kind, old.day, 0, -1);
END;
