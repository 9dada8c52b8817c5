//! Keeps this relay's rooms in step with other relays on the same database, and its leases alive.

use std::sync::Arc;
use std::time::Duration;

use super::Request;
use crate::relay::Shared;
use crate::store::{Cluster, SessionKey, StoreError};

const POLL: Duration = Duration::from_secs(1);
const RENEWAL: Duration = Duration::from_secs(2);
const KEYS_PER_POLL: usize = 2000;

pub async fn follow_forever(shared: Arc<Shared>) {
    let Some(cluster) = shared.cluster.as_deref() else { return };
    let hearing = async {
        loop {
            cluster.changed().await.iter().for_each(|key| knock(&shared, key, Request::CatchUp(None)));
        }
    };
    tokio::join!(
        hearing,
        repeat(POLL, || poll(&shared, cluster)),
        repeat(RENEWAL, || renew(&shared, cluster))
    );
}

async fn repeat<Round: Future<Output = Result<(), StoreError>>>(pause: Duration, round: impl Fn() -> Round) {
    loop {
        tokio::time::sleep(pause).await;
        if let Err(error) = round().await {
            tracing::warn!(%error, "out of touch with other relays");
        }
    }
}

async fn renew(shared: &Shared, cluster: &dyn Cluster) -> Result<(), StoreError> {
    let owners: Vec<_> =
        shared.rooms.lock().values().filter_map(|door| door.sign().working_owner.clone()).collect();
    if owners.is_empty() { Ok(()) } else { cluster.renew_leases(&owners).await }
}

async fn poll(shared: &Shared, cluster: &dyn Cluster) -> Result<(), StoreError> {
    let (keys, signs): (Vec<_>, Vec<_>) =
        shared.rooms.lock().iter().map(|(key, door)| (key.clone(), door.sign().clone())).unzip();
    for (keys, signs) in keys.chunks(KEYS_PER_POLL).zip(signs.chunks(KEYS_PER_POLL)) {
        let positions = cluster.positions(keys).await?;
        let owners: Vec<_> = signs.iter().flat_map(|sign| sign.owners.clone()).collect();
        let lost = if owners.is_empty() { owners } else { cluster.lost_owners(&owners).await? };
        for ((key, sign), position) in keys.iter().zip(signs).zip(positions) {
            if sign.owners.iter().any(|owner| lost.contains(owner)) {
                knock(shared, key, Request::Recover);
            } else if position != sign.position {
                knock(shared, key, Request::CatchUp(None));
            }
        }
    }
    Ok(())
}

/// If the mailbox is full, the next poll tries again.
fn knock(shared: &Shared, key: &SessionKey, request: Request) {
    if let Some(door) = shared.rooms.lock().get(key) {
        door.mailbox.try_send(Box::new(request)).ok();
    }
}
