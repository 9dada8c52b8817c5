//! The relay's configuration: parsed, then checked once into a type that cannot be wrong.

mod file;
mod limits;
mod mcp;
mod profiles;
mod source;
mod watch;

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ipnet::IpNet;
use wildmatch::WildMatch;

use self::file::Text;
pub(crate) use self::limits::Limits;
use self::source::Source;
use crate::auth::{HostTokens, Jwks};
use crate::settings::Settings;
use crate::store::{Database, PostgresSettings};
use crate::tools::mcp::McpSettings;
use crate::tools::webhook::Webhook;
use crate::{LogFormat, Profile, ServerTool};

/// What `chat-relay init` writes.
pub const CONFIG_TEMPLATE: &str = include_str!("template.toml");

/// Names the line and the fix.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    pub(crate) fn new(problem: String) -> Self {
        Self(problem)
    }
}

/// Holds secrets, so it has no `Debug`.
#[derive(Clone)]
pub struct Config {
    listen: SocketAddr,
    log_format: LogFormat,
    pub(crate) database: Database,
    pub(crate) cdn: Option<PathBuf>,
    pub(crate) retention: Option<Duration>,
    pub(crate) operator_key: Option<String>,
    pub(crate) metrics_key: Option<String>,
    pub(crate) handoff: Option<Webhook>,
    pub(crate) origins: Vec<WildMatch>,
    pub(crate) trusted_proxies: Vec<IpNet>,
    pub(crate) heartbeat: Duration,
    pub(crate) drain: Duration,
    pub(crate) host_tokens: HostTokens,
    pub(crate) anonymous: bool,
    pub(crate) limits: Limits,
    pub(crate) profiles: BTreeMap<String, Profile>,
    pub(crate) tools: Vec<ServerTool>,
    pub(crate) mcp: Vec<McpSettings>,
}

impl Config {
    /// Paths in the file are relative to its folder.
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        with_file(path, |source| Self::parse(source.text, source.folder))
    }

    /// Reads no secret, so that a backup job needs none.
    pub fn load_database(path: &Path) -> Result<Database, ConfigError> {
        with_file(path, |source| database(source, source.file()?.database, None))
    }

    /// Paths in `text` are relative to `folder`. Secrets are read from the environment now.
    pub fn parse(text: &str, folder: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let source = &Source { text, folder: folder.as_ref() };
        let file = source.file()?;
        let (host_tokens, anonymous) = auth(source, file.auth)?;
        let password = file.database_password_env.map(|variable| source.secret(&variable)).transpose()?;
        let key = |table: Option<file::Keyed>| table.map(|table| source.key(&table.key_env)).transpose();
        if let (Some(handoff), None) = (&file.handoff, &file.operator) {
            return Err(source.error(
                handoff.url.span(),
                "nobody could reply to a handoff; set `key_env` under [operator]",
            ));
        }
        let handoff =
            |hook: file::Handoff| Ok(Webhook::new(source.url(&hook.url)?, &source.secret(&hook.secret_env)?));
        Ok(Self {
            listen: file
                .listen
                .map_or(Ok(([127, 0, 0, 1], 8090).into()), |text| listen_address(source, &text))?,
            log_format: file.log_format,
            database: database(source, file.database, password)?,
            cdn: file.cdn.map(|text| cdn_folder(source, &text)).transpose()?,
            retention: file.retention_days.map(|days| seconds(days) * 24 * 3600),
            operator_key: key(file.operator)?,
            metrics_key: key(file.metrics)?,
            handoff: file.handoff.map(handoff).transpose()?,
            origins: file.origins.iter().map(|text| origin(source, text)).collect::<Result<_, _>>()?,
            trusted_proxies: file
                .trusted_proxies
                .iter()
                .map(|text| network(source, text))
                .collect::<Result<_, _>>()?,
            heartbeat: file.heartbeat_seconds.map_or(Duration::from_secs(15), seconds),
            drain: Duration::from_secs(file.drain_seconds.unwrap_or(20).into()),
            host_tokens,
            anonymous,
            limits: file.limits,
            profiles: profiles::resolve(source, file.profiles)?,
            mcp: file
                .mcp
                .into_iter()
                .map(|(name, server)| mcp::resolve(source, &name, server))
                .collect::<Result<_, _>>()?,
            tools: file
                .tools
                .into_iter()
                .map(|(name, tool)| webhook_tool(source, &name, tool))
                .collect::<Result<_, _>>()?,
        })
    }

    pub fn listen(&self) -> SocketAddr {
        self.listen
    }

    pub fn log_format(&self) -> LogFormat {
        self.log_format
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    pub(crate) fn check_reloadable_as(&self, next: &Self) -> Result<(), ConfigError> {
        let fixed =
            |config: &Self| (config.listen, config.database.clone(), config.cdn.clone(), config.log_format);
        if fixed(self) != fixed(next) {
            return Err(ConfigError(
                "`listen`, `database`, `cdn` and `log_format` change only with a restart".into(),
            ));
        }
        Ok(())
    }

    /// The checks that need every server tool, for a relay that has only those of its config.
    pub fn check(self) -> Result<(), ConfigError> {
        Settings::new(self, &[], Vec::new(), None).map(drop)
    }

    /// A token as the host would sign it, or `None` if there is no `[auth]` secret.
    pub fn sign_token(&self, subject: &str, apps: &[String], seconds: u64) -> Option<String> {
        self.host_tokens.sign(subject, apps, seconds)
    }
}

