//! Generates the JavaScript glue of one WASM module.
//!
//! The generator must match the `wasm-bindgen` crate exactly. As a workspace member it is held to
//! that by `Cargo.lock`, and nobody has to install a matching command line.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [module, folder, name] = arguments.as_slice() else {
        return Err("usage: chat-bindgen MODULE.wasm OUT_FOLDER NAME".into());
    };
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(module)
        .out_name(name)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_producers_section(true)
        .generate(folder)?;
    Ok(())
}
