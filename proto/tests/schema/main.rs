//! The schema validator: its behaviour, the official test suite, and random schemas against another validator.

mod behaviour;
mod conformance;
mod random;

use chat_proto::schema::{Matcher, PatternEngine, Schema};
use serde_json::Value;

/// The patterns in these tests mean the same to the `regex` crate as to ECMAScript.
struct Patterns;

impl PatternEngine for Patterns {
    fn compile(&self, source: &str) -> Option<Matcher> {
        let regex = regex::Regex::new(source).ok()?;
        Some(Box::new(move |text| Some(regex.is_match(text))))
    }
}

/// An engine that can express no pattern.
struct NoPatterns;

impl PatternEngine for NoPatterns {
    fn compile(&self, _: &str) -> Option<Matcher> {
        Some(Box::new(|_| None))
    }
}

fn compile(schema: &Value) -> Schema {
    Schema::compile(schema, &Patterns).unwrap_or_else(|error| panic!("{error} in {schema}"))
}
