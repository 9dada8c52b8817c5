//! The demo site: a shop, a widget gallery and a notes app, on the relay as a library.

mod api;
mod art;
mod assistant;
mod cart;
mod catalog;
mod pages;
mod props;
mod search;
mod tools;

use std::error::Error;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use axum::Router;
use axum::extract::State;
use axum::response::Redirect;
use axum::routing::get;
use chat_relay::{Config, Relay};
use clap::Parser;
use tokio::net::TcpListener;
use tower_http::services::ServeDir;

use crate::catalog::Catalog;

/// The demo runs from its checkout, and reads its files there.
const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

type Shop = State<&'static Catalog>;

/// Serves the Chat Overlay demo on this machine.
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    model: assistant::ModelArgs,
    /// 0 takes a free port
    #[arg(long, default_value_t = 8090)]
    port: u16,
    /// The built package
    #[arg(long, default_value = "dist")]
    dist: PathBuf,
    /// The SQLite file that holds the conversations
    #[arg(long, default_value = "demo.db")]
    database: PathBuf,
    /// Products to sell in place of demo/data/catalog.toml
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
}

fn read_catalog(path: &Path) -> Result<Catalog, Box<dyn Error>> {
    Ok(toml::from_str(&std::fs::read_to_string(path)?)?)
}

fn site(catalog: &'static Catalog, cdn: &Path) -> Router {
    let folder = Path::new(FOLDER);
    pages::routes()
        .nest("/api", api::routes())
        .route("/art/{drawing}/{colour}", get(art::paint))
        .nest_service("/overlay", ServeDir::new(cdn))
        .nest_service("/static", ServeDir::new(folder.join("public")))
        // The notes app has relative URLs, so it needs the slash.
        .route("/notes", get(async || Redirect::to("/notes/")))
        .nest_service("/notes/", ServeDir::new(folder.join("notes/dist")))
        .with_state(catalog)
}

async fn run(args: Args) -> Result<(), Box<dyn Error>> {
    let folder = Path::new(FOLDER);
    let cdn = args.dist.join("cdn");
    if !cdn.join("chat-overlay.js").is_file() {
        return Err(
            format!("{} has no chat-overlay.js. Run `npm start`, or pass --dist.", cdn.display()).into()
        );
    }
    let path = args.catalog.unwrap_or_else(|| folder.join("data/catalog.toml"));
    let catalog = read_catalog(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let catalog = &*Box::leak(Box::new(catalog));

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port))
        .await
        .map_err(|error| format!("Cannot listen on port {}: {error}. Pass another --port.", args.port))?;
    let database = format!("sqlite://{}", std::path::absolute(&args.database)?.display());
    let config = Config::parse(&args.model.relay_config(&database), folder)?;
    let builder =
        tools::all(catalog)?.into_iter().fold(Relay::builder(config), |builder, tool| builder.tool(tool));
    let relay = builder.build().await?;

    println!("The demo is at http://localhost:{}", listener.local_addr()?.port());
    relay.serve(listener, site(catalog, &cdn), chat_relay::shutdown_signal()).await?;
    Ok(())
}

#[tokio::main]
async fn main() -> ExitCode {
    chat_relay::init_logs();
    match run(Args::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
