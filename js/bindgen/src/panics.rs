//! Removes the code that words a panic's message. With no panic hook nobody reads it: a panic is a trap
//! either way.

use std::collections::BTreeSet;

use walrus::ir::Value;
use walrus::{ConstExpr, DataKind, FunctionId, Module};

use crate::calls::{callees, named, plain_name, reachable, roots};

/// Functions of the standard library that run only on the way to a panic's trap.
const PANICS: &[&str] = &[
    "core::panicking::",
    "std::panicking::panic_",
    "<std::panicking::",
    "core::option::expect_failed",
    "core::option::unwrap_failed",
    "core::result::unwrap_failed",
    "core::slice::index::slice_index_fail",
    "core::str::slice_error_fail",
    "core::cell::panic_already",
    "std::thread::local::panic_access_error",
    "alloc::alloc::handle_alloc_error",
    "alloc::raw_vec::capacity_overflow",
    "alloc::raw_vec::handle_error",
];

/// Functions that need a `Formatter`, or make one.
const FORMATTERS: &[&str] = &[
    "core::fmt::write",
    "core::fmt::Display",
    "core::fmt::Debug",
    "core::fmt::LowerHex",
    "core::fmt::Write>::write_fmt",
    "core::fmt::Write::write_fmt",
];

pub fn strip(module: &mut Module) {
    make_traps(module, &named(module, |name| PANICS.iter().any(|panic| name.starts_with(panic))));
    blank_locations(module);

    // Formatters sit in the function table, where `wasm-opt` cannot tell that they are dead. Formatting
    // begins with a direct call to one of them, so without such a call they all are. The one exception is
    // writing to a `dyn fmt::Write`, which the runtime must not do.
    let formatters = named(module, |name| FORMATTERS.iter().any(|formatter| name.contains(formatter)));
    match caller_of(module, &formatters) {
        None => make_traps(module, &formatters),
        Some(caller) => eprintln!("  Formatting code stays, for {}", plain_name(module, caller)),
    }
}

/// Zeroes each `panic::Location` and its file name. One is 16 aligned bytes: the address and length of a
/// name that ends in `.rs` and a NUL, then a line and a column.
fn blank_locations(module: &mut Module) {
    let segments: Vec<_> = module.data.iter().map(walrus::Data::id).collect();
    for segment in segments {
        let data = module.data.get_mut(segment);
        let DataKind::Active { offset: ConstExpr::Value(Value::I32(base)), .. } = data.kind else { continue };
        let (base, original) = (base as usize, data.value.clone());
        let word =
            |at: usize| original.get(at..)?.first_chunk().map(|bytes| u32::from_le_bytes(*bytes) as usize);
        let file_named_at = |at: usize| {
            let start = word(at)?.checked_sub(base)?;
            let end = start + word(at + 4)?;
            word(at + 12)?;
            original.get(start..=end)?.ends_with(b".rs\0").then_some(start..end)
        };
        for at in (base.next_multiple_of(4) - base..original.len()).step_by(4) {
            if let Some(file) = file_named_at(at) {
                data.value[file].fill(0);
                data.value[at..at + 16].fill(0);
            }
        }
    }
}

fn make_traps(module: &mut Module, functions: &BTreeSet<FunctionId>) {
    for (_, function) in module.funcs.iter_local_mut().filter(|(id, _)| functions.contains(id)) {
        let mut body = function.builder_mut().func_body();
        body.instrs_mut().clear();
        body.unreachable();
    }
}

/// A live function that calls one of `targets` directly.
fn caller_of(module: &Module, targets: &BTreeSet<FunctionId>) -> Option<FunctionId> {
    let live = reachable(module, roots(module), |id| !targets.contains(&id));
    live.into_iter().find(|id| callees(module, *id).iter().any(|callee| targets.contains(callee)))
}
