//! The host's public keys, fetched from its JWKS address and kept.

use std::collections::HashMap;
use std::time::Duration;

use jsonwebtoken::DecodingKey;
use jsonwebtoken::jwk::{AlgorithmParameters, Jwk, PublicKeyUse};
use serde::Deserialize;
use tokio::sync::{Mutex, RwLock};
use tokio::time::Instant;
use url::Url;

use super::unauthorized;
use crate::{Refusal, outbound};

/// A key that the host has withdrawn works this much longer.
const MAX_AGE: Duration = Duration::from_secs(300);
/// Tokens with made-up key ids must not turn into a flood of fetches.
const MIN_PAUSE: Duration = Duration::from_secs(1);
/// Between attempts to refresh keys that are stale but still serve.
const RETRY_PAUSE: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Jwks {
    pub(super) url: Url,
    keys: RwLock<Option<(Instant, HashMap<String, DecodingKey>)>>,
    /// When the last fetch ended, and whether it worked.
    last_attempt: Mutex<Option<(Instant, bool)>>,
}

impl Jwks {
    pub fn new(url: Url) -> Self {
        Self { url, keys: RwLock::default(), last_attempt: Mutex::default() }
    }

    pub async fn key(&self, id: Option<&str>) -> Result<DecodingKey, Refusal> {
        let (asked_at, known) = (Instant::now(), self.find(id).await);
        let is_new = known.is_none();
        let mut last_attempt = match known {
            Some((key, false)) => return Ok(key),
            // While someone else fetches, or if the host is down, the old key serves.
            Some((key, true)) => match self.last_attempt.try_lock() {
                Ok(last_attempt) => last_attempt,
                Err(_) => return Ok(key),
            },
            None => self.last_attempt.lock().await,
        };
        // A key that the host has only just published is worth waiting for the next fetch.
        let is_due =
            |(time, _): (Instant, bool)| if is_new { time < asked_at } else { time.elapsed() > RETRY_PAUSE };
        if last_attempt.is_none_or(is_due) {
            if let Some((time, _)) = *last_attempt {
                tokio::time::sleep_until(time + MIN_PAUSE).await;
            }
            // It counts even if this request is dropped midway.
            *last_attempt = Some((Instant::now(), false));
            let fetched = self
                .fetch()
                .await
                .inspect_err(|cause| tracing::warn!(cause, "the JWKS could not be fetched"));
            *last_attempt = Some((Instant::now(), fetched.is_ok()));
            if let Ok(keys) = fetched {
                *self.keys.write().await = Some((Instant::now(), keys));
            }
        }
        match (self.find(id).await, *last_attempt) {
            (Some((key, _)), _) => Ok(key),
            (None, Some((_, true))) => Err(unauthorized("the JWKS has no key with its `kid`")),
            (None, _) => {
                Err(Refusal::unavailable("The keys that check sign-ins cannot be fetched just now."))
            }
        }
    }

    /// The key, and whether it is stale.
    async fn find(&self, id: Option<&str>) -> Option<(DecodingKey, bool)> {
        let cache = self.keys.read().await;
        let (fetched_at, keys) = cache.as_ref()?;
        let key = id.map_or_else(|| keys.values().next().filter(|_| keys.len() == 1), |id| keys.get(id))?;
        Some((key.clone(), fetched_at.elapsed() > MAX_AGE))
    }

    async fn fetch(&self) -> Result<HashMap<String, DecodingKey>, String> {
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<serde_json::Value>,
        }
        let fetching = async {
            outbound::client()?.get(self.url.clone()).timeout(TIMEOUT).send().await?.error_for_status()
        };
        let response = fetching.await.map_err(|error| format!("{:?}", error.without_url()))?;
        let body =
            outbound::read(response).await.map_err(|error| error.to_string())?.ok_or("it is too large")?;
        let set: KeySet = serde_json::from_str(&body).map_err(|error| error.to_string())?;
        // One key of a kind that we do not know must not spoil the rest. A published secret is no key.
        let usable =
            set.keys.into_iter().filter_map(|key| serde_json::from_value::<Jwk>(key).ok()).filter(|key| {
                key.common.public_key_use != Some(PublicKeyUse::Encryption)
                    && !matches!(key.algorithm, AlgorithmParameters::OctetKey(_))
            });
        Ok(usable
            .filter_map(|key| {
                Some((key.common.key_id.clone().unwrap_or_default(), DecodingKey::from_jwk(&key).ok()?))
            })
            .collect())
    }
}
