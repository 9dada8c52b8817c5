//! The required draft 2020-12 cases of json-schema-org/JSON-Schema-Test-Suite.

use std::collections::BTreeMap;
use std::path::Path;

use chat_proto::schema::{Schema, SchemaError};
use serde_json::Value;

use crate::Patterns;

fn is_allowed(refusal: &SchemaError) -> bool {
    ["$ref", "$schema", "$dynamicRef", "$id", "unevaluatedItems", "unevaluatedProperties"]
        .contains(&refusal.keyword)
        && refusal.problem.contains("not supported")
}

#[test]
fn the_official_suite_gets_no_wrong_answer() {
    let Some(data) = std::env::var_os("CONFORMANCE_DIR") else {
        return eprintln!("skipped: CONFORMANCE_DIR is not set");
    };
    let (mut right, mut refused, mut wrong) = (0, BTreeMap::<_, usize>::new(), Vec::new());
    for entry in Path::new(&data).join("json-schema").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        let groups: Vec<Value> = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        for group in groups {
            let cases = group["tests"].as_array().unwrap();
            match Schema::compile(&group["schema"], &Patterns) {
                Err(refusal) if is_allowed(&refusal) => {
                    *refused.entry(refusal.keyword).or_default() += cases.len()
                }
                Err(refusal) => wrong.push(format!("{}: {refusal}", group["description"])),
                Ok(schema) => {
                    for case in cases {
                        let valid = schema.validate(&case["data"]).is_ok();
                        if case["valid"] == valid
                            && (!valid || schema.validate_partial(&case["data"]).is_ok())
                        {
                            right += 1;
                        } else {
                            wrong.push(format!("{}: {}", group["description"], case["description"]));
                        }
                    }
                }
            }
        }
    }
    println!("right: {right}, wrong: {}, refused: {refused:?}", wrong.len());
    assert_eq!(wrong, Vec::<String>::new());
    assert!(right >= 950, "only {right} cases were answered");
}
