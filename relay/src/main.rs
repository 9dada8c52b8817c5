//! The `chat-relay` command line.

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use chat_relay::store::{Database, backup};
use chat_relay::{CONFIG_TEMPLATE, Config, Relay};
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The config file
    #[arg(long, short, global = true, default_value = "relay.toml")]
    config: PathBuf,
}

#[derive(Subcommand)]
enum Command {
    /// Runs the relay until Ctrl-C or SIGTERM
    Serve,
    /// Writes a commented config
    Init,
    /// Checks the config, its files and its secrets, without calling anything
    Check,
    /// Copies the SQLite database, while the relay runs
    Backup {
        /// The new file
        to: PathBuf,
    },
    /// Signs a token for tests with the [auth] secret
    Token {
        /// The user
        #[arg(long, visible_alias = "sub", default_value = "test-user")]
        subject: String,
        /// A profile that it may use, beside the public ones; can be repeated
        #[arg(long = "app")]
        apps: Vec<String>,
        /// How long it is valid
        #[arg(long, default_value_t = 3600)]
        seconds: u64,
    },
}

#[tokio::main]
async fn main() -> ExitCode {
    match run(Arguments::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("chat-relay: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(Arguments { command, config: path }: Arguments) -> Result<(), Box<dyn Error>> {
    match command {
        Command::Serve => serve(&path).await?,
        Command::Init => init(&path)?,
        Command::Check => {
            Config::load(&path)?.check()?;
            println!("{} is valid.", path.display());
        }
        Command::Backup { to } => {
            let Database::Sqlite(database) = Config::load_database(&path)? else {
                return Err("this relay uses PostgreSQL; back it up with pg_dump".into());
            };
            backup(&database, &to)
                .map_err(|error| format!("cannot back up {}: {error}", database.display()))?;
            println!("Wrote {}.", to.display());
        }
        Command::Token { subject, apps, seconds } => {
            let token = Config::load(&path)?.sign_token(&subject, &apps, seconds);
            println!("{}", token.ok_or("there is no secret to sign with; set `secret_env` under [auth]")?);
        }
    }
    Ok(())
}

async fn serve(path: &Path) -> Result<(), Box<dyn Error>> {
    let config = Config::load(path)?;
    chat_relay::init_logs_as(config.log_format());
    // Each socket is an open file, and the usual soft limit is 1,024.
    rlimit::increase_nofile_limit(u64::MAX).ok();
    // A write past a file-size limit should fail as on a full disk, and not end the process.
    #[cfg(unix)]
    let _ignored = tokio::signal::unix::signal(libc::SIGXFSZ.into())?;
    let address = config.listen();
    let listener = tokio::net::TcpListener::bind(address)
        .await
        .map_err(|error| format!("cannot listen on {address}: {error}; change `listen`"))?;
    let relay = Relay::builder(config).build().await?;
    tokio::spawn(relay.watch_config(path));
    Ok(relay.serve(listener, axum::Router::new(), chat_relay::shutdown_signal()).await?)
}

fn init(path: &Path) -> Result<(), Box<dyn Error>> {
    std::fs::File::create_new(path)
        .and_then(|mut file| file.write_all(CONFIG_TEMPLATE.as_bytes()))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    println!("Wrote {0}. Start the relay with: chat-relay serve --config {0}", path.display());
    Ok(())
}
