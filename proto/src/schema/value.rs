//! What the validator asks of JSON values: their type, size, equality and duplicates.

use serde_json::Value;

use super::number::{compare, float, is_integer};

pub(super) const TYPE_NAMES: [&str; 7] =
    ["null", "boolean", "number", "string", "array", "object", "integer"];

pub(super) fn has_type(value: &Value, name: &Value) -> bool {
    let own = match value {
        Value::Null => 0,
        Value::Bool(_) => 1,
        Value::Number(_) if name.as_str() == Some("integer") => return is_integer(float(value)),
        Value::Number(_) => 2,
        Value::String(_) => 3,
        Value::Array(_) => 4,
        Value::Object(_) => 5,
    };
    name.as_str() == Some(TYPE_NAMES[own])
}

/// An array's items, or any other value alone.
pub(super) fn listed(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        _ => std::slice::from_ref(value),
    }
}

/// How many values this one is made of.
pub(super) fn count(value: &Value) -> usize {
    let mut values = 0;
    hash(value, &mut values);
    values
}

/// Whether `value` equals `goal` or, if it is `growing`, may yet come to. Adds its work to `steps`.
pub(super) fn reaches(value: &Value, goal: &Value, growing: bool, steps: &mut usize) -> bool {
    *steps += 1;
    let fits = |length: usize, full: usize| length == full || (growing && length < full);
    match (value, goal) {
        (Value::Null, Value::Null) => true,
        (Value::Bool(value), Value::Bool(goal)) => value == goal,
        (Value::Number(_), Value::Number(_)) => compare(value, goal).is_eq(),
        (Value::String(value), Value::String(goal)) => {
            *steps += value.len().min(goal.len()) / 64;
            fits(value.len(), goal.len()) && goal.starts_with(value.as_str())
        }
        (Value::Array(value), Value::Array(goal)) => {
            fits(value.len(), goal.len())
                && value.iter().zip(goal).all(|(item, goal)| reaches(item, goal, growing, steps))
        }
        (Value::Object(value), Value::Object(goal)) => {
            fits(value.len(), goal.len())
                && value.iter().all(|(key, member)| {
                    *steps += key.len() / 16;
                    goal.get(key.as_str()).is_some_and(|goal| reaches(member, goal, growing, steps))
                })
        }
        _ => false,
    }
}

fn mix(state: u32, word: u32) -> u32 {
    (state ^ word).wrapping_mul(0x9e37_79b1).rotate_left(15)
}

fn hash_text(text: &str, steps: &mut usize) -> u32 {
    *steps += text.len() / 16;
    text.bytes().fold(1, |state, byte| mix(state, byte.into()))
}

/// The same for equal values, whatever the order of their members.
fn hash(value: &Value, steps: &mut usize) -> u32 {
    *steps += 1;
    match value {
        Value::String(text) => hash_text(text, steps),
        Value::Array(items) => items.iter().fold(2, |state, item| mix(state, hash(item, steps))),
        Value::Object(members) => members.iter().fold(3, |sum, (key, member)| {
            sum.wrapping_add(mix(hash_text(key, steps).rotate_left(7), hash(member, steps)))
        }),
        _ => {
            // Adding zero turns -0 into 0.
            let bits = (float(value) + 0.0).to_bits();
            mix(mix(4 + u32::from(value.as_bool() == Some(true)), (bits >> 32) as u32), bits as u32)
        }
    }
}

/// The index of the first item that repeats an earlier one. It gives up once `steps` passes `limit`.
pub(super) fn first_duplicate(items: &[Value], steps: &mut usize, limit: usize) -> Option<usize> {
    // Open addressing by hand: a `HashSet` would bring another copy of its code into the page.
    let mut table: Vec<Option<&Value>> = vec![None; items.len() * 2 + 1];
    let size = table.len();
    *steps += size / 16;
    for (index, item) in items.iter().enumerate() {
        let mut position = hash(item, steps) as usize;
        while *steps <= limit {
            position = position.checked_rem(size)?;
            let slot = table.get_mut(position)?;
            match slot {
                Some(earlier) if reaches(item, earlier, false, steps) => return Some(index),
                Some(_) => position += 1,
                None => {
                    *slot = Some(item);
                    break;
                }
            }
        }
    }
    None
}
