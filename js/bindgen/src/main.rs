//! Generates the JavaScript glue of one WASM module.
//!
//! The generator must match the `wasm-bindgen` crate exactly. As a workspace member it is held to
//! that by `Cargo.lock`, and nobody has to install a matching command line.

mod calls;
mod panics;
mod split;

use std::{error::Error, fs, mem, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [module, folder, name, profile] = arguments.as_slice() else {
        return Err("usage: chat-bindgen MODULE.wasm OUT_FOLDER NAME PROFILE".into());
    };
    let mut output = wasm_bindgen_cli_support::Bindgen::new()
        .input_path(module)
        .out_name(name)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_producers_section(true)
        .generate_output()?;

    if profile == "page" {
        panics::strip(output.wasm_mut());
    }

    // Each import's name ends in a hash, which does not compress and is sent twice.
    let mut renamed = Vec::new();
    for (index, import) in output.wasm_mut().imports.iter_mut().enumerate() {
        renamed.push((mem::replace(&mut import.name, format!("i{index}")), import.name.clone()));
    }
    output.emit(folder)?;

    if profile == "page" {
        let path = Path::new(folder).join(format!("{name}_bg.wasm"));
        let (runtime, validator) = split::split(&fs::read(&path)?)?;
        fs::write(path, runtime)?;
        fs::write(Path::new(folder).join("validator_bg.wasm"), validator)?;
    }

    let glue_path = Path::new(folder).join(format!("{name}.js"));
    let mut glue = fs::read_to_string(&glue_path)?;
    for (long, short) in renamed {
        let key = format!(" {long}:");
        if !glue.contains(&key) {
            return Err(format!("the glue does not define the import {long}").into());
        }
        glue = glue.replace(&key, &format!(" {short}:"));
    }
    fs::write(glue_path, glue)?;
    Ok(())
}
