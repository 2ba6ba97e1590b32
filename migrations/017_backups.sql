-- How the daily backup last went.

CREATE TABLE backup_status (
  last_good_at INTEGER,
  tried_at INTEGER,
  failure TEXT
) STRICT;
INSERT INTO backup_status DEFAULT VALUES;
