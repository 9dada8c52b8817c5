//! A relay in this process, and one peer that stands for every server that it calls.

use std::net::SocketAddr;

use chat_relay::provider::{self, ModelRequest, ModelStream, Prompt, ProviderKind, ProviderSettings, Turn};
use chat_relay::{Config, Relay};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

/// Secrets are read from the environment, where Cargo has put this one.
pub const SECRET: &str = env!("CARGO_PKG_DESCRIPTION");
const BASE: &str = r#"
    operator.key_env = "SECRET"
    metrics.key_env = "SECRET"
    auth.secret_env = "SECRET"
    limits.messages_per_minute = 100_000
    profiles.default.provider = "openai-chat"
    profiles.default.model = "some-model"
    profiles.default.base_url = "http://PEER"
"#;

pub struct Stage {
    pub folder: TempDir,
    pub token: String,
    pub shutdown: CancellationToken,
    pub ended: CancellationToken,
    address: SocketAddr,
    peer: TcpListener,
}

impl Stage {
    /// In `config`, PEER is the peer's address. Requests wait until the relay has started.
    pub async fn start(config: &str) -> Self {
        let bind = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (listener, peer, folder) = (bind().await, bind().await, tempfile::tempdir().unwrap());
        let text = format!("{BASE}{config}")
            .replace("PEER", &peer.local_addr().unwrap().to_string())
            .replace("SECRET", "CARGO_PKG_DESCRIPTION");
        let config = Config::parse(&text, &folder).unwrap();
        let (token, address) =
            (config.sign_token("u1", &[], 1 << 30).unwrap(), listener.local_addr().unwrap());
        let (shutdown, ended) = (CancellationToken::new(), CancellationToken::new());
        let (asked, end) = (shutdown.clone().cancelled_owned(), ended.clone());
        tokio::spawn(async move {
            let relay = Relay::builder(config).build().await.unwrap();
            relay.serve(listener, axum::Router::new(), asked).await.unwrap();
            end.cancel();
        });
        Self { folder, token, shutdown, ended, address, peer }
    }

    pub async fn send(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).await.unwrap();
        stream.write_all(text.as_bytes()).await.unwrap();
        stream
    }

    /// Sends a request whose body lacks `missing` bytes.
    pub async fn request(&self, line: &str, token: &str, body: &str, missing: usize) -> TcpStream {
        let length = body.len() + missing;
        let headers =
            format!("authorization: Bearer {token}\r\ncontent-length: {length}\r\nconnection: close");
        self.send(&format!("{line} HTTP/1.1\r\n{headers}\r\n\r\n{body}")).await
    }

    pub async fn get(&self, path: &str, token: &str) -> String {
        rest(self.request(&format!("GET {path}"), token, "", 0).await).await
    }

    pub async fn snapshot(&self) -> String {
        self.get("/assistant/sessions/s1", &self.token).await
    }

    pub async fn command(&self, name: &str, payload: Value) {
        let body = json!({ "id": name, "name": name, "sessionId": "s1", "payload": payload }).to_string();
        let answer = rest(self.request("POST /assistant/commands", &self.token, &body, 0).await).await;
        assert!(answer.starts_with("HTTP/1.1 202"), "{answer}");
    }

    /// The next connection that the relay makes, once it has sent something.
    pub async fn called(&self) -> TcpStream {
        let (stream, _) = self.peer.accept().await.unwrap();
        stream.peek(&mut [0]).await.unwrap();
        stream
    }

    /// The model's connection for a new message.
    pub async fn asked(&self) -> TcpStream {
        self.command("chat.submit", json!({ "text": "hi" })).await;
        self.called().await
    }

    /// A reply from the peer that is read on this thread. The relay's own readers have the real clock.
    pub fn model(&self, scheme: &str) -> ModelStream {
        let model = provider::connect(ProviderSettings {
            kind: ProviderKind::OpenAiChat,
            model: "some-model".into(),
            base_url: Some(format!("{scheme}://{}", self.peer.local_addr().unwrap())),
            api_key: None,
            script: None,
            max_output_tokens: None,
            context_tokens: None,
            reasoning: None,
            first_token_timeout: provider::DEFAULT_FIRST_TOKEN_TIMEOUT,
            silence_timeout: provider::DEFAULT_SILENCE_TIMEOUT,
        });
        let history = vec![Turn::User(Prompt { text: "hi".into(), ..Prompt::default() }).into()];
        model.unwrap().stream(ModelRequest { history, ..ModelRequest::default() })
    }

    /// Answers the next call with JSON.
    pub async fn serve(&self, status: u16, body: Value) {
        let head = format!("HTTP/1.1 {status} Status\r\ncontent-type: application/json");
        respond(self.called().await, &head, &body.to_string()).await;
    }
}

/// Returns once the relay has read the answer and hung up.
pub async fn respond(mut stream: TcpStream, head: &str, body: &str) {
    let text = format!("{head}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}", body.len());
    stream.write_all(text.as_bytes()).await.unwrap();
    rest(stream).await;
}

/// All that comes until the relay hangs up.
pub async fn rest(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).await.ok();
    String::from_utf8_lossy(&bytes).into()
}
