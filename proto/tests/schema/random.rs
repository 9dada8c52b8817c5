//! Random schemas and values, drawn from few enough names and numbers that they often meet.

use chat_proto::schema::Schema;
use chat_proto::v1::PatchOperation;
use chat_proto::v1::patch_operation::Op;
use chat_proto::{Json, patch};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};

use crate::{NoPatterns, compile};

const DRAFT_07: &str = "http://json-schema.org/draft-07/schema#";
const DRAFT_2020: &str = "https://json-schema.org/draft/2020-12/schema";

fn name() -> impl Strategy<Value = &'static str> {
    select(&["a", "b", "ab", "é/"][..])
}

fn pattern() -> impl Strategy<Value = &'static str> {
    select(&["^a", "b$", "^.$", "é"][..])
}

fn number() -> impl Strategy<Value = Value> {
    select(json!([-2, -0.5, 0, 1, 1.0, 1.5, 2, 3, 4.5, 6]).as_array().unwrap().clone())
}

fn value() -> impl Strategy<Value = Value> {
    let text = "[abé🧵]{0,3}".prop_map(Value::from);
    prop_oneof![1 => select(vec![json!(null), json!(true), json!(false)]), 2 => number(), 2 => text]
        .prop_recursive(3, 12, 3, |inner| {
            prop_oneof![vec(inner.clone(), 0..4).prop_map(Value::from), object(name(), inner)]
        })
}

fn object(
    names: impl Strategy<Value = &'static str>,
    members: impl Strategy<Value = Value>,
) -> impl Strategy<Value = Value> {
    vec((names, members), 0..4).prop_map(Value::from_iter)
}

/// One of these keywords, with such an operand.
fn keyword(
    names: &'static [&'static str],
    operand: impl Strategy<Value = Value> + 'static,
) -> BoxedStrategy<Value> {
    (select(names), operand).prop_map(|(name, operand)| json!({ name: operand })).boxed()
}

fn merged(parts: Vec<Value>) -> Value {
    parts.iter().flat_map(|part| part.as_object().cloned().unwrap_or_default()).collect::<Map<_, _>>().into()
}

fn assertion() -> BoxedStrategy<Value> {
    let names = || btree_set(name(), 0..3).prop_map(Value::from_iter);
    let types = select(&["null", "boolean", "integer", "number", "string", "array", "object"][..]);
    let sizes = &["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
    prop_oneof![
        keyword(&["type"], btree_set(types, 1..4).prop_map(Value::from_iter)),
        keyword(&["const"], value()),
        keyword(&["enum"], (number(), name(), vec(value(), 0..2)).prop_map(|choices| json!(choices))),
        keyword(&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], number()),
        keyword(&["multipleOf"], select(vec![json!(0.5), json!(1.5), json!(2)])),
        keyword(sizes, (0..4).prop_map(Value::from)),
        keyword(&["pattern"], pattern().prop_map(Value::from)),
        keyword(&["uniqueItems"], any::<bool>().prop_map(Value::from)),
        keyword(&["required"], names()),
        keyword(&["dependentRequired", "dependencies"], object(name(), names())),
    ]
    .boxed()
}

fn subschema(dialect: &'static str, leaf: BoxedStrategy<Value>) -> BoxedStrategy<Value> {
    let tuple: &[&str] = if dialect == DRAFT_07 { &["items", "prefixItems"] } else { &["prefixItems"] };
    let single = &["items", "additionalItems", "contains", "additionalProperties", "propertyNames", "not"];
    let leaf = prop_oneof![1 => any::<bool>().prop_map(Value::from), 8 => vec(leaf, 1..3).prop_map(merged)];
    leaf.prop_recursive(3, 16, 2, move |inner| {
        let list = || vec(inner.clone(), 1..4).prop_map(Value::from);
        let part = prop_oneof![
            1 => assertion(),
            4 => keyword(single, inner.clone()),
            3 => keyword(&["allOf", "anyOf", "oneOf"], list()),
            1 => keyword(tuple, list()),
            3 => keyword(&["properties", "properties", "dependentSchemas"], object(name(), inner.clone())),
            1 => keyword(&["patternProperties"], object(pattern(), inner.clone())),
            1 => vec(inner.clone(), 3).prop_map(|s| json!({ "if": s[0], "then": s[1], "else": s[2] })),
            1 => (inner.clone(), 0..3, 0..3)
                .prop_map(|(item, least, most)| json!({ "contains": item, "minContains": least, "maxContains": most })),
        ];
        vec(part, 1..4).prop_map(merged)
    })
    .boxed()
}

