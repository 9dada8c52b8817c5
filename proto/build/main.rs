//! Compiles the `.proto` files into prost types and their protobuf-JSON codec. Needs no `protoc`.

mod codec;

use std::error::Error;
use std::path::PathBuf;

const FILES: [&str; 4] = [
    "sessionstream/v1/transport.proto",
    "chatoverlay/v1/timeline.proto",
    "chatoverlay/v1/commands.proto",
    "chatoverlay/v1/events.proto",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(FILES, ["proto"])?;
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    for package in ["sessionstream.v1", "chatoverlay.v1"] {
        std::fs::write(out.join(format!("{package}.wire.rs")), codec::generate(&descriptors, package))?;
    }
    prost_build::Config::new()
        .extern_path(".google.protobuf.Value", "crate::Json")
        .extern_path(".google.protobuf.Any", "crate::Json")
        .compile_well_known_types()
        .extern_path(".google.protobuf", "::prost_types")
        .compile_fds(descriptors)?;
    Ok(())
}
