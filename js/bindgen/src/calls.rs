//! A module's functions by name, and which of them call which.

use std::collections::BTreeSet;

use walrus::ir::{Call, ReturnCall, Visitor, dfs_in_order};
use walrus::{ElementItems, ExportItem, FunctionId, FunctionKind, Module};

/// Without the hash that follows each crate's name, as in `core[c593]::fmt`, or that ends an older symbol.
pub fn plain_name(module: &Module, function: FunctionId) -> String {
    let name = module.funcs.get(function).name.as_deref().unwrap_or_default();
    let name = name
        .rsplit_once("::h")
        .filter(|(_, hash)| hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok())
        .map_or(name, |(path, _)| path);
    name.split(['[', ']']).step_by(2).collect()
}

pub fn named(module: &Module, matches: impl Fn(&str) -> bool) -> BTreeSet<FunctionId> {
    module.funcs.iter_local().map(|(id, _)| id).filter(|id| matches(&plain_name(module, *id))).collect()
}

struct Callees(Vec<FunctionId>);

impl Visitor<'_> for Callees {
    fn visit_call(&mut self, call: &Call) {
        self.0.push(call.func);
    }

    fn visit_return_call(&mut self, call: &ReturnCall) {
        self.0.push(call.func);
    }
}

/// What `id` calls directly.
pub fn callees(module: &Module, id: FunctionId) -> Vec<FunctionId> {
    let mut callees = Callees(Vec::new());
    if let FunctionKind::Local(function) = &module.funcs.get(id).kind {
        dfs_in_order(&mut callees, function, function.entry_block());
    }
    callees.0
}

/// The functions that can run with no direct call: exports, and all that is in the function table.
pub fn roots(module: &Module) -> Vec<FunctionId> {
    let exported = module.exports.iter().filter_map(|export| match export.item {
        ExportItem::Function(id) => Some(id),
        _ => None,
    });
    let in_table = module.elements.iter().flat_map(|element| match &element.items {
        ElementItems::Functions(ids) => ids.clone(),
        ElementItems::Expressions(..) => module.funcs.iter().map(walrus::Function::id).collect(),
    });
    exported.chain(in_table).chain(module.start).collect()
}

/// What direct calls lead to from `waiting`, through the functions that `passes` allows.
pub fn reachable(
    module: &Module,
    mut waiting: Vec<FunctionId>,
    passes: impl Fn(FunctionId) -> bool,
) -> BTreeSet<FunctionId> {
    let mut seen = BTreeSet::new();
    while let Some(id) = waiting.pop() {
        if passes(id) && seen.insert(id) {
            waiting.extend(callees(module, id));
        }
    }
    seen
}
