//! Joins the context patches that piled up while the chat was closed, so that the first message waits for few requests.

use serde_json::Value;

use crate::fields::Fields;

/// Patches with the same effect as `patches`, and usually just one.
pub fn condense(patches: &[Value]) -> Vec<Value> {
    let mut condensed: Vec<Value> = Vec::new();
    for patch in patches {
        match condensed.last_mut() {
            Some(last) if let Some(both) = compose(last, patch) => *last = both,
            _ => condensed.push(patch.clone()),
        }
    }
    condensed
}

/// `None` where `first` drops a member and `second` merges into it, which no single merge patch can say.
fn compose(first: &Value, second: &Value) -> Option<Value> {
    let Value::Object(changes) = second else { return Some(second.clone()) };
    let earlier = first.as_object()?;
    let mut both = first.clone();
    for (key, change) in changes {
        let member =
            earlier.get(key).map_or_else(|| Some(change.clone()), |before| compose(before, change))?;
        both.set_member(key, member);
    }
    Some(both)
}
