//! Moves the code that only a page with schemas runs into a second module.
//!
//! That module has no memory or constants of its own. It imports the runtime's exports as `r`, and puts its
//! entry points into the runtime's function table. Calling one before then is a trap.

use std::collections::BTreeSet;
use std::error::Error;

use walrus::{
    ConstExpr, ElementItems, ElementKind, ExportItem, FunctionId, FunctionKind, GlobalKind, ImportedFunction,
    Module, ir::Value,
};

use crate::calls::{callees, named, reachable, roots};

/// Each needs a registered definition, and is `#[inline(never)]` so that it is still there to be found.
const ENTRY_POINTS: &[&str] = &[
    "chat_sdk::registry::Registry::add",
    "chat_sdk::registry::Shape::check",
    "chat_sdk::registry::Shape::check_props",
];

/// Returns the runtime and the part.
pub fn split(bytes: &[u8]) -> Result<(Vec<u8>, Vec<u8>), Box<dyn Error>> {
    // Parsed twice, the same items have the same indices.
    let (mut runtime, mut part) = (Module::from_buffer(bytes)?, Module::from_buffer(bytes)?);
    let (entries, shared) = plan(&runtime)?;
    let table = runtime.tables.main_function_table()?.ok_or("there is no function table")?;
    let slots = runtime.tables.get_mut(table);
    let first_slot = slots.initial as i32;
    (slots.initial, slots.maximum) = (slots.initial + entries.len() as u64, None);
    for (slot, entry) in (first_slot..).zip(entries) {
        let function = runtime.funcs.get_mut(entry).kind.unwrap_local_mut();
        let (arguments, signature) = (function.args.clone(), function.ty());
        let mut body = function.builder_mut().func_body();
        body.instrs_mut().clear();
        for argument in arguments {
            body.local_get(argument);
        }
        body.i32_const(slot).call_indirect(signature, table);
    }
    runtime.exports.add("t", table);
    for (place, function) in shared.into_iter().enumerate() {
        runtime.exports.add(&place.to_string(), function);
    }
    // The stack pointer.
    runtime.exports.add("s", runtime.globals.iter().next().ok_or("there is no global")?.id());
    walrus::passes::gc::run(&mut runtime);
    borrow_from_runtime(&mut part, first_slot)?;
    Ok((runtime.emit_wasm(), part.emit_wasm()))
}

/// The entry points, and the functions that the part calls but that the runtime needs as well.
fn plan(module: &Module) -> Result<(Vec<FunctionId>, BTreeSet<FunctionId>), String> {
    let find = |entry: &&str| match Vec::from_iter(named(module, |name| name == *entry))[..] {
        [id] => Ok(id),
        _ => Err(format!("{entry} is not one function of the module")),
    };
    let entries = ENTRY_POINTS.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    let kept = reachable(module, roots(module), |id| !entries.contains(&id));
    let is_moved = |id| !kept.contains(&id) && matches!(module.funcs.get(id).kind, FunctionKind::Local(_));
    let moved = reachable(module, entries.clone(), is_moved);
    let shared = moved.iter().flat_map(|id| callees(module, *id)).filter(|id| !moved.contains(id)).collect();
    Ok((entries, shared))
}

fn borrow_from_runtime(part: &mut Module, first_slot: i32) -> Result<(), Box<dyn Error>> {
    let (entries, shared) = plan(part)?;
    for (place, id) in shared.into_iter().enumerate() {
        if let Some(old) = part.imports.get_imported_func(id).map(walrus::Import::id) {
            part.imports.delete(old);
        }
        let (import, function) = (part.imports.add("r", &place.to_string(), id), part.funcs.get_mut(id));
        function.kind = FunctionKind::Import(ImportedFunction { import, ty: function.ty() });
    }
    for export in
        Vec::from_iter(part.exports.iter().map(|export| (export.id(), export.item, export.name.clone())))
    {
        if let (_, ExportItem::Memory(id), name) = &export {
            let memory = part.memories.get_mut(*id);
            memory.import = Some(part.imports.add("r", name, *id));
            memory.data_segments.drain().for_each(|segment| part.data.delete(segment));
        }
        part.exports.delete(export.0);
    }
    let stack = part.globals.iter().next().ok_or("there is no global")?.id();
    part.globals.get_mut(stack).kind = GlobalKind::Import(part.imports.add("r", "s", stack));
    let id = part.tables.main_function_table()?.ok_or("there is no function table")?;
    let table = part.tables.get_mut(id);
    (table.import, table.maximum) = (Some(part.imports.add("r", "t", id)), None);
    table.elem_segments.drain().for_each(|segment| part.elements.delete(segment));
    let place = ElementKind::Active { table: id, offset: ConstExpr::Value(Value::I32(first_slot)) };
    table.elem_segments.insert(part.elements.add(place, ElementItems::Functions(entries)));
    part.start = None;
    walrus::passes::gc::run(part);
    // A copy of any of these would be a second state.
    if part.globals.iter().count() > 1 || part.tables.iter().count() > 1 {
        return Err("the part uses a global or a table that the runtime does not share".into());
    }
    Ok(())
}
