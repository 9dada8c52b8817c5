//! The two ways in which JSON changes in place: widget patches and merge patches.

use serde_json::{Map, Value};

use crate::OptionalJson;
use crate::v1::PatchOperation;
use crate::v1::patch_operation::Op;

/// Patches could otherwise nest props one level at a time until dropping them overflows the stack.
const MAX_PATH_DEPTH: usize = 64;

/// Applies one operation. Returns false, with `props` unchanged, if its path leads nowhere.
pub fn apply(props: &mut Value, operation: &PatchOperation) -> bool {
    try_apply(props, operation).is_some()
}

fn try_apply(props: &mut Value, operation: &PatchOperation) -> Option<()> {
    let value = operation.value.value();
    let mut steps = segments(&operation.path).filter(|steps| steps.len() <= MAX_PATH_DEPTH)?;
    let last = if operation.op() == Op::Append { None } else { steps.pop() };
    let mut target = props;
    for step in &steps {
        target = match target {
            Value::Object(members) => members.get_mut(step)?,
            Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?)?,
            _ => return None,
        };
    }
    match (operation.op(), target, last) {
        (Op::Append, Value::String(text), _) => text.push_str(value.as_str()?),
        (Op::Append, Value::Array(items), _) => items.push(value.clone()),
        (Op::Set, root, None) => *root = value.clone(),
        (Op::Set, Value::Object(members), Some(key)) => drop(members.insert(key, value.clone())),
        (Op::Set, Value::Array(items), Some(step)) => {
            let index = if step == "-" { items.len() } else { step.parse().ok()? };
            if index == items.len() {
                items.push(value.clone());
            } else {
                *items.get_mut(index)? = value.clone();
            }
        }
        (Op::Remove, Value::Object(members), Some(key)) => drop(members.shift_remove(&key)?),
        (Op::Remove, Value::Array(items), Some(step)) => {
            let index = step.parse().ok().filter(|index| *index < items.len())?;
            items.remove(index);
        }
        _ => return None,
    }
    Some(())
}

/// The unescaped steps of a JSON Pointer, or `None` if it is not one.
pub fn segments(pointer: &str) -> Option<Vec<String>> {
    let mut steps: Vec<String> = Vec::new();
    let mut characters = pointer.chars();
    while let Some(character) = characters.next() {
        match character {
            '/' => steps.push(String::new()),
            '~' => steps.last_mut()?.push(match characters.next()? {
                '0' => '~',
                '1' => '/',
                _ => return None,
            }),
            _ => steps.last_mut()?.push(character),
        }
    }
    Some(steps)
}

/// Applies a JSON merge patch (RFC 7396): objects merge, null removes, anything else replaces.
pub fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else {
        *target = patch.clone();
        return;
    };
    let mut members = match target.take() {
        Value::Object(members) => members,
        _ => Map::new(),
    };
    for (key, change) in changes {
        let mut member = members.get_mut(key).map(Value::take).unwrap_or_default();
        merge(&mut member, change);
        if change.is_null() {
            members.swap_remove(key);
        } else {
            members.insert(key.clone(), member);
        }
    }
    *target = Value::Object(members);
}
