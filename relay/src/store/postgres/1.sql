CREATE TABLE chat_sessions (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  principal text NOT NULL,
  app text NOT NULL,
  name text NOT NULL,
  head bigint NOT NULL,
  title text NOT NULL DEFAULT '',
  handed_off boolean NOT NULL DEFAULT false,
  updated_at bigint NOT NULL,
  UNIQUE (principal, app, name)
) WITH (fillfactor = 70);

CREATE INDEX chat_sessions_handed_off ON chat_sessions (id) WHERE handed_off;

CREATE TABLE chat_events (
  session bigint NOT NULL REFERENCES chat_sessions ON DELETE CASCADE,
  ordinal bigint NOT NULL,
  delta_of bigint,
  body text NOT NULL,
  PRIMARY KEY (session, ordinal)
);

CREATE TABLE chat_files (
  session bigint NOT NULL REFERENCES chat_sessions ON DELETE CASCADE,
  id text NOT NULL,
  name text NOT NULL,
  media_type text NOT NULL,
  size integer NOT NULL,
  uploaded_at bigint NOT NULL,
  sent boolean NOT NULL DEFAULT false,
  bytes bytea NOT NULL,
  PRIMARY KEY (session, id)
);

CREATE INDEX chat_files_unsent ON chat_files (uploaded_at) WHERE NOT sent;

CREATE TABLE chat_leases (
  owner text PRIMARY KEY,
  expires_at timestamptz NOT NULL
);

CREATE TABLE chat_usage (
  day integer NOT NULL,
  account text NOT NULL,
  tokens bigint NOT NULL,
  PRIMARY KEY (day, account)
);

CREATE TABLE chat_deliveries (
  id text PRIMARY KEY,
  session bigint NOT NULL REFERENCES chat_sessions ON DELETE CASCADE,
  due_at bigint NOT NULL,
  attempts integer NOT NULL DEFAULT 0,
  body text NOT NULL
);

CREATE TABLE chat_secrets (
  name text PRIMARY KEY,
  value bytea NOT NULL
);

-- A batch of appends in one statement, so that a relay that is paused halfway can hold no lock.
-- For each it returns the session's id, 0 if the head has moved, or -1 if the lease has run out.
CREATE FUNCTION chat_append(batch jsonb, lease interval) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
  item jsonb;
  written bigint;
  outcomes bigint[] := '{}';
BEGIN
  FOR item IN SELECT jsonb_array_elements(batch) LOOP
    IF (item->'lease'->>'held')::boolean AND NOT EXISTS (
      SELECT FROM chat_leases WHERE owner = item->'lease'->>'owner' AND expires_at > clock_timestamp()
    ) THEN
      outcomes := outcomes || -1::bigint;
      CONTINUE;
    END IF;

    IF item->>'log' IS NULL THEN
      INSERT INTO chat_sessions (principal, app, name, head, title, handed_off, updated_at)
      VALUES (
        item->'key'->>'principal', item->'key'->>'app', item->'key'->>'sessionId',
        (item->'events'->-1->>'ordinal')::bigint, coalesce(item->>'title', ''),
        coalesce((item->>'handed_off')::boolean, false), (item->>'at')::bigint
      )
      ON CONFLICT DO NOTHING RETURNING id INTO written;
    ELSE
      UPDATE chat_sessions
      SET head = (item->'events'->-1->>'ordinal')::bigint, updated_at = (item->>'at')::bigint,
        title = coalesce(item->>'title', title), handed_off = coalesce((item->>'handed_off')::boolean, handed_off)
      WHERE id = (item->>'log')::bigint AND head = (item->>'expected_head')::bigint
      RETURNING id INTO written;
    END IF;
    outcomes := outcomes || coalesce(written, 0);
    CONTINUE WHEN written IS NULL;

    INSERT INTO chat_events
    SELECT written, e.* FROM jsonb_to_recordset(item->'events') AS e (ordinal bigint, delta_of bigint, body text);

    FOR i IN 0 .. jsonb_array_length(item->'finished') - 1 LOOP
      DELETE FROM chat_events
      WHERE session = written AND ordinal > (item->'finished'->>i)::bigint AND delta_of = (item->'finished'->>i)::bigint;
    END LOOP;

    IF item->'deliveries' <> '[]' THEN
      INSERT INTO chat_deliveries (id, session, due_at, body)
      SELECT d.id, written, (item->>'at')::bigint, d.body FROM jsonb_to_recordset(item->'deliveries') AS d (id text, body text);
    END IF;

    IF NOT (item->'lease'->>'held')::boolean THEN
      INSERT INTO chat_leases VALUES (item->'lease'->>'owner', clock_timestamp() + lease)
      ON CONFLICT (owner) DO UPDATE SET expires_at = excluded.expires_at;
    END IF;
  END LOOP;
  RETURN outcomes;
END
$$;
