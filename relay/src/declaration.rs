//! Checks on what pages, manifests and configs declare, and on values against those declarations.
//!
//! One bad tool fails a whole model request, so each is checked when it arrives.

use std::collections::HashSet;

use chat_proto::schema::Schema;
use chat_proto::{OptionalJson, v1};
use serde_json::{Value, json};

use crate::patterns::{LinearPatterns, OwnPatterns};

const MAX_NAME_BYTES: usize = 100;
pub const MAX_DESCRIPTION_BYTES: usize = 4096;
const MAX_DECLARATIONS: usize = 120;
/// Half of what the parser takes, since frames and snapshots wrap these values further.
const MAX_DEPTH: usize = 64;

/// Checks `value` against a schema that was checked on arrival. No schema accepts everything.
pub fn validate(schema: &Value, value: &Value) -> Result<(), String> {
    if schema.is_null() {
        return Ok(());
    }
    compile(schema)?.validate(value).map_err(|violation| violation.to_string())
}

/// For a value that no browser checks: a pattern that cannot be decided refuses it.
pub fn validate_fully(schema: &Value, value: &Value) -> Result<(), String> {
    if schema.is_null() {
        return Ok(());
    }
    let patterns = OwnPatterns::default();
    let schema = Schema::compile(schema, &patterns).map_err(|error| error.to_string())?;
    schema.validate(value).map_err(|violation| violation.to_string())?;
    patterns.undecided().map_or(Ok(()), |pattern| {
        Err(format!("a text is too long to be checked against the pattern {}", shortened(pattern)))
    })
}

/// Whether [`validate_fully`] can run every pattern of the schema.
pub fn check_patterns(schema: &Value) -> Result<(), String> {
    let patterns = OwnPatterns::default();
    Schema::compile(schema, &patterns).ok();
    patterns.undecided().map_or(Ok(()), |pattern| {
        Err(format!(
            "the relay cannot check the pattern {}; use lookaheads only straight after the opening ^, no \
             lookbehind or backreference, and `maxLength` for long counts, or leave this check to the tool",
            shortened(pattern)
        ))
    })
}

/// The schema as providers want it: with `"type": "object"` at its root.
pub fn tool_input(schema: &Value) -> Value {
    let mut input = if schema.is_object() { schema.clone() } else { json!({ "properties": {} }) };
    input["type"] = "object".into();
    input
}

pub fn check_tool(name: &str, description: &str, input: &Value) -> Result<(), String> {
    check_label(name, description)
        .and_then(|()| check_model_input(input))
        .map_err(|cause| format!("tool {:?}: {cause}", shortened(name)))
}

pub fn check_widgets(widgets: &[v1::WidgetDeclaration]) -> Result<(), String> {
    check_distinct("widget", widgets.iter().map(|widget| format!("{}@{}", widget.name, widget.version)))?;
    widgets.iter().try_for_each(|widget| {
        check_widget(widget).map_err(|cause| format!("widget {:?}: {cause}", shortened(&widget.name)))
    })
}

pub fn check_page(page: &v1::SessionCapabilities) -> Result<(), String> {
    if page.tools.len() + page.widgets.len() > MAX_DECLARATIONS || page.actions.len() > MAX_DECLARATIONS {
        return Err(format!(
            "at most {MAX_DECLARATIONS} tools and widgets, and as many actions, are allowed"
        ));
    }
    check_distinct("tool", page.tools.iter().map(|tool| tool.name.clone()))?;
    page.tools.iter().try_for_each(|tool| check_tool(&tool.name, &tool.description, tool.input.value()))?;
    check_widgets(&page.widgets)?;
    page.actions.iter().try_for_each(|action| {
        check_label(&action.name, "")
            .and_then(|()| check_schema(action.input.value()))
            .map_err(|cause| format!("action {:?}: {cause}", shortened(&action.name)))
    })
}

/// The start of a name from outside, for a message.
pub fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

fn check_widget(widget: &v1::WidgetDeclaration) -> Result<(), String> {
    check_label(&widget.name, &widget.description)?;
    if widget.request.value().is_null() && widget.resolver.is_empty() {
        check_model_input(widget.schema.value())?;
    } else {
        check_schema(widget.schema.value())?;
        check_model_input(widget.request.value())?;
    }
    widget.actions.iter().try_for_each(|action| check_schema(action.input.value()))
}

fn check_label(name: &str, description: &str) -> Result<(), String> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    if name.is_empty() || name.len() > MAX_NAME_BYTES || !name.bytes().all(allowed) {
        return Err(format!("a name is 1 to {MAX_NAME_BYTES} letters, digits, dots, dashes or underscores"));
    }
    if description.len() > MAX_DESCRIPTION_BYTES {
        return Err(format!("the description is over {MAX_DESCRIPTION_BYTES} bytes"));
    }
    Ok(())
}

fn check_distinct(what: &str, mut names: impl Iterator<Item = String>) -> Result<(), String> {
    let mut seen = HashSet::new();
    match names.find(|name| !seen.insert(name.clone())) {
        Some(name) => Err(format!("{what} {:?} is declared twice", shortened(&name))),
        None => Ok(()),
    }
}

fn check_model_input(schema: &Value) -> Result<(), String> {
    if schema.get("type").is_some_and(|kind| kind != "object") {
        return Err("models send an object, so the schema's root needs \"type\": \"object\"".into());
    }
    if let Some(keyword) =
        ["oneOf", "anyOf", "allOf"].into_iter().find(|keyword| schema.get(keyword).is_some())
    {
        return Err(format!("providers refuse {keyword} at a schema's root; move it into a property"));
    }
    check_schema(schema)
}

fn check_schema(schema: &Value) -> Result<(), String> {
    if schema.is_null() { Ok(()) } else { compile(schema).map(drop) }
}

fn compile(schema: &Value) -> Result<Schema, String> {
    Schema::compile(schema, &LinearPatterns::default()).map_err(|error| error.to_string())
}

pub fn check_depth(value: &Value) -> Result<(), String> {
    if depth(value) > MAX_DEPTH { Err(format!("it nests more than {MAX_DEPTH} levels deep")) } else { Ok(()) }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
