//! Each timeout of docs/limits.md: just before it, just after it and long after it, on a paused clock.

#![expect(clippy::async_yields_async, reason = "a row begins a wait, and hands it over to be watched")]

mod clock;
mod pages;
#[path = "../support/postgres.rs"]
mod postgres;
mod stage;

use std::rc::Rc;

use chat_relay::provider::ModelStream;
use futures::future::LocalBoxFuture;
use futures::{FutureExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::{LocalSet, spawn_local};

use self::clock::{pass, settle, until};
use self::stage::{SECRET, Stage, respond, rest};

const MARGIN: f64 = 0.05;
#[cfg(target_os = "linux")]
const MAX_MEMORY_BYTES: u64 = 2 << 30;
const STREAM: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream";
const HOOK: &str = r#"tools.look = { url = "http://PEER", secret_env = "SECRET", read_only = true }"#;
const JWKS: &str = "auth.jwks_url = 'http://PEER'\nauth.audience = 'chat'";
const MCP: &str =
    "mcp.shop = { url = 'http://PEER', tools = ['*'] }\nprofiles.default.commands = ['shop.look']";
/// It holds a connection to the peer for as long as it lives.
const MUTE_CHILD: &str = r#"[mcp.shop]
    command = "node"
    args = ["-e", "net.connect(...'PEER'.split(':').reverse()).resume().write('here')"]
    tools = ["*"]"#;
/// Its header is `{"alg":"EdDSA"}`.
const SIGNED_ELSEWHERE: &str = "eyJhbGciOiJFZERTQSJ9.e30.AAAA";

/// Resolves when the relay has stopped waiting, to what it then said.
type Wait = LocalBoxFuture<'static, String>;

/// `told` must then be in what the relay said, or come to be in the conversation.
async fn lasts(seconds: f64, config: &str, told: &str, begin: impl AsyncFn(Rc<Stage>) -> Wait) {
    #[cfg(target_os = "linux")]
    rlimit::Resource::DATA.set(MAX_MEMORY_BYTES, MAX_MEMORY_BYTES).unwrap();
    let _held = clock::hold();
    for over in [2.0 * MARGIN, 1000.0 * seconds] {
        let trial = async {
            let stage = Rc::new(Stage::start(config).await);
            let wait = spawn_local(begin(stage.clone()).await);
            pass(seconds - MARGIN).await;
            assert!(!wait.is_finished(), "it ended early: {:?}", wait.await);
            pass(over).await;
            until("it ends", async || wait.is_finished()).await;
            if !wait.await.unwrap().contains(told) {
                until(told, async || stage.snapshot().await.contains(told)).await;
            }
        };
        LocalSet::new().run_until(trial).await;
    }
}

macro_rules! timeouts {
    ($($name:ident: $seconds:expr, $config:expr, $told:expr, |$stage:ident| $begin:expr;)*) => {$(
        #[tokio::test(start_paused = true)]
        async fn $name() {
            lasts(f64::from($seconds), $config, $told, async |$stage| $begin).await;
        }
    )*};
}

timeouts! {
    headers_get_75_seconds: 75, "", "", |stage| hang_up(&stage, stage.send("GET /healthz HTTP/1.1\r\n").await).await;
    a_kept_connection_may_idle_for_75_seconds: 75, "", "200 OK", |stage| {
        hang_up(&stage, stage.send("GET /healthz HTTP/1.1\r\n\r\n").await).await
    };
    a_body_gets_a_minute: 60, "", "REQUEST_TIMEOUT", |stage| stall(&stage, "commands", &stage.token).await;
    a_refused_body_is_awaited_for_a_minute: 60, "", "UNAUTHORIZED", |stage| stall(&stage, "commands", "bad").await;
    a_file_gets_five_minutes: 300, "", "REQUEST_TIMEOUT", |stage| {
        stall(&stage, "sessions/s1/attachments/a?name=a", &stage.token).await
    };
    a_socket_closes_one_heartbeat_after_its_second_unanswered_ping: 15, "", r#"{"nonce":"2"}"#, |stage| {
        let upgrade = "upgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-version: 13\r\nsec-websocket-key: a2V5";
        let head = format!("GET /assistant/ws HTTP/1.1\r\nauthorization: Bearer {}\r\n{upgrade}", stage.token);
        let mut socket = stage.send(&format!("{head}\r\n\r\n")).await;
        socket.read_u8().await.unwrap();
        pass(15.002).await;
        pass(15.002).await;
        rest(socket).boxed_local()
    };
    an_unused_conversation_leaves_memory_after_30_seconds: 30, "", "", |stage| {
        stage.command("chat.stop", Value::Null).await;
        when(async move { until("no room", async || stage.get("/metrics", SECRET).await.contains("chat_sessions 0")).await })
    };
    so_does_one_that_a_page_only_follows: 30, "", "", |stage| {
        let mut page = stage.request("GET /assistant/sessions/s1/events", &stage.token, "", 0).await;
        page.read_u8().await.unwrap();
        stage.command("chat.stop", Value::Null).await;
        when(async move {
            until("a rest", async || stage.get("/metrics", SECRET).await.contains("chat_resting_sessions 1")).await;
            drop(page)
        })
    };

    a_model_gets_10_seconds_to_connect: 10, "", "", |stage| {
        spawn_local(last_word(stage.model("https")));
        rest(stage.called().await).boxed_local()
    };
    the_first_token_gets_two_minutes: 120, "", "first-token timeout", |stage| {
        let (end, model) = (spawn_local(last_word(stage.model("http"))), stage.called().await);
        async move { (end.await.unwrap(), model).0 }.boxed_local()
    };
    a_model_may_fall_silent_for_a_minute: 60, "", "silence timeout", |stage| {
        let mut reply = stage.model("http");
        let (_, model) = tokio::join!(reply.next(), async {
            let (mut model, text) = (stage.called().await, event(json!({ "content": "Hel" }), None));
            model.write_all(format!("{STREAM}\r\n\r\n{text}").as_bytes()).await.unwrap();
            model
        });
        async move { (last_word(reply).await, model).0 }.boxed_local()
    };
    a_provider_may_ask_for_a_wait_of_20_seconds: 20, "", "", |stage| {
        spawn_local(last_word(stage.model("http")));
        respond(stage.called().await, "HTTP/1.1 429 Busy\r\nretry-after: 20", "{}").await;
        next_call(stage)
    };

    a_server_tool_gets_30_seconds: 30, HOOK, "TIMEOUT", |stage| call(&stage, "look").await;
    a_webhook_gets_10_seconds_to_connect: 10, &HOOK.replace("http:", "https:"), "SERVER_UNAVAILABLE", |stage| {
        call(&stage, "look").await
    };
    a_summary_gets_three_minutes: 180, HOOK, "TIMEOUT", |stage| {
        call(&stage, "conversation__summarize").await
    };
    a_handoff_notice_gets_10_seconds: 10, "handoff = { url = 'http://PEER', secret_env = 'SECRET' }", "", |stage| {
        stage.command("handoff.request", json!({})).await;
        rest(stage.called().await).boxed_local()
    };

    a_jwks_gets_5_seconds: 5, JWKS, "503", |stage| {
        let caller = stage.request("GET /assistant/me", SIGNED_ELSEWHERE, "", 0).await;
        let host = stage.called().await;
        async move { (rest(caller).await, host).0 }.boxed_local()
    };
    known_keys_are_fetched_again_after_five_minutes: 300, JWKS, "", |stage| {
        let keys = json!({ "keys": [{ "kty": "OKP", "crv": "Ed25519", "x": "A".repeat(43) }] });
        tokio::join!(stage.get("/assistant/me", SIGNED_ELSEWHERE), stage.serve(200, keys));
        let asking = stage.clone();
        spawn_local(async move {
            loop {
                asking.get("/assistant/me", SIGNED_ELSEWHERE).await;
            }
        });
        next_call(stage)
    };

    the_start_waits_5_seconds_for_an_mcp_server: 5, MCP, "200 OK", |stage| {
        let server = stage.called().await;
        async move { (stage.get("/healthz", "").await, server).0 }.boxed_local()
    };
    an_mcp_handshake_gets_a_minute: 60, MUTE_CHILD, "", |stage| rest(stage.called().await).boxed_local();
    an_mcp_listing_gets_30_seconds: 30, MCP, "tools/list", |stage| {
        shake_hands(&stage).await;
        rest(stage.called().await).boxed_local()
    };
    mcp_tools_are_listed_again_after_a_minute: 60, MCP, "", |stage| {
        list_tools(&stage).await;
        next_call(stage)
    };
    a_call_waits_3_seconds_for_an_mcp_server: 3, MCP, "", |stage| {
        list_tools(&stage).await;
        pass(61.0).await;
        stage.serve(500, Value::Null).await;
        settle().await;
        stage.command("shop.look", json!({})).await;
        when(async move { until("a result", async || stage.snapshot().await.contains("SERVER_UNAVAILABLE")).await })
    };
    pauses_between_attempts_at_an_mcp_server_grow_to_15_seconds: 14.75, MCP, "", |stage| {
        for _ in 0..8 {
            stage.serve(500, Value::Null).await;
            pass(0.251).await;
            pass(15.0).await;
        }
        stage.serve(500, Value::Null).await;
        pass(0.251).await;
        next_call(stage)
    };

    running_answers_get_20_seconds_at_shutdown: 20, "", "", |stage| {
        let model = stage.asked().await;
        stage.shutdown.cancel();
        rest(model).boxed_local()
    };
    connections_then_get_2_seconds: 2, "", "", |stage| {
        let stalled = stall(&stage, "commands", &stage.token).await;
        stage.shutdown.cancel();
        when(async move { (stage.ended.cancelled().await, stalled).0 })
    };
}

