//! Puts a failed check into words that a person or a model can act on.

use serde_json::Value;

use super::Violation;
use super::check::{Check, Failure, Scope, Verdict};
use super::keyword::Keyword;
use super::number;
use super::value::listed;

/// Lists of choices end with "…" once a message is this long.
const MAX_MESSAGE_BYTES: usize = 600;
/// How deep unions within unions are explained.
const MAX_UNION_DEPTH: usize = 3;

pub(super) fn join(parts: &[&str]) -> String {
    let mut text = String::new();
    for part in parts {
        text.push_str(part);
    }
    text
}

impl<'a> Check<'a> {
    pub(super) fn run(mut self, value: &'a Value, scope: Scope<'a>) -> Result<(), Violation> {
        let verdict = self.node(0, value, scope);
        if self.is_spent() && self.holds == Verdict::Yes {
            let expectation = "a value that can be checked within the limits on steps and depth".into();
            return Err(Violation { path: String::new(), expectation });
        }
        // A growing value that is too costly to check now is judged when it is finished.
        if verdict != Verdict::No || self.is_spent() { Ok(()) } else { Err(self.violation("", 0)) }
    }

    fn violation(&mut self, base: &str, depth: usize) -> Violation {
        let mut path = String::from(base);
        while let Some(step) = self.path.pop() {
            path.push('/');
            match step {
                Err(index) => number::write_digits(&mut path, index as u64, 0),
                Ok(name) => name.chars().for_each(|character| match character {
                    '~' => path.push_str("~0"),
                    '/' => path.push_str("~1"),
                    _ => path.push(character),
                }),
            }
        }
        let mut expectation = String::new();
        if let Some(failure) = self.failure {
            expect(&mut expectation, failure);
            if matches!(failure.rule.keyword, Keyword::AnyOf | Keyword::OneOf) && depth < MAX_UNION_DEPTH {
                self.explain_union(&mut expectation, failure, &path, depth);
            }
        }
        Violation { path, expectation }
    }

    /// Says why each alternative failed.
    fn explain_union(
        &mut self,
        out: &mut String,
        Failure { rule, value, scope, .. }: Failure<'a>,
        path: &str,
        depth: usize,
    ) {
        let mut reasons = String::new();
        for node in rule.nodes.clone() {
            if self.node(node, value, scope) != Verdict::No || self.is_spent() {
                return;
            }
            if !separate(&mut reasons, ", or ") {
                break;
            }
            let reason = self.violation(path, depth + 1);
            reasons.push_str(&reason.expectation);
            if reason.path.len() > path.len() {
                reasons.push_str(" at ");
                reasons.push_str(&reason.path);
            }
        }
        if !reasons.is_empty() {
            *out = reasons;
        }
    }
}

/// Starts the next entry of a list. False if the list is too long to go on.
fn separate(out: &mut String, separator: &str) -> bool {
    let has_room = out.len() < MAX_MESSAGE_BYTES;
    if !out.is_empty() {
        out.push_str(if has_room { separator } else { ", …" });
    }
    has_room
}

fn expect(out: &mut String, Failure { rule, missing, .. }: Failure) {
    // `#` stands for the keyword's value, and `@` for the missing property.
    let template = match rule.keyword {
        Keyword::Type | Keyword::Enum => {
            for choice in listed(&rule.operand) {
                if !separate(out, " or ") {
                    break;
                }
                match choice {
                    Value::String(name) if rule.keyword == Keyword::Type => out.push_str(name),
                    _ => write_value(out, choice),
                }
            }
            if out.is_empty() { "no value here" } else { "" }
        }
        Keyword::Const => "#",
        Keyword::Minimum => "at least #",
        Keyword::Maximum => "at most #",
        Keyword::ExclusiveMinimum => "more than #",
        Keyword::ExclusiveMaximum => "less than #",
        Keyword::MultipleOf => "a multiple of #",
        Keyword::MinLength => "at least # characters",
        Keyword::MaxLength => "at most # characters",
        Keyword::MinItems => "at least # items",
        Keyword::MaxItems => "at most # items",
        Keyword::MinProperties => "at least # properties",
        Keyword::MaxProperties => "at most # properties",
        Keyword::Pattern => "text that matches #",
        Keyword::UniqueItems => "no repeat of an earlier item",
        Keyword::Contains => "an item that matches \"contains\"",
        Keyword::MinContains => "at least # items that match \"contains\"",
        Keyword::MaxContains => "at most # items that match \"contains\"",
        Keyword::PropertyNames => "a name that matches \"propertyNames\"",
        Keyword::Required | Keyword::Dependencies => "the property \"@\"",
        Keyword::AnyOf => "a match in \"anyOf\"",
        Keyword::OneOf => "exactly one match in \"oneOf\"",
        Keyword::Not => "no match with \"not\"",
        _ => "no value here",
    };
    for byte in template.bytes() {
        match byte {
            b'#' => write_value(out, &rule.operand),
            b'@' => out.push_str(missing),
            _ => out.push(char::from(byte)),
        }
    }
}

fn write_value(out: &mut String, value: &Value) {
    let text = match value {
        Value::Null => "null",
        Value::Bool(true) => "true",
        Value::Bool(false) => "false",
        Value::Number(_) => return number::write(out, value),
        Value::String(text) => &join(&["\"", text, "\""]),
        Value::Array(_) => "the array in the schema",
        Value::Object(_) => "the object in the schema",
    };
    out.push_str(text);
}
