//! Opens one MCP session, over streamable HTTP or with a child process.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{NotificationContext, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{ClientHandler, RoleClient, ServiceExt};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, Command};
use tokio::sync::{Notify, oneshot};

use super::Transport;
use crate::outbound;

/// All that a child is given unasked. Windows programs cannot open a socket without the second.
const INHERITED: [&str; 2] = ["PATH", "SYSTEMROOT"];
/// The library's 16 would let a few slow calls hold up every other visitor's.
const MAX_CONCURRENT_CALLS: usize = 1024;
const MAX_STARTUP_OUTPUT_BYTES: u64 = 2000;

pub type Session = RunningService<RoleClient, Client>;

pub struct Client {
    pub tools_changed: Arc<Notify>,
}

impl ClientHandler for Client {
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }

    fn get_info(&self) -> ClientConfig {
        let name = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        let mut config = ClientConfig::new(ClientCapabilities::default(), name);
        config.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        config
    }
}

pub async fn open(transport: &Transport, client: Client) -> Result<Session, String> {
    match transport {
        Transport::Http { url, token } => {
            let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                .max_concurrent_requests(MAX_CONCURRENT_CALLS);
            config.auth_header.clone_from(token);
            let http = outbound::client().map_err(|error| error.to_string())?.clone();
            let transport = StreamableHttpClientTransport::with_client(http, config);
            client.serve(transport).await.map_err(|error| error.to_string())
        }
        Transport::Child { program, args, folder, variables } => {
            let inherited = INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
            let mut command = Command::new(program);
            command.args(args).current_dir(folder).kill_on_drop(true);
            command.env_clear().envs(inherited).envs(variables.clone());
            let (child, stderr) = TokioChildProcess::builder(command)
                .stderr(Stdio::piped())
                .spawn()
                .map_err(|error| format!("cannot start {}: {error}", program.display()))?;
            let first_output = drain(stderr.expect("it is piped"));
            match client.serve(child).await {
                Ok(session) => Ok(session),
                Err(error) => match tokio::time::timeout(Duration::from_secs(1), first_output).await {
                    Ok(Ok(output)) if !output.is_empty() => Err(format!("{error}; it wrote: {output}")),
                    _ => Err(error.to_string()),
                },
            }
        }
    }
}

/// Keeps the start, which tells why a server did not come up. The rest may quote conversations.
fn drain(mut stderr: ChildStderr) -> oneshot::Receiver<String> {
    let (sender, first_output) = oneshot::channel();
    tokio::spawn(async move {
        let mut start = Vec::new();
        (&mut stderr).take(MAX_STARTUP_OUTPUT_BYTES).read_to_end(&mut start).await.ok();
        sender.send(String::from_utf8_lossy(&start).trim().into()).ok();
        tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await.ok();
    });
    first_output
}
