//! The statements that every answer needs, each for many sessions at once.

use std::collections::{BTreeMap, HashMap};

use super::batches::Job;
use super::connect::Connections;
use super::{LEASE, key_columns};
use crate::store::{Append, Log, LogId, SessionKey, StoreError, StoredEvent};

impl Job for Append {
    type Outcome = Result<LogId, StoreError>;

    async fn run(connections: &Connections, batch: Vec<Self>) -> Result<Vec<Self::Outcome>, StoreError> {
        // Every relay locks sessions in the same order, so two batches cannot deadlock.
        let mut places = Vec::from_iter(0..batch.len());
        places.sort_by_key(|&place| &batch[place].key);
        let appends = Vec::from_iter(places.iter().map(|&place| &batch[place]));
        let appends = serde_json::to_string(&appends).expect("appends are plain data");
        let rows = connections
            .query("SELECT unnest(chat_append($1::text::jsonb, $2::text::interval))", &[&appends, &LEASE])
            .await?;
        let mut outcomes = vec![Err(StoreError::Conflict); batch.len()];
        for (place, row) in places.into_iter().zip(rows) {
            outcomes[place] = match row.get(0) {
                0_i64 => Err(StoreError::Conflict),
                -1 => Err(StoreError::LeaseLost),
                id => Ok(LogId(id)),
            };
        }
        Ok(outcomes)
    }
}

pub struct Load {
    pub key: SessionKey,
    pub after: u64,
}

impl Job for Load {
    type Outcome = Option<Log>;

    async fn run(connections: &Connections, batch: Vec<Self>) -> Result<Vec<Self::Outcome>, StoreError> {
        // `OFFSET 0` keeps each lookup on its index, whatever the planner believes of the tables' sizes.
        let sql = "SELECT place, id, ordinal, delta_of, body
                   FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[]) WITH ORDINALITY AS asked (app, principal, name, after, place),
                   LATERAL (SELECT id, ordinal, delta_of, body FROM chat_sessions LEFT JOIN chat_events ON session = id AND ordinal > after
                            WHERE (app, principal, name) = (asked.app, asked.principal, asked.name) OFFSET 0) AS log";
        let [apps, principals, names] = key_columns(batch.iter().map(|load| &load.key));
        let afters = Vec::from_iter(batch.iter().map(|load| load.after as i64));
        let mut logs = Vec::from_iter(batch.iter().map(|_| None));
        for row in connections.query(sql, &[&apps, &principals, &names, &afters]).await? {
            let number = |column: usize| row.get::<_, Option<i64>>(column).map(i64::cast_unsigned);
            let log = logs[row.get::<_, i64>(0) as usize - 1]
                .get_or_insert_with(|| Log { id: LogId(row.get(1)), events: Vec::new() });
            log.events.extend(number(2).map(|ordinal| StoredEvent {
                ordinal,
                delta_of: number(3),
                body: row.get(4),
            }));
        }
        logs.iter_mut().flatten().for_each(|log| log.events.sort_by_key(|event| event.ordinal));
        Ok(logs)
    }
}

/// Every charge locks the row of the day's total until it commits, so one at a time they would queue.
pub struct Charge {
    pub day: i32,
    pub accounts: Vec<String>,
    pub tokens: i64,
}

impl Job for Charge {
    /// The totals of its accounts, as if the batch's charges were made in turn.
    type Outcome = Vec<i64>;

    async fn run(connections: &Connections, batch: Vec<Self>) -> Result<Vec<Self::Outcome>, StoreError> {
        // Sorted, so that every relay locks accounts in the same order.
        let mut sums = BTreeMap::<(i32, &str), i64>::new();
        for Self { day, accounts, tokens } in &batch {
            accounts.iter().for_each(|account| *sums.entry((*day, account)).or_default() += tokens);
        }
        let sql = "INSERT INTO chat_usage SELECT * FROM unnest($1::integer[], $2::text[], $3::bigint[])
                   ON CONFLICT (day, account) DO UPDATE SET tokens = chat_usage.tokens + excluded.tokens
                   RETURNING day, account, tokens";
        let (days, accounts): (Vec<_>, Vec<_>) = sums.keys().copied().unzip();
        let rows = connections.query(sql, &[&days, &accounts, &Vec::from_iter(sums.values())]).await?;
        let mut totals: HashMap<(i32, &str), i64> = HashMap::new();
        for row in &rows {
            let account = (row.get(0), row.get(1));
            totals.insert(account, row.get::<_, i64>(2) - sums[&account]);
        }
        let outcomes = batch.iter().map(|Self { day, accounts, tokens }| {
            let charged = accounts.iter().map(|account| {
                let total = totals.entry((*day, account)).or_default();
                *total += tokens;
                *total
            });
            charged.collect()
        });
        Ok(outcomes.collect())
    }
}
