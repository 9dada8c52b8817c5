//! What a request says about its sender: the token, the address, and the session that it means.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRequestParts, Path, Query};
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use serde::Deserialize;

use crate::Refusal;
use crate::auth::{self, Identity};
use crate::limits::subscriber_address;
use crate::relay::Shared;
use crate::store::SessionKey;

const MAX_ID_BYTES: usize = 200;

/// A request with a valid token, counted against its principal's rate.
pub struct Caller {
    pub identity: Identity,
    shared: Arc<Shared>,
}

impl FromRequestParts<Arc<Shared>> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, shared: &Arc<Shared>) -> Result<Self, Refusal> {
        let token = bearer(&parts.headers)
            .ok_or_else(|| auth::unauthorized("none was sent as `Authorization: Bearer`"))?;
        let settings = shared.settings();
        let identity = auth::identify(token, &shared.visitors, &settings.config.host_tokens).await?;
        if identity.visitor_id().is_some() && !settings.config.anonymous {
            return Err(auth::unauthorized("this relay no longer admits visitors who have not signed in"));
        }
        settings.rates.requests.spend(&identity.principal)?;
        Ok(Self { identity, shared: shared.clone() })
    }
}

impl Caller {
    /// The app's name, if this caller may use it.
    pub fn app<'a>(&self, app: &'a str) -> Result<&'a str, Refusal> {
        let app = if app.is_empty() { "default" } else { app };
        self.shared.settings().admit(&self.identity, app).map(|()| app)
    }

    pub fn session(&self, app: &str, session_id: &str) -> Result<SessionKey, Refusal> {
        check_id("sessionId", session_id)?;
        Ok(SessionKey {
            app: self.app(app)?.into(),
            principal: self.identity.principal.clone(),
            session_id: session_id.into(),
        })
    }
}

/// Browsers cannot set a header on a socket, so there the token comes as a subprotocol.
pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let sent = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let sent =
        sent.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    sent.or_else(|| {
        list(headers, "sec-websocket-protocol").find_map(|protocol| protocol.strip_prefix("bearer."))
    })
}

fn list<'a>(headers: &'a HeaderMap, name: &'static str) -> impl DoubleEndedIterator<Item = &'a str> {
    headers
        .get_all(name)
        .into_iter()
        .flat_map(|value| value.to_str().unwrap_or_default().split(','))
        .map(str::trim)
}

pub fn check_id(field: &str, id: &str) -> Result<(), Refusal> {
    if id.is_empty() || id.len() > MAX_ID_BYTES || id.contains(char::is_control) {
        return Err(Refusal::invalid(format!(
            "`{field}` must be 1 to {MAX_ID_BYTES} bytes of text, without control characters."
        )));
    }
    Ok(())
}

pub fn check_client_id(id: &str) -> Result<(), Refusal> {
    if id.is_empty() { Ok(()) } else { check_id("clientId", id) }
}

/// The nearest address that is not a trusted proxy. Anything further left in the header is the client's own claim.
pub struct Address(pub IpAddr);

impl FromRequestParts<Arc<Shared>> for Address {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, shared: &Arc<Shared>) -> Result<Self, Refusal> {
        let peer =
            parts.extensions.get::<ConnectInfo<SocketAddr>>().expect("the relay serves with connect info");
        let (settings, mut address) = (shared.settings(), peer.ip().to_canonical());
        let mut hops = list(&parts.headers, "x-forwarded-for").rev();
        while settings.config.trusted_proxies.iter().any(|proxies| proxies.contains(&address)) {
            let parse =
                |hop: &str| hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|socket| socket.ip())).ok();
            let Some(hop) = hops.next().and_then(parse) else { break };
            address = hop.to_canonical();
        }
        Ok(Self(subscriber_address(address)))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Scope {
    pub app: String,
    pub client_id: String,
}

impl<State: Sync> FromRequestParts<State> for Scope {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &State) -> Result<Self, Refusal> {
        let Query(scope) =
            Query::<Self>::try_from_uri(&parts.uri).map_err(|error| Refusal::invalid(error.body_text()))?;
        check_client_id(&scope.client_id).map(|()| scope)
    }
}

/// The `{id}` of a route.
pub struct PathId(pub String);

impl<State: Send + Sync> FromRequestParts<State> for PathId {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &State) -> Result<Self, Refusal> {
        let id = Path::from_request_parts(parts, state).await;
        id.map(|Path(id)| Self(id)).map_err(|error| Refusal::invalid(error.body_text()))
    }
}
