//! The HTTP client under rig: it bounds what a provider can send and keeps keys out of URLs.

use std::time::Duration;

use axum::body::Bytes;
use futures::{Stream, StreamExt};
use reqwest::header::AUTHORIZATION;
use rig_core::http_client::{
    BoxedStream, Error, HeaderValue, HttpClientExt, LazyBody, MultipartForm, Request, Response, Result,
    StreamingResponse,
};

use crate::provider::SetupError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LINE_BYTES: usize = 4 << 20;
const STREAM_BYTES: usize = 64 << 20;

#[derive(Debug, thiserror::Error)]
#[error("the reply passed {} MiB in one event or {} MiB in all", LINE_BYTES >> 20, STREAM_BYTES >> 20)]
pub struct TooLarge;

#[derive(Clone)]
pub struct Transport {
    client: reqwest::Client,
    google_key: Option<HeaderValue>,
}

impl Transport {
    pub fn new() -> std::result::Result<Self, SetupError> {
        let client = reqwest::Client::builder()
            .user_agent(crate::outbound::USER_AGENT)
            .connect_timeout(CONNECT_TIMEOUT)
            // A redirect would carry `x-api-key` to another host.
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .map_err(|error| {
                SetupError(format!("no HTTPS client ({error:?}); install the CA certificates"))
            })?;
        Ok(Self { client, google_key: None })
    }

    /// rig puts Gemini's key in the query, where proxies log it. This sends it as a header.
    pub fn with_google_key(self, key: &str) -> Self {
        Self { google_key: HeaderValue::from_str(key).ok(), ..self }
    }

    fn prepare(&self, request: Request<Bytes>) -> Result<reqwest::Request> {
        let mut request = reqwest::Request::try_from(request).map_err(redact)?;
        if let Some(key) = &self.google_key {
            request.url_mut().set_query(Some("alt=sse"));
            request.headers_mut().insert("x-goog-api-key", key.clone());
        }
        let headers = request.headers_mut();
        for name in [AUTHORIZATION.as_str(), "x-api-key", "x-goog-api-key"] {
            match headers.get_mut(name) {
                Some(keyless) if matches!(keyless.as_bytes(), b"" | b"Bearer ") => drop(headers.remove(name)),
                Some(key) => key.set_sensitive(true),
                None => {}
            }
        }
        Ok(request)
    }
}

fn redact(error: reqwest::Error) -> Error {
    Error::instance(error.without_url())
}

fn bounded(response: reqwest::Response) -> impl Stream<Item = Result<Bytes>> {
    let (mut total, mut line) = (0, 0);
    let chunks = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(redact)?;
        total += chunk.len();
        line = chunk.iter().rev().position(|&byte| byte == b'\n').unwrap_or(line + chunk.len());
        if line > LINE_BYTES || total > STREAM_BYTES { Err(Error::instance(TooLarge)) } else { Ok(chunk) }
    });
    // Some servers leave out the blank line after their last event.
    chunks.chain(futures::stream::iter([Ok(Bytes::from_static(b"\n\n"))]))
}

impl HttpClientExt for Transport {
    fn send_streaming<T: Into<Bytes> + Send>(
        &self,
        request: Request<T>,
    ) -> impl Future<Output = Result<StreamingResponse>> + Send {
        let request = self.prepare(request.map(Into::into));
        async move {
            let response = self.client.execute(request?).await.map_err(redact)?;
            let (status, headers) = (response.status(), response.headers().clone());
            let mut streaming = Response::new(Box::pin(bounded(response)) as BoxedStream);
            (*streaming.status_mut(), *streaming.headers_mut()) = (status, headers);
            Ok(streaming)
        }
    }

    fn send<T: Into<Bytes> + Send, U: From<Bytes> + Send + 'static>(
        &self,
        _: Request<T>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static {
        only_streams()
    }

    fn send_multipart<U: From<Bytes> + Send + 'static>(
        &self,
        _: Request<MultipartForm>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static {
        only_streams()
    }
}

async fn only_streams<T>() -> Result<T> {
    Err(Error::Instance("the relay makes only streaming requests".into()))
}
