CREATE TABLE sessions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  principal TEXT NOT NULL,
  app TEXT NOT NULL,
  name TEXT NOT NULL,
  head INTEGER NOT NULL,
  title TEXT NOT NULL DEFAULT '',
  handed_off INTEGER NOT NULL DEFAULT 0,
  updated_at INTEGER NOT NULL,
  UNIQUE (principal, app, name)
) STRICT;

CREATE INDEX sessions_handed_off ON sessions (id) WHERE handed_off;

CREATE TABLE events (
  session INTEGER NOT NULL,
  ordinal INTEGER NOT NULL,
  delta_of INTEGER,
  body TEXT NOT NULL,
  PRIMARY KEY (session, ordinal)
) STRICT, WITHOUT ROWID;

-- In the order of arrival and with no index, so that one page takes the deltas of many sessions.
CREATE TABLE recent_deltas (
  session INTEGER NOT NULL,
  ordinal INTEGER NOT NULL,
  delta_of INTEGER NOT NULL,
  body TEXT NOT NULL
) STRICT;

CREATE TABLE files (
  session INTEGER NOT NULL,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  media_type TEXT NOT NULL,
  size INTEGER NOT NULL,
  -- When it was uploaded, until a message names it.
  unsent_since INTEGER,
  bytes BLOB NOT NULL,
  UNIQUE (session, id)
) STRICT;

CREATE INDEX files_unsent ON files (unsent_since) WHERE unsent_since IS NOT NULL;

CREATE TABLE usage (
  day INTEGER NOT NULL,
  account TEXT NOT NULL,
  tokens INTEGER NOT NULL,
  PRIMARY KEY (day, account)
) STRICT, WITHOUT ROWID;

CREATE TABLE deliveries (
  id TEXT PRIMARY KEY,
  session INTEGER NOT NULL,
  due_at INTEGER NOT NULL,
  attempts INTEGER NOT NULL DEFAULT 0,
  body TEXT NOT NULL
) STRICT;

CREATE TABLE secrets (
  name TEXT PRIMARY KEY,
  value BLOB NOT NULL
) STRICT;
