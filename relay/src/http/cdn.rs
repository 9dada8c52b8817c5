//! Serves the script and its files, for sites that have no CDN.

use std::path::Path;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderValue, header};
use axum::middleware::{self, Next};
use axum::response::Response;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::services::ServeDir;

/// These files have a hash of their content in their name.
const HASHED_PREFIX: &str = "/chat-overlay-";

pub fn routes(folder: &Path) -> Router {
    Router::new()
        .fallback_service(ServeDir::new(folder).precompressed_br().append_index_html_on_directories(false))
        .layer(middleware::from_fn(add_headers))
        .layer(CompressionLayer::new().quality(CompressionLevel::Precise(6)))
}

async fn add_headers(request: Request, next: Next) -> Response {
    let changes = !request.uri().path().starts_with(HASHED_PREFIX);
    let mut response = next.run(request).await;
    let caching = match response.status().as_u16() {
        400.. => "no-store",
        _ if changes => "public, max-age=300",
        _ => "public, max-age=31536000, immutable",
    };
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static(caching));
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    headers.insert("cross-origin-resource-policy", HeaderValue::from_static("cross-origin"));
    response
}
