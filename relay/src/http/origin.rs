//! The origin allowlist, for requests and sockets alike.
//!
//! CORS itself is open to all, so that a page that is turned away can read why. The guard is what keeps
//! it out, and no route trusts a cookie.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::Response;
use tower_http::cors::{AllowHeaders, Any, CorsLayer};
use url::Url;

use crate::Refusal;
use crate::declaration::shortened;
use crate::relay::Shared;

pub fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(Any)
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([header::RETRY_AFTER])
        .max_age(Duration::from_secs(7200))
}

pub async fn guard(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    if let Some(origin) = request.headers().get(header::ORIGIN) {
        let origin = origin.to_str().unwrap_or_default();
        let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
        if !is_own(origin, host)
            && !shared.settings().config.origins.iter().any(|allowed| allowed.matches(origin))
        {
            let message = format!(
                "Pages of {:?} may not use this relay. Add it to `origins` in the config.",
                shortened(origin)
            );
            return Err(Refusal::new(403, "ORIGIN_NOT_ALLOWED", message));
        }
    }
    let mut response = next.run(request).await;
    response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    Ok(response)
}

/// Anyone can point a name of theirs at the relay's address, and their page then sends a matching `Host`. So a
/// name counts only if DNS has no say in it, or if a proxy has shown a certificate for it.
fn is_own(origin: &str, host: Option<&str>) -> bool {
    let is_proven = |url: Url| {
        url.scheme() == "https"
            || url.domain().is_none_or(|name| name.rsplit('.').next() == Some("localhost"))
    };
    origin.split_once("://").is_some_and(|(_, authority)| Some(authority) == host)
        && Url::parse(origin).is_ok_and(is_proven)
}
