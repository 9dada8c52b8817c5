//! Widget patches and merge patches.

use chat_proto::v1::PatchOperation;
use chat_proto::{Json, patch};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::damage::awkward;

const KEYS: &[&str] = &["a", "b", "0", "-", "~", "/", "é"];

pub fn operation() -> impl Strategy<Value = PatchOperation> {
    let path = "(/(a|b|0|1|2|-|~0|~1|~|é|-1|99999999999999999999|)){0,3}|a";
    (0..4, path, awkward(KEYS)).prop_map(|(op, path, value)| PatchOperation {
        op,
        path,
        value: Some(Json(value)),
    })
}

pub fn props() -> Value {
    json!({ "a": [{ "a": "x", "b": [] }, "y"], "b": { "~": 1, "/": [0], "é": "" } })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_patch_that_leads_nowhere_changes_nothing(operations in vec(operation(), 1..20)) {
        let mut props = props();
        for operation in &operations {
            let before = props.clone();
            prop_assert!(patch::apply(&mut props, operation) || props == before);
        }
    }

    #[test]
    fn a_merge_patch_twice_is_the_same_as_once(mut target in awkward(KEYS), change in awkward(KEYS)) {
        patch::merge(&mut target, &change);
        let once = target.clone();
        patch::merge(&mut target, &change);
        prop_assert_eq!(target, once);
    }
}
