CREATE TABLE sessions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  principal TEXT NOT NULL,
  app TEXT NOT NULL,
  name TEXT NOT NULL,
  head INTEGER NOT NULL,
  title TEXT NOT NULL DEFAULT '',
  updated_at INTEGER NOT NULL,
  UNIQUE (principal, app, name)
) STRICT;

CREATE TABLE events (
  session INTEGER NOT NULL,
  ordinal INTEGER NOT NULL,
  delta_of INTEGER,
  body TEXT NOT NULL,
  PRIMARY KEY (session, ordinal)
) STRICT, WITHOUT ROWID;

CREATE TABLE secrets (
  name TEXT PRIMARY KEY,
  value BLOB NOT NULL
) STRICT;
