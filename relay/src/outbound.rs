//! Requests to the integrator's own servers.

use std::sync::OnceLock;
use std::time::Duration;

pub const MAX_BODY_BYTES: usize = 1024 * 1024;
/// Firewalls commonly refuse a request that has none, and reqwest sends none.
pub const USER_AGENT: &str = concat!("chat-relay/", env!("CARGO_PKG_VERSION"));

/// Follows no redirect, which would carry a signed body to an address that the config does not name.
pub fn client() -> reqwest::Result<&'static reqwest::Client> {
    static CLIENT: OnceLock<reqwest::Client> = OnceLock::new();
    if let Some(client) = CLIENT.get() {
        return Ok(client);
    }
    let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    let client = builder.user_agent(USER_AGENT).connect_timeout(Duration::from_secs(10)).build()?;
    Ok(CLIENT.get_or_init(|| client))
}

/// The body as text, or `None` if it is over [`MAX_BODY_BYTES`].
pub async fn read(mut response: reqwest::Response) -> reqwest::Result<Option<String>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_BODY_BYTES {
            return Ok(None);
        }
    }
    Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}
