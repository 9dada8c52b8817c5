use chat_proto::schema::Schema;
use chat_proto::v1::PatchOperation;
use chat_proto::v1::patch_operation::Op;
use chat_proto::{Json, patch};
use serde_json::{Value, json};

use crate::{Patterns, compile};

const TOO_COSTLY: &str = "expected a value that can be checked within the limits on steps and depth";

fn complaint(schema: Value, value: Value) -> String {
    compile(&schema).validate(&value).err().map(|violation| violation.to_string()).unwrap_or_default()
}

fn patched(schema: &Value, mut props: Value, op: Op, path: &str, value: Value) -> String {
    let operation = PatchOperation { op: op.into(), path: path.into(), value: Some(Json(value)) };
    assert!(patch::apply(&mut props, &operation));
    compile(schema)
        .check_patch(&props, &operation)
        .err()
        .map(|violation| violation.to_string())
        .unwrap_or_default()
}

fn card() -> Value {
    json!({
        "type": "object",
        "required": ["title", "rows"],
        "additionalProperties": false,
        "properties": {
            "title": { "type": "string", "minLength": 3, "maxLength": 5, "pattern": "!$" },
            "tone": { "enum": ["calm", "loud"] },
            "rows": { "type": "array", "minItems": 2, "items": { "properties": { "a/b": { "minimum": 0.05 } } } },
        },
    })
}