fn schema() -> impl Strategy<Value = Value> {
    let document = |dialect: &'static str| {
        let references = vec![json!({ "$ref": "#/definitions/shared" }), json!({ "items": { "$ref": "#" } })];
        let leaf = prop_oneof![5 => assertion(), 1 => select(references)].boxed();
        (subschema(dialect, leaf), subschema(dialect, assertion())).prop_map(move |(root, shared)| {
            json!({ "$schema": dialect, "allOf": [root], "definitions": { "shared": shared } })
        })
    };
    prop_oneof![2 => document(DRAFT_2020), 1 => document(DRAFT_07)]
}

/// The smallest operations that build `value` at `path`, as a stream of single characters would.
fn grow(path: &str, value: &Value, out: &mut Vec<PatchOperation>) {
    let mut emit = |op: Op, value| {
        out.push(PatchOperation { op: op.into(), path: path.into(), value: Some(Json(value)) })
    };
    match value {
        Value::String(text) => {
            emit(Op::Set, json!(""));
            text.chars().for_each(|character| emit(Op::Append, json!(character)));
        }
        Value::Array(items) => {
            emit(Op::Set, json!([]));
            items.iter().enumerate().for_each(|(index, item)| grow(&format!("{path}/{index}"), item, out));
        }
        Value::Object(members) => {
            emit(Op::Set, json!({}));
            members
                .iter()
                .for_each(|(name, member)| grow(&format!("{path}/{}", name.replace('/', "~1")), member, out));
        }
        _ => emit(Op::Set, value.clone()),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn answers_agree_with_the_jsonschema_crate(schemas in vec(schema(), 4), values in vec(value(), 30)) {
        for schema in &schemas {
            let (ours, theirs) = (compile(schema), jsonschema::validator_for(schema).unwrap());
            for value in &values {
                let answer = ours.validate(value);
                prop_assert_eq!(answer.is_ok(), theirs.is_valid(value), "{} against {}: {:?}", value, schema, answer);
                if let Err(violation) = answer {
                    prop_assert!(value.pointer(&violation.path).is_some() && !violation.expectation.is_empty());
                }
            }
        }
    }

    #[test]
    fn no_prefix_of_a_valid_value_raises_an_alarm(schemas in vec(schema(), 4), values in vec(value(), 15)) {
        for source in &schemas {
            let schema = compile(source);
            for value in values.iter().filter(|value| schema.validate(value).is_ok()) {
                let (mut operations, mut prefix) = (Vec::new(), Value::Null);
                grow("", value, &mut operations);
                for operation in &operations {
                    prop_assert!(patch::apply(&mut prefix, operation));
                    let alarm = schema.validate_partial(&prefix).and(schema.check_patch(&prefix, operation));
                    prop_assert_eq!(alarm, Ok(()), "{} of {} against {}", &prefix, value, source);
                }
                prop_assert_eq!(&prefix, value);
            }
        }
    }

    #[test]
    fn undecided_patterns_never_reject_a_valid_value(schemas in vec(schema(), 4), values in vec(value(), 15)) {
        for source in &schemas {
            let (full, undecided) = (compile(source), Schema::compile(source, &NoPatterns).unwrap());
            for value in values.iter().filter(|value| full.validate(value).is_ok()) {
                prop_assert_eq!(undecided.validate(value), Ok(()), "{} against {}", value, source);
            }
        }
    }
}
