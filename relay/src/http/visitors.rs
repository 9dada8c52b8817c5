//! Tokens for people who have not signed in, and what becomes of their conversations when they do.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

use super::body::JsonBody;
use super::caller::{Address, Caller, bearer};
use crate::relay::Shared;
use crate::{Refusal, hub};

pub async fn create(
    State(shared): State<Arc<Shared>>,
    Address(address): Address,
    headers: HeaderMap,
) -> Result<Json<Value>, Refusal> {
    let settings = shared.settings();
    if !settings.config.anonymous {
        let message =
            "This relay needs a signed-in user: pass a `token`, or set `anonymous = true` under [auth].";
        return Err(Refusal::new(403, "ANONYMOUS_DISABLED", message));
    }
    let visitor_id = match bearer(&headers).and_then(|token| shared.visitors.identify(token).ok()) {
        Some(known) => {
            settings.rates.requests.spend(&known.principal)?;
            known.visitor_id().unwrap_or_default().to_owned()
        }
        None => {
            settings.rates.visitors.spend(&address)?;
            shared.visitors.new_id(address)
        }
    };
    Ok(Json(json!({ "token": shared.visitors.sign(&visitor_id) })))
}

pub async fn claim(
    State(shared): State<Arc<Shared>>,
    caller: Caller,
    JsonBody { body, .. }: JsonBody,
) -> Result<StatusCode, Refusal> {
    if caller.identity.visitor_id().is_some() {
        return Err(Refusal::invalid("Only a signed-in user can take over a visitor's conversations."));
    }
    let guest = body["token"].as_str().and_then(|token| shared.visitors.identify(token).ok());
    let guest = guest.ok_or_else(|| Refusal::invalid("`token` must be a valid visitor token."))?;
    hub::transfer(&shared, &guest.principal, &caller.identity.principal).await?;
    Ok(StatusCode::NO_CONTENT)
}
