//! One suite for the store contract, run on SQLite and on a real PostgreSQL.

#[path = "support/postgres.rs"]
mod postgres;

use std::time::Duration;

use chat_relay::store::{
    Append, Database, Delivery, Lease, Log, LogId, PostgresSettings, Selection, SessionKey, Store,
    StoreError, StoredEvent, StoredFile,
};
use futures::future::join_all;

fn key(principal: &str, session_id: &str) -> SessionKey {
    SessionKey { app: "default".into(), principal: principal.into(), session_id: session_id.into() }
}

fn event(ordinal: u64, delta_of: Option<u64>) -> StoredEvent {
    StoredEvent { ordinal, delta_of, body: format!(r#"{{"text":"東京 '\u0000\" {ordinal}"}}"#) }
}

/// One event after `head`.
fn next(key: &SessionKey, log: Option<LogId>, head: u64) -> Append {
    Append {
        key: key.clone(),
        log,
        expected_head: head,
        events: vec![event(head + 1, None)],
        finished: Vec::new(),
        title: None,
        handed_off: None,
        deliveries: Vec::new(),
        lease: None,
        at: 1000,
    }
}

fn owned_by(principal: &str) -> Selection {
    Selection { principal: Some(principal.into()), ..Selection::default() }
}

async fn ordinals(store: &dyn Store, key: &SessionKey, after: u64) -> Vec<u64> {
    store.load(key, after).await.unwrap().unwrap().events.iter().map(|event| event.ordinal).collect()
}

async fn listed(store: &dyn Store, selection: Selection) -> Vec<String> {
    store.list(selection).await.unwrap().into_iter().map(|session| session.key.session_id).collect()
}

async fn only_files_that_no_message_named_are_forgotten(store: &dyn Store) {
    let key = key("uploader", "s");
    let file = |id: &str| StoredFile {
        about: chat_proto::v1::Attachment { id: id.into(), size: 2, ..Default::default() },
        bytes: vec![0, 255],
    };
    assert!(!store.add_file(&key, file("early"), 100, 1).await.unwrap());
    store.append(next(&key, None, 0)).await.unwrap();
    for (id, at) in [("sent", 1), ("abandoned", 2), ("recent", 9)] {
        assert!(store.add_file(&key, file(id), 100, at).await.unwrap());
    }
    store.mark_files_sent(&key, vec!["sent".into()]).await.unwrap();
    store.forget_unsent_files(5).await.unwrap();
    assert_eq!(store.files(&key).await.unwrap(), [file("sent").about, file("recent").about]);
    assert_eq!(store.file(&key, "sent").await.unwrap(), Some(file("sent")));
    store.erase(owned_by("uploader")).await.unwrap();
}

async fn events_come_back_unchanged_and_only_to_their_key(store: &dyn Store) {
    let mine = key("reader", "s'; DROP TABLE events; --");
    let high = 1 << 60;
    let events = vec![event(1, None), event(high, Some(1)), event(high + 1, None)];
    let log = store.append(Append { events: events.clone(), ..next(&mine, None, 0) }).await.unwrap();
    store.append(next(&mine, Some(log), high + 1)).await.unwrap();
    assert_eq!(store.load(&mine, 0).await.unwrap().unwrap().events[..3], events);
    assert_eq!(ordinals(store, &mine, high).await, [high + 1, high + 2]);
    assert!(ordinals(store, &mine, high + 2).await.is_empty());
    assert_eq!(store.load(&key("stranger", &mine.session_id), 0).await, Ok(None));
    assert_eq!(store.load(&SessionKey { app: "other".into(), ..mine }, 0).await, Ok(None));
}

async fn of_writers_at_the_same_head_one_wins(store: &dyn Store) {
    let (key, mut log) = (key("racer", "s"), None);
    for head in 0..3 {
        let outcomes = join_all((0..8).map(|_| store.append(next(&key, log, head)))).await;
        assert_eq!(outcomes.iter().filter(|outcome| **outcome == Err(StoreError::Conflict)).count(), 7);
        log = outcomes.into_iter().find_map(Result::ok);
    }
    assert_eq!(ordinals(store, &key, 0).await, [1, 2, 3]);
}

async fn sessions_that_are_written_and_read_at_once_each_get_their_own(store: &dyn Store) {
    let keys = Vec::from_iter((0..300).rev().map(|number| key("crowd", &number.to_string())));
    let length = |index: usize| 1 + index as u64 % 5;
    let events = |index| Vec::from_iter((1..=length(index)).map(|ordinal| event(ordinal, None)));
    let exists = |index: usize| !index.is_multiple_of(7);
    let logs = join_all(keys.iter().enumerate().map(|(index, key)| {
        store.append(Append { events: events(index), ..next(key, (!exists(index)).then_some(LogId(0)), 0) })
    }))
    .await;
    let after = |index: usize| index % 3;
    let loads =
        join_all(keys.iter().enumerate().map(|(index, key)| store.load(key, after(index) as u64))).await;
    for (index, (log, loaded)) in logs.into_iter().zip(loads).enumerate() {
        assert_eq!(log.is_ok(), exists(index));
        let events = events(index).into_iter().skip(after(index)).collect();
        assert_eq!(loaded.unwrap(), log.ok().map(|id| Log { id, events }));
    }
}

async fn a_finished_message_drops_its_own_deltas_only(store: &dyn Store) {
    let key = key("compactor", "s");
    let events = vec![event(1, None), event(2, None), event(3, Some(1)), event(4, Some(2))];
    let log = store.append(Append { events, ..next(&key, None, 0) }).await.unwrap();
    let events = vec![event(5, Some(1)), event(6, None)];
    store.append(Append { events, finished: vec![1], ..next(&key, Some(log), 4) }).await.unwrap();
    assert_eq!(ordinals(store, &key, 0).await, [1, 2, 4, 6]);
    assert_eq!(
        store.append(next(&key, Some(log), 2)).await,
        Err(StoreError::Conflict),
        "3 is free, but not the head"
    );
}

async fn a_long_run_of_deltas_keeps_its_order_until_its_message_ends(store: &dyn Store) {
    let (key, last) = (key("talker", "s"), 10_000);
    let events: Vec<_> =
        (1..=last).map(|ordinal| event(ordinal, (ordinal % 1000 != 1).then_some(1))).collect();
    let log = store.append(Append { events: events.clone(), ..next(&key, None, 0) }).await.unwrap();
    assert_eq!(store.load(&key, 0).await.unwrap().unwrap().events, events);
    store.append(Append { finished: vec![1], ..next(&key, Some(log), last) }).await.unwrap();
    assert_eq!(ordinals(store, &key, 0).await, (1..=last + 1).step_by(1000).collect::<Vec<_>>());
}

async fn sessions_are_selected_latest_first(store: &dyn Store) {
    for (name, at, title, handed_off) in
        [("old", 10, Some("Old"), None), ("new", 30, Some("New"), Some(true)), ("blank", 20, None, None)]
    {
        let title = title.map(String::from);
        store.append(Append { at, title, handed_off, ..next(&key("lister", name), None, 0) }).await.unwrap();
    }
    let all = owned_by("lister");
    assert_eq!(listed(store, all.clone()).await, ["new", "blank", "old"]);
    assert_eq!(listed(store, Selection { limit: Some(1), ..all.clone() }).await, ["new"]);
    assert_eq!(listed(store, Selection { only_titled: true, ..all.clone() }).await, ["new", "old"]);
    assert_eq!(listed(store, Selection { only_handed_off: true, ..all.clone() }).await, ["new"]);
    assert_eq!(listed(store, Selection { unchanged_since: Some(20), ..all }).await, ["old"]);
}

async fn an_erased_log_takes_no_more_writes_even_when_its_name_returns(store: &dyn Store) {
    let (gone, kept) = (key("eraser", "gone"), key("eraser", "kept"));
    store.append(next(&kept, None, 0)).await.unwrap();
    let log = store.append(next(&gone, None, 0)).await.unwrap();
    assert_eq!(store.erase((&gone).into()).await.unwrap(), std::slice::from_ref(&gone));
    assert_eq!(store.load(&gone, 0).await, Ok(None));
    assert_ne!(store.append(next(&gone, None, 0)).await.unwrap(), log);
    assert_eq!(store.append(next(&gone, Some(log), 1)).await, Err(StoreError::Conflict));
    assert_eq!(ordinals(store, &kept, 0).await, [1]);
}

async fn a_transfer_loses_neither_of_two_sessions_with_one_name(store: &dyn Store) {
    for key in [key("guest", "both"), key("guest", "own"), key("member", "both")] {
        store.append(next(&key, None, 0)).await.unwrap();
    }
    let moves = store.transfer("guest", "member").await.unwrap();
    let target = |name| &moves.iter().find(|moved| moved.from == key("guest", name)).unwrap().to;
    assert_eq!(*target("own"), key("member", "own"));
    assert_ne!(target("both").session_id, "both");
    assert_eq!(ordinals(store, target("both"), 0).await, [1]);
    assert_eq!(listed(store, owned_by("member")).await.len(), 3);
    assert!(listed(store, owned_by("guest")).await.is_empty());
}

async fn usage_adds_up_by_day_and_account(store: &dyn Store) {
    let accounts = ["total", "b", "a"].map(String::from);
    let charges = (0..10).map(|_| async { store.charge(7, &accounts[..2], 100).await.unwrap() });
    let mut totals = join_all(charges).await;
    totals.sort();
    assert_eq!(totals, Vec::from_iter((1..=10).map(|count| [count * 100; 2])));
    let in_turn = [(7, &accounts[1..2], -50), (8, &accounts, 1), (7, &accounts, 0)];
    let totals = join_all(in_turn.map(|(day, accounts, tokens)| store.charge(day, accounts, tokens))).await;
    assert_eq!(totals, [Ok(vec![950]), Ok(vec![1, 1, 1]), Ok(vec![1000, 950, 0])]);
    assert_eq!(store.usage(7, &accounts).await.unwrap(), [1000, 950, 0]);
    store.forget_usage(8).await.unwrap();
    assert_eq!(store.usage(7, &accounts).await.unwrap(), [0, 0, 0]);
    assert_eq!(store.usage(8, &accounts).await.unwrap(), [1, 1, 1]);
}

async fn a_delivery_is_offered_until_it_is_settled_or_erased(store: &dyn Store) {
    let key = key("caller", "s");
    let delivery = |id: &str, attempts| vec![Delivery { id: id.into(), body: "{}".into(), attempts }];
    let log = store.append(Append { deliveries: delivery("d1", 0), ..next(&key, None, 0) }).await.unwrap();
    assert!(store.append(Append { deliveries: delivery("lost", 0), ..next(&key, None, 0) }).await.is_err());
    assert_eq!(store.claim_deliveries(1000, 2000, 9).await.unwrap(), delivery("d1", 0));
    assert_eq!(store.claim_deliveries(1999, 3000, 9).await.unwrap(), []);
    store.settle_delivery("d1", Some(1500)).await.unwrap();
    assert_eq!(store.claim_deliveries(1500, 3000, 9).await.unwrap(), delivery("d1", 1));
    store.settle_delivery("d1", None).await.unwrap();
    store.append(Append { deliveries: delivery("d2", 0), ..next(&key, Some(log), 1) }).await.unwrap();
    store.erase(owned_by("caller")).await.unwrap();
    assert_eq!(store.claim_deliveries(9000, 9000, 9).await.unwrap(), []);
}

async fn meets_the_contract(database: &Database) {
    let store = &*database.open().await.unwrap();
    store.check().await.unwrap();
    assert_eq!(store.secret("key", vec![1]).await.unwrap(), [1]);
    assert_eq!(store.secret("key", vec![2]).await.unwrap(), [1]);
    events_come_back_unchanged_and_only_to_their_key(store).await;
    only_files_that_no_message_named_are_forgotten(store).await;
    of_writers_at_the_same_head_one_wins(store).await;
    sessions_that_are_written_and_read_at_once_each_get_their_own(store).await;
    a_finished_message_drops_its_own_deltas_only(store).await;
    a_long_run_of_deltas_keeps_its_order_until_its_message_ends(store).await;
    sessions_are_selected_latest_first(store).await;
    an_erased_log_takes_no_more_writes_even_when_its_name_returns(store).await;
    a_transfer_loses_neither_of_two_sessions_with_one_name(store).await;
    usage_adds_up_by_day_and_account(store).await;
    a_delivery_is_offered_until_it_is_settled_or_erased(store).await;
}

async fn relays_hear_of_each_other_and_need_a_live_lease(writer: &dyn Store, reader: &dyn Store) {
    let (key, peers) = (key("peer", "s"), reader.cluster().unwrap());
    let leased = |log, head, owner: &str, held| Append {
        lease: Some(Lease { owner: owner.into(), held }),
        ..next(&key, log, head)
    };
    let log = writer.append(leased(None, 0, "alive", false)).await.unwrap();
    assert_eq!(writer.append(leased(Some(log), 1, "dead", true)).await, Err(StoreError::LeaseLost));
    let owners = ["alive", "dead"].map(String::from);
    peers.renew_leases(&owners).await.unwrap();
    assert_eq!(peers.lost_owners(&owners).await.unwrap(), ["dead"]);
    // The reader may not be listening yet, and word may be lost, so write until some arrives.
    for head in 1..100 {
        writer.append(leased(Some(log), head, "alive", true)).await.unwrap();
        if tokio::time::timeout(Duration::from_millis(100), peers.changed())
            .await
            .is_ok_and(|keys| keys.contains(&key))
        {
            let positions = peers.positions(&[self::key("peer", "none"), key.clone()]).await.unwrap();
            return assert_eq!(positions, [None, Some((log, head + 1))]);
        }
    }
    panic!("the other relay was never woken");
}

#[tokio::test]
async fn sqlite_meets_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    meets_the_contract(&Database::Sqlite(folder.path().join("chat.db"))).await;
}

#[tokio::test]
async fn erasing_a_session_in_mid_answer_leaves_none_of_it_in_sqlites_files() {
    let (folder, key) = (tempfile::tempdir().unwrap(), key("eraser", "s"));
    let store = Database::Sqlite(folder.path().join("chat.db")).open().await.unwrap();
    let is_on_disk = || {
        let files = std::fs::read_dir(&folder).unwrap().map(|file| std::fs::read(file.unwrap().path()));
        files.flatten().any(|bytes| String::from_utf8_lossy(&bytes).contains("東京"))
    };
    let events = vec![event(1, None), event(2, Some(1))];
    store.append(Append { events, ..next(&key, None, 0) }).await.unwrap();
    assert!(is_on_disk());
    store.erase((&key).into()).await.unwrap();
    assert!(!is_on_disk());
}

#[tokio::test]
async fn postgres_meets_the_contract_for_several_relays() {
    postgres::with_postgres(async |url| {
        let database = Database::Postgres(Box::new(PostgresSettings::parse(url, None).unwrap()));
        // Both find an empty database, and both must come up.
        let (one, other) = tokio::try_join!(database.open(), database.open()).unwrap();
        relays_hear_of_each_other_and_need_a_live_lease(&*one, &*other).await;
        meets_the_contract(&database).await;
    })
    .await;
}