fn with_file<T>(path: &Path, read: impl FnOnce(&Source) -> Result<T, ConfigError>) -> Result<T, ConfigError> {
    let text = read_text(path)
        .map_err(|cause| ConfigError(format!("{cause}; `chat-relay init` writes a config")))?;
    read(&Source { text: &text, folder: path.parent().unwrap_or(Path::new("")) })
        .map_err(|error| ConfigError(format!("{}, {error}", path.display())))
}

fn read_text(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(format!("{} is not Unicode text; save it as UTF-8", path.display())),
    }
}

fn seconds(count: NonZeroU32) -> Duration {
    Duration::from_secs(count.get().into())
}

fn listen_address(source: &Source, text: &Text) -> Result<SocketAddr, ConfigError> {
    let address = text.get_ref().to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    address.ok_or_else(|| {
        source.error(text.span(), r#"`listen` needs an address and a port, such as "127.0.0.1:8090""#)
    })
}

fn database(source: &Source, text: Option<Text>, password: Option<String>) -> Result<Database, ConfigError> {
    let text = text.unwrap_or(Text::new(0..0, "sqlite://chat.db".into()));
    match text.get_ref().split_once("://") {
        Some(("sqlite", path)) if !path.is_empty() => Ok(Database::Sqlite(source.path(path))),
        Some(("postgres" | "postgresql", _)) => match PostgresSettings::parse(text.get_ref(), password) {
            Ok(settings) => Ok(Database::Postgres(Box::new(settings))),
            Err(cause) => Err(source.error(text.span(), format!("this is not a PostgreSQL URL: {cause}"))),
        },
        _ => Err(source.error(
            text.span(),
            r#"`database` must look like "sqlite://chat.db" or "postgres://user@host/name""#,
        )),
    }
}

fn cdn_folder(source: &Source, text: &Text) -> Result<PathBuf, ConfigError> {
    // Any other folder, such as the one with the database, must not be published by a slip.
    let folder = Some(source.path(text.get_ref())).filter(|folder| folder.join("chat-overlay.js").is_file());
    folder.ok_or_else(|| {
        source.error(text.span(), "this folder has no chat-overlay.js; name the package's dist/cdn")
    })
}

/// How the host's tokens are checked, and whether visitors need none.
fn auth(source: &Source, written: file::Auth) -> Result<(HostTokens, bool), ConfigError> {
    if let (Some(url), None) = (&written.jwks_url, &written.audience) {
        let problem =
            "these keys may also sign other applications' tokens; set `audience` to the `aud` of yours";
        return Err(source.error(url.span(), problem));
    }
    let secret = written.secret_env.map(|variable| source.key(&variable)).transpose()?;
    let jwks = written.jwks_url.map(|url| source.url(&url)).transpose()?.map(|url| Arc::new(Jwks::new(url)));
    let has_users = secret.is_some() || jwks.is_some();
    let anonymous = match written.anonymous {
        Some(allowed) if !allowed.get_ref() && !has_users => {
            return Err(source.error(
                allowed.span(),
                "nobody could sign in; set `secret_env` or `jwks_url`, or allow visitors",
            ));
        }
        allowed => allowed.map_or(!has_users, toml::Spanned::into_inner),
    };
    Ok((HostTokens { secret, jwks, issuer: written.issuer, audience: written.audience }, anonymous))
}

/// In the form that browsers send: lower case, and without a default port or a slash.
fn origin(source: &Source, text: &Text) -> Result<WildMatch, ConfigError> {
    if text.get_ref() == "*" {
        return Ok(WildMatch::new("*"));
    }
    let url = source.url(text)?;
    let origin = url.origin().ascii_serialization();
    let host = url.host_str().unwrap_or_default();
    if url.path() != "/" || host.strip_prefix("*.").unwrap_or(host).contains('*') {
        let problem = r#"an origin has no path, and `*` only for subdomains, as in "https://*.shop.example""#;
        return Err(source.error(text.span(), problem));
    }
    Ok(WildMatch::new(&origin))
}

fn network(source: &Source, text: &Text) -> Result<IpNet, ConfigError> {
    let network = text.get_ref().parse().or_else(|_| text.get_ref().parse::<IpAddr>().map(IpNet::from));
    network
        .map_err(|_| source.error(text.span(), r#"a proxy is an address or a range, such as "10.0.0.0/8""#))
}

fn webhook_tool(source: &Source, name: &Text, written: file::Tool) -> Result<ServerTool, ConfigError> {
    let mut tool = Webhook::new(source.url(&written.url)?, &source.secret(&written.secret_env)?)
        .into_tool(name.get_ref(), &written.description, written.input)
        .map_err(|error| source.error(name.span(), error))?;
    tool.read_only = written.read_only;
    if written.show_output == Some(false) {
        tool = tool.hide_output();
    }
    if let Some(approval) = written.approval {
        tool = tool.approval(approval == file::Approval::Always);
    }
    if let Some(timeout) = written.timeout_seconds {
        tool = tool.timeout(seconds(timeout));
    }
    Ok(tool)
}
