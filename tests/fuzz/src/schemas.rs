//! The validator, on schemas that nobody would write.

use chat_proto::patch;
use chat_proto::schema::Schema;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::damage::{awkward, damaged};
use crate::{Substrings, patches};

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "type", "enum", "const", "minimum", "exclusiveMaximum", "multipleOf", "minLength", "maxItems", "pattern", "items",
    "prefixItems", "contains", "minContains", "uniqueItems", "properties", "patternProperties", "propertyNames",
    "additionalProperties", "required", "dependencies", "dependentSchemas", "allOf", "anyOf", "oneOf", "not", "if",
    "then", "$ref", "$defs", "$id", "$schema", "#", "#/$defs/a", "#/properties/a", "#/allOf/0", "#/%", "#/%e9é", "#/~",
    "a", "b", "integer", "object",
];

fn schema() -> impl Strategy<Value = Value> {
    let samples = json!([
        { "properties": { "a": { "$ref": "#/$defs/a" } }, "$defs": { "a": { "items": { "$ref": "#" }, "maxItems": 2 } } },
        { "multipleOf": 0.01, "minimum": 0, "exclusiveMaximum": 10, "items": { "multipleOf": 3 } },
        { "oneOf": [{ "const": "a" }, { "enum": [1, "b", []] }, { "type": ["object"], "required": ["a"] }] },
        { "allOf": [{ "not": { "minLength": 2 } }], "if": { "pattern": "a" }, "then": false, "else": { "uniqueItems": true } },
        { "prefixItems": [true], "contains": { "type": "integer" }, "minContains": 1, "maxContains": 2 },
        { "patternProperties": { "a": {} }, "additionalProperties": false, "propertyNames": { "maxLength": 1 } },
        { "$schema": "http://json-schema.org/draft-07/schema#", "items": [{}], "dependencies": { "a": ["b"], "b": {} } },
    ]);
    prop_oneof![3 => damaged(samples, WORDS), 1 => awkward(WORDS)]
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_schema_is_refused_with_a_reason_or_judges_any_value(
        source in schema(),
        values in vec(awkward(&["a", "b"]), 8),
        operations in vec(patches::operation(), 4),
    ) {
        let schema = match Schema::compile(&source, &Substrings) {
            Ok(schema) => schema,
            Err(error) => {
                prop_assert!(!error.problem.is_empty());
                return Ok(());
            }
        };
        for value in &values {
            let partial = schema.validate_partial(value);
            match schema.validate(value) {
                Ok(()) => prop_assert_eq!(partial, Ok(())),
                Err(violation) => {
                    prop_assert!(value.pointer(&violation.path).is_some(), "{:?}", violation);
                    prop_assert!((1..2000).contains(&violation.expectation.len()), "{:?}", violation);
                }
            }
        }
        let mut props = patches::props();
        for operation in &operations {
            patch::apply(&mut props, operation);
            prop_assert!(schema.check_patch(&props, operation).is_ok() || schema.validate(&props).is_err());
        }
    }
}