#[test]
fn a_violation_gives_the_path_and_the_expectation() {
    for (value, message) in [
        (json!([]), "expected object"),
        (json!({ "title": "Hey!" }), r#"expected the property "rows""#),
        (json!({ "title": "Hey" }), r#"/title: expected text that matches "!$""#),
        (json!({ "tone": "shy" }), r#"/tone: expected "calm" or "loud""#),
        (json!({ "rows": [{}, { "a/b": 0 }] }), "/rows/1/a~1b: expected at least 0.05"),
        (json!({ "title": "Hey!", "rows": [1, 2], "extra": 1 }), "/extra: expected no value here"),
    ] {
        assert_eq!(complaint(card(), value), message);
    }
}

#[test]
fn a_failed_union_says_why_each_alternative_failed() {
    let shape = |kind| json!({ "properties": { "kind": { "const": kind }, "size": { "type": "number" } } });
    let schema = json!({ "items": { "oneOf": [shape("box"), shape("ball")] } });
    assert_eq!(
        complaint(schema.clone(), json!([{ "size": "big", "kind": "ball" }])),
        r#"/0: expected "box" at /0/kind, or number at /0/size"#
    );
    assert_eq!(complaint(schema, json!([{}])), r#"/0: expected exactly one match in "oneOf""#);
}

#[test]
fn a_long_list_of_choices_is_cut_short() {
    let message = complaint(json!({ "enum": (0..5000).collect::<Vec<_>>() }), json!("x"));
    assert!(message.starts_with("expected 0 or 1 or 2") && message.ends_with('…') && message.len() < 700);
}

#[test]
fn numbers_are_shown_as_they_were_written() {
    for number in ["-19.99", "0", "1200", "0.000001", "18446744073709551615", "1.500000e300", "2.500000e-40"]
    {
        let schema = json!({ "const": serde_json::from_str::<Value>(number).unwrap() });
        assert_eq!(complaint(schema, json!("x")), format!("expected {number}"));
    }
}

#[test]
fn every_price_in_cents_is_a_multiple_of_a_cent() {
    let schema = compile(&json!({ "multipleOf": 0.01 }));
    for cents in (0..20_000).chain(99_999_999_000..100_000_000_000u64) {
        assert_eq!(schema.validate(&json!(cents as f64 / 100.0)), Ok(()), "{cents}");
        assert!(schema.validate(&json!((cents * 10 + 5) as f64 / 1000.0)).is_err(), "{cents}");
    }
}

#[test]
fn integers_beyond_a_double_are_compared_exactly() {
    assert_ne!(complaint(json!({ "maximum": 1u64 << 53 }), json!((1u64 << 53) + 1)), "");
    assert_ne!(complaint(json!({ "minimum": i64::MIN + 1 }), json!(i64::MIN)), "");
    assert_ne!(complaint(json!({ "multipleOf": 2 }), json!(u64::MAX)), "");
    assert_eq!(complaint(json!({ "uniqueItems": true }), json!([u64::MAX, u64::MAX - 1])), "");
}

#[test]
fn unusable_schemas_are_refused_by_name() {
    for (schema, message) in [
        (json!({ "items": { "unevaluatedItems": false } }), r#""unevaluatedItems" is not supported"#),
        (json!({ "$dynamicRef": "#a" }), r#""$dynamicRef" is not supported"#),
        (json!({ "$ref": "other.json" }), r#""$ref" to another document is not supported: other.json"#),
        (json!({ "$ref": "#/$defs/gone" }), r#""$ref" points at nothing: #/$defs/gone"#),
        (
            json!({ "not": { "$id": "x", "$ref": "#" } }),
            r#""$id" inside a schema that has a "$ref" is not supported"#,
        ),
        (json!({ "type": "text" }), r#""type" must be a JSON type's name, or an array of them"#),
        (json!({ "required": true }), r#""required" must be an array of strings"#),
        (
            json!({ "properties": { "a": "string" } }),
            r#""properties" needs an object or a boolean where a schema goes"#,
        ),
        (json!({ "pattern": "(" }), r#""pattern" is not a regular expression: ("#),
        (json!({ "allOf": vec![true; 10_000] }), r#""allOf" passes the limit of 10,000 subschemas"#),
    ] {
        assert_eq!(Schema::compile(&schema, &Patterns).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_keyword_is_just_a_name_among_properties_and_in_data() {
    let schema =
        json!({ "properties": { "$ref": false, "$id": true }, "default": { "unevaluatedItems": 1 } });
    assert_eq!(complaint(schema, json!({ "$ref": 1 })), "/$ref: expected no value here");
}

#[test]
fn each_draft_keeps_its_own_meaning() {
    let draft_07 = "http://json-schema.org/draft-07/schema#";
    let pair = json!({ "$schema": draft_07, "items": [{ "type": "string" }], "additionalItems": false });
    assert_eq!(complaint(pair.clone(), json!(["a"])), "");
    assert_eq!(complaint(pair, json!(["a", 1])), "/1: expected no value here");
    let beside = |draft| json!({ "$schema": draft, "$ref": "#/definitions/a", "maximum": 1, "definitions": { "a": {} } });
    assert_eq!(complaint(beside(draft_07), json!(2)), "");
    assert_eq!(
        complaint(beside("https://json-schema.org/draft/2020-12/schema"), json!(2)),
        "expected at most 1"
    );
}

#[test]
fn endless_and_exponential_schemas_are_stopped() {
    assert_eq!(complaint(json!({ "$ref": "#" }), json!(1)), TOO_COSTLY);
    assert_eq!(complaint(json!({ "not": { "$ref": "#" } }), json!(1)), TOO_COSTLY);
    let mut levels: Vec<_> = (1..=60)
        .map(|next| json!({ "allOf": vec![json!({ "$ref": format!("#/levels/{next}") }); 2] }))
        .collect();
    levels.push(json!(true));
    assert_eq!(complaint(json!({ "$ref": "#/levels/0", "levels": levels }), json!(1)), TOO_COSTLY);
}

#[test]
fn large_and_deep_values_fit_the_limits() {
    let mut rows: Vec<_> = (0..50_000).map(|id| json!({ "id": id, "name": format!("Row {id}") })).collect();
    let schema = json!({ "uniqueItems": true, "items": { "properties": { "id": { "type": "integer" } } } });
    assert_eq!(complaint(schema.clone(), json!(rows)), "");
    rows.push(json!({ "name": "Row 7", "id": 7.0 }));
    assert_eq!(complaint(schema, json!(rows)), "/50000: expected no repeat of an earlier item");
    let tree = json!({ "anyOf": [{ "type": "null" }, { "type": "array", "items": { "$ref": "#" } }] });
    assert_eq!(complaint(tree, (0..127).fold(Value::Null, |inner, _| json!([inner]))), "");
}

#[test]
fn a_growing_value_is_checked_for_everything_but_completeness() {
    let schema = compile(&card());
    assert_eq!(schema.validate_partial(&json!({ "title": "H", "tone": "ca", "rows": [] })), Ok(()));
    for (value, path) in [
        (json!({ "title": 1 }), "/title"),
        (json!({ "title": "Too long" }), "/title"),
        (json!({ "tone": "x" }), "/tone"),
        (json!({ "rows": [{ "a/b": 0 }] }), "/rows/0/a~1b"),
        (json!({ "extra": "" }), "/extra"),
    ] {
        assert_eq!(schema.validate_partial(&value).unwrap_err().path, path);
    }
}

#[test]
fn a_patch_is_checked_where_it_lands() {
    let check =
        |op, path, value| patched(&card(), json!({ "title": "Hello", "rows": [{}] }), op, path, value);
    assert_eq!(check(Op::Append, "/title", json!("!")), "/title: expected at most 5 characters");
    assert_eq!(check(Op::Append, "/rows", json!({ "a/b": 0 })), "/rows/1/a~1b: expected at least 0.05");
    assert_eq!(check(Op::Set, "/rows/-", json!({ "a/b": 0 })), "/rows/1/a~1b: expected at least 0.05");
    assert_eq!(check(Op::Set, "/rows/0/a~1b", json!(0)), "/rows/0/a~1b: expected at least 0.05");
    assert_eq!(check(Op::Set, "/extra", json!(0)), "/extra: expected no value here");
    assert_eq!(check(Op::Set, "", json!(0)), "expected object");
    assert_eq!(check(Op::Remove, "/title", Value::Null), "");
}

#[test]
fn a_patch_is_held_to_the_alternative_that_its_tag_chose() {
    let schema = json!({ "anyOf": [
        { "properties": { "kind": { "const": "box" }, "size": { "type": "number" } } },
        { "properties": { "kind": { "const": "ball" } } },
    ] });
    assert_eq!(patched(&schema, json!({ "kind": "ball" }), Op::Set, "/size", json!("big")), "");
    assert_ne!(patched(&schema, json!({ "kind": "box" }), Op::Set, "/size", json!("big")), "");
}

#[test]
fn a_patch_does_not_visit_the_rest_of_the_props() {
    // Every earlier row is wrong, and there are more of them than a patch has steps.
    let props = json!({ "rows": vec![json!({ "a/b": 0 }); 30_000] });
    assert_eq!(patched(&card(), props.clone(), Op::Append, "/rows", json!({})), "");
    assert!(patched(&card(), props, Op::Append, "/rows", json!({ "a/b": 0 })).starts_with("/rows/30000/"));
}

#[test]
fn a_schema_can_be_shared_between_threads() {
    let schema = std::sync::Arc::new(compile(&card()));
    assert!(std::thread::spawn(move || schema.validate(&json!(1))).join().unwrap().is_err());
}