#[tokio::test(start_paused = true)]
async fn a_postgres_statement_gets_8_seconds() {
    postgres::with_postgres(async |url| {
        lasts(8.0, &format!("database = '{url}'"), "503", async |stage| {
            stage.snapshot().await;
            let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
            spawn_local(connection);
            client.batch_execute("BEGIN; LOCK chat_sessions").await.unwrap();
            let listing = stage.request("GET /assistant/sessions", &stage.token, "", 0).await;
            let answer = hang_up(&stage, listing).await;
            async move { (answer.await, client).0 }.boxed_local()
        })
        .await
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_file_that_no_message_names_is_kept_for_a_day() {
    let (_held, stage) = (clock::hold(), Stage::start("").await);
    let path = |minutes: i64| format!("/assistant/sessions/s1/attachments/{minutes}?name=a");
    let ages = [24 * 60 - 1, 24 * 60 + 1, 1 << 20];
    for minutes in ages {
        rest(stage.request(&format!("POST {}", path(minutes)), &stage.token, "text", 0).await).await;
    }
    let database = rusqlite::Connection::open(stage.folder.path().join("chat.db")).unwrap();
    database.execute("UPDATE files SET unsent_since = unsent_since - id * 60000", []).unwrap();
    let is_kept = async |minutes| stage.get(&path(minutes), &stage.token).await.starts_with("HTTP/1.1 200");
    until("the hourly sweep", async || (pass(60.002).await, !is_kept(ages[1]).await).1).await;
    assert_eq!([is_kept(ages[0]).await, is_kept(ages[2]).await], [true, false]);
}

fn when(happening: impl Future<Output = ()> + 'static) -> Wait {
    happening.map(|()| String::new()).boxed_local()
}

async fn last_word(reply: ModelStream) -> String {
    format!("{:?}", reply.collect::<Vec<_>>().await.pop())
}

fn next_call(stage: Rc<Stage>) -> Wait {
    when(async move { drop(stage.called().await) })
}

/// Connections are taken in turn, so once a later one is answered the relay is waiting on this one.
async fn hang_up(stage: &Stage, stream: TcpStream) -> Wait {
    stage.get("/healthz", "").await;
    rest(stream).boxed_local()
}

async fn stall(stage: &Stage, path: &str, token: &str) -> Wait {
    hang_up(stage, stage.request(&format!("POST /assistant/{path}"), token, "{", 1).await).await
}

fn event(delta: Value, finish: Option<&str>) -> String {
    format!("data: {}\n\n", json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }] }))
}

/// Has the model call that tool, whose server never answers.
async fn call(stage: &Stage, name: &str) -> Wait {
    let calls = json!({ "tool_calls": [{ "index": 0, "id": "c1", "function": { "name": name, "arguments": "{}" } }] });
    respond(stage.asked().await, STREAM, &(event(calls, Some("tool_calls")) + "data: [DONE]\n\n")).await;
    rest(stage.called().await).boxed_local()
}

async fn shake_hands(stage: &Stage) {
    let server = json!({ "name": "shop", "version": "1" });
    let result =
        json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": server });
    stage.serve(200, json!({ "jsonrpc": "2.0", "id": 0, "result": result })).await;
    stage.serve(202, Value::Null).await;
}

/// Returns when the wait for the next listing begins.
async fn list_tools(stage: &Stage) {
    shake_hands(stage).await;
    let tools = json!([{ "name": "look", "inputSchema": { "type": "object" } }]);
    stage.serve(200, json!({ "jsonrpc": "2.0", "id": 1, "result": { "tools": tools } })).await;
    stage.snapshot().await;
    pass(0.251).await;
}
