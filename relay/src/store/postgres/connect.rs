//! Connections to PostgreSQL, and bringing its tables to the current format.

use std::error::Error;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Client, Manager, Pool};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::Row;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::store::{StoreError, pending};

const MIGRATIONS: [&str; 1] = [include_str!("1.sql")];
const POOL_SIZE: usize = 8;
/// A database that hangs must give a 503, not a request that hangs with it.
const PATIENCE: Duration = Duration::from_secs(8);
const DEADLOCK_ATTEMPTS: usize = 3;

/// May hold a password, so it has no `Debug`.
#[derive(Clone, PartialEq)]
pub struct PostgresSettings(pub(super) tokio_postgres::Config);

impl PostgresSettings {
    pub fn parse(url: &str, password: Option<String>) -> Result<Self, String> {
        // Hosted databases give out these modes. tokio-postgres lacks them, but we always verify.
        let url = url
            .replace("sslmode=verify-full", "sslmode=require")
            .replace("sslmode=verify-ca", "sslmode=require");
        let mut config: tokio_postgres::Config = url.parse().map_err(|error| describe(&error))?;
        if let Some(password) = password {
            config.password(password);
        }
        let is_remote = |host: &Host| matches!(host, Host::Tcp(name) if name != "localhost" && !name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()));
        // Certificates are always verified, and a local server's is self-signed as a rule.
        if config.get_ssl_mode() == SslMode::Prefer && !config.get_hosts().iter().any(is_remote) {
            config.ssl_mode(SslMode::Disable);
        } else if !url.contains("sslmode=") {
            // The default, `prefer`, sends conversations in the clear to whoever claims to have no TLS.
            config.ssl_mode(SslMode::Require);
        }
        config
            .application_name("chat-relay")
            .connect_timeout(PATIENCE)
            .keepalives_idle(Duration::from_secs(30));
        Ok(Self(config))
    }

    pub(super) fn tls(&self) -> Result<MakeRustlsConnect, rustls::Error> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder =
            rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let builder = match self.0.get_ssl_mode() {
            // Loading the system's certificates would only cost memory.
            SslMode::Disable => builder.with_root_certificates(rustls::RootCertStore::empty()),
            _ => builder.with_platform_verifier()?,
        };
        Ok(MakeRustlsConnect::new(builder.with_no_client_auth()))
    }
}

#[derive(Clone)]
pub struct Connections(Pool);

impl Connections {
    pub async fn open(
        settings: &PostgresSettings,
        tls: MakeRustlsConnect,
    ) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let pool = Pool::builder(Manager::new(settings.0.clone(), tls)).max_size(POOL_SIZE).build()?;
        let mut client = pool.get().await.map_err(|error| match describe(&error) {
            cause if cause.contains("does not support TLS") => {
                format!("{cause}; on a network that you trust, add `?sslmode=disable` to `database`")
            }
            cause => cause,
        })?;
        migrate(&mut client).await?;
        Ok(Self(pool))
    }

    /// Runs one statement as a transaction of its own.
    pub async fn query(&self, sql: &str, parameters: &[&(dyn ToSql + Sync)]) -> Result<Vec<Row>, StoreError> {
        let deadline = tokio::time::Instant::now() + PATIENCE;
        let too_slow = || StoreError::Unavailable("PostgreSQL did not answer in time".into());
        let client = tokio::time::timeout_at(deadline, self.0.get())
            .await
            .map_err(|_| too_slow())?
            .map_err(|error| unavailable(&error))?;
        let querying = async {
            let mut attempts = 1;
            loop {
                match client.query(&client.prepare_cached(sql).await?, parameters).await {
                    Err(error)
                        if error.code() == Some(&SqlState::T_R_DEADLOCK_DETECTED)
                            && attempts < DEADLOCK_ATTEMPTS =>
                    {
                        attempts += 1
                    }
                    outcome => return outcome,
                }
            }
        };
        match tokio::time::timeout_at(deadline, querying).await {
            Ok(Ok(rows)) => Ok(rows),
            // The connection may hang, or lead to a server that has become a read-only standby.
            failed => {
                drop(Client::take(client));
                Err(failed.ok().and_then(Result::err).map_or_else(too_slow, |error| unavailable(&error)))
            }
        }
    }
}

async fn migrate(client: &mut Client) -> Result<(), Box<dyn Error + Send + Sync>> {
    let create = "CREATE TABLE IF NOT EXISTS chat_format AS SELECT 0 AS version";
    // When two relays start at once, one of them fails here because the other has just made the table.
    if client.batch_execute(create).await.is_err() {
        client.batch_execute(create).await?;
    }
    let transaction = client.transaction().await?;
    let version: i32 = transaction.query_one("SELECT version FROM chat_format FOR UPDATE", &[]).await?.get(0);
    for migration in pending(&MIGRATIONS, version as usize)? {
        transaction.batch_execute(migration).await?;
    }
    transaction.execute("UPDATE chat_format SET version = $1", &[&(MIGRATIONS.len() as i32)]).await?;
    Ok(transaction.commit().await?)
}

pub fn unavailable(error: &(dyn Error + 'static)) -> StoreError {
    StoreError::Unavailable(format!("PostgreSQL: {}", describe(error)))
}

/// The root cause. Of a server's error only the headline, as its details can quote a row.
fn describe(error: &(dyn Error + 'static)) -> String {
    match (error.downcast_ref::<tokio_postgres::error::DbError>(), error.source()) {
        (Some(refusal), _) => refusal.message().into(),
        (None, Some(cause)) => describe(cause),
        (None, None) => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_database_on_another_machine_needs_tls_unless_the_url_says_otherwise() {
        for (place, mode) in [
            ("db.example/chat", SslMode::Require),
            ("db.example/chat?sslmode=verify-full", SslMode::Require),
            ("db.example/chat?sslmode=disable", SslMode::Disable),
            ("db.example/chat?sslmode=prefer", SslMode::Prefer),
            ("127.0.0.1/chat", SslMode::Disable),
            ("localhost/chat?sslmode=verify-ca", SslMode::Require),
        ] {
            let settings = PostgresSettings::parse(&format!("postgres://chat@{place}"), None).unwrap();
            assert_eq!(settings.0.get_ssl_mode(), mode, "{place}");
        }
    }
}
