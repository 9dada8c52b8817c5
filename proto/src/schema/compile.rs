//! Checks a schema document and flattens it into nodes. It works through a queue, so nesting costs no stack.

use serde_json::{Map, Value};

use crate::patch::segments;

use super::explain::join;
use super::keyword::{DRAFT_07_KEYWORDS, KEYWORDS, Keyword, Shape, UNSUPPORTED};
use super::number::is_integer;
use super::value::{TYPE_NAMES, listed};
use super::{PatternEngine, Rule, Schema, SchemaError};

const MAX_NODES: usize = 10_000;
const MAX_PATTERNS: usize = 500;

struct Compiler<'a> {
    patterns: &'a dyn PatternEngine,
    draft_07: bool,
    /// The source of every node so far; those beyond `schema.nodes` wait their turn.
    sources: Vec<&'a Value>,
    /// The names that nodes go by, as an object of their indices.
    anchors: Map<String, Value>,
    rebased: bool,
    schema: Schema,
}

pub(super) fn compile(root: &Value, patterns: &dyn PatternEngine) -> Result<Schema, SchemaError> {
    let dialect = text(root, "$schema").unwrap_or("https://json-schema.org/");
    let location = split(dialect, b':').1.unwrap_or("");
    if !location.starts_with("//json-schema.org/") {
        return refuse("$schema", &["names a remote meta-schema, which is not supported: ", dialect]);
    }
    let mut compiler = Compiler {
        patterns,
        draft_07: location.starts_with("//json-schema.org/draft-0"),
        sources: Vec::new(),
        anchors: Map::new(),
        rebased: false,
        schema: Schema { nodes: Vec::new(), matchers: Vec::new() },
    };
    compiler.enqueue("schema", root)?;
    compiler.drain()?;
    // References come last, when every anchor is known. Resolving one can add nodes.
    let mut node = 0;
    while let Some(&source) = compiler.sources.get(node) {
        if let Some(reference) = text(source, "$ref") {
            let target = compiler.resolve(root, reference)?;
            compiler.drain()?;
            if compiler.rebased {
                return refuse("$id", &["inside a schema that has a \"$ref\" is not supported"]);
            }
            if let Some(rule) = compiler.schema.nodes.get_mut(node).and_then(|rules| rules.first_mut()) {
                rule.nodes = target..target + 1;
            }
        }
        node += 1;
    }
    Ok(compiler.schema)
}

impl<'a> Compiler<'a> {
    fn enqueue(&mut self, name: &'static str, source: &'a Value) -> Result<usize, SchemaError> {
        if !source.is_object() && !source.is_boolean() {
            return refuse(name, &["needs an object or a boolean where a schema goes"]);
        }
        if self.sources.len() == MAX_NODES {
            return refuse(name, &["passes the limit of 10,000 subschemas"]);
        }
        self.sources.push(source);
        Ok(self.sources.len() - 1)
    }

    fn drain(&mut self) -> Result<(), SchemaError> {
        while let Some(&source) = self.sources.get(self.schema.nodes.len()) {
            let rules = self.rules(source)?;
            self.schema.nodes.push(rules);
        }
        Ok(())
    }

    fn rules(&mut self, source: &'a Value) -> Result<Vec<Rule>, SchemaError> {
        let mut rules = Vec::new();
        if source.as_bool() == Some(false) {
            rules.push(Rule { keyword: Keyword::Never, operand: Value::Null, nodes: 0..0, matcher: 0 });
        }
        for name in UNSUPPORTED {
            if source.get(name).is_some() {
                return refuse(name, &["is not supported"]);
            }
        }
        self.note_names(source);
        let has_tuple = source.get("items").is_some_and(Value::is_array);
        let known = if self.draft_07 { DRAFT_07_KEYWORDS } else { KEYWORDS.len() };
        for &(name, mut keyword, mut shape) in KEYWORDS.iter().take(known) {
            let Some(operand) = source.get(name) else { continue };
            // Before 2020-12, `items: [..]` and `additionalItems` were what `prefixItems` and `items` are now.
            if name == "items" && has_tuple {
                (keyword, shape) = (Keyword::PrefixItems, Shape::Schemas);
            }
            let hidden_by_ref = self.draft_07
                && source.get("$ref").is_some()
                && !matches!(keyword, Keyword::Ref | Keyword::Definitions);
            if hidden_by_ref || (name == "additionalItems" && !has_tuple) {
                continue;
            }
            if !fits(operand, shape) {
                return refuse(name, &["must be ", shape.description()]);
            }
            rules.push(self.rule(name, keyword, shape, operand)?);
        }
        Ok(rules)
    }

    fn note_names(&mut self, source: &Value) {
        let node = self.schema.nodes.len();
        let (base, fragment) = split(text(source, "$id").unwrap_or(""), b'#');
        self.rebased |= node > 0 && !base.is_empty();
        for name in [fragment, text(source, "$anchor"), text(source, "$dynamicAnchor")].into_iter().flatten()
        {
            self.anchors.insert(name.into(), node.into());
        }
    }

    fn rule(
        &mut self,
        name: &'static str,
        keyword: Keyword,
        shape: Shape,
        source: &'a Value,
    ) -> Result<Rule, SchemaError> {
        let (first_node, matcher) = (self.sources.len(), self.schema.matchers.len());
        let mut operand = Value::Null;
        match (shape, source) {
            (Shape::Schema | Shape::Schemas, _) => {
                for schema in
                    if shape == Shape::Schema { std::slice::from_ref(source) } else { listed(source) }
                {
                    self.enqueue(name, schema)?;
                }
            }
            (Shape::SchemaMap, Value::Object(schemas)) => {
                let mut indices = Map::new();
                for (key, schema) in schemas {
                    if keyword == Keyword::PatternProperties {
                        self.add_pattern(name, key)?;
                    }
                    let is_names = keyword == Keyword::Dependencies && fits(schema, Shape::Names);
                    let entry = if is_names { schema.clone() } else { self.enqueue(name, schema)?.into() };
                    indices.insert(key.clone(), entry);
                }
                operand = Value::Object(indices);
            }
            _ => operand = source.clone(),
        }
        if let (Keyword::Pattern, Value::String(pattern)) = (keyword, source) {
            self.add_pattern(name, pattern)?;
        }
        Ok(Rule { keyword, operand, nodes: first_node..self.sources.len(), matcher })
    }

    fn add_pattern(&mut self, name: &'static str, source: &str) -> Result<(), SchemaError> {
        if self.schema.matchers.len() == MAX_PATTERNS {
            return refuse(name, &["passes the limit of 500 patterns"]);
        }
        match self.patterns.compile(source) {
            Some(matcher) => self.schema.matchers.push(matcher),
            None => return refuse(name, &["is not a regular expression: ", source]),
        }
        Ok(())
    }

    fn resolve(&mut self, root: &'a Value, reference: &str) -> Result<usize, SchemaError> {
        let (base, fragment) = split(reference, b'#');
        if !base.is_empty() && base != split(text(root, "$id").unwrap_or(""), b'#').0 {
            return refuse("$ref", &["to another document is not supported: ", reference]);
        }
        let fragment = percent_decode(fragment.unwrap_or(""));
        let missing = || refuse("$ref", &["points at nothing: ", reference]);
        let Some(steps) = segments(&fragment) else {
            let node = self.anchors.get(fragment.as_str()).and_then(Value::as_u64);
            return node.map_or_else(missing, |node| Ok(node as usize));
        };
        let mut target = root;
        for step in &steps {
            let child = match target {
                Value::Array(items) => step.parse::<usize>().ok().and_then(|index| items.get(index)),
                _ => target.get(step.as_str()),
            };
            let Some(child) = child else { return missing() };
            target = child;
        }
        match self.sources.iter().position(|source| std::ptr::eq(*source, target)) {
            Some(node) => Ok(node),
            None => self.enqueue("$ref", target),
        }
    }
}

fn fits(operand: &Value, shape: Shape) -> bool {
    let number = operand.as_f64().unwrap_or(-1.0);
    match shape {
        Shape::Anything | Shape::Schema => true,
        Shape::Types => {
            listed(operand).iter().all(|name| TYPE_NAMES.iter().any(|known| name.as_str() == Some(known)))
        }
        Shape::List | Shape::Schemas => operand.is_array(),
        Shape::Number => operand.is_number(),
        Shape::Positive => number > 0.0,
        Shape::Count => number >= 0.0 && is_integer(number),
        Shape::Flag => operand.is_boolean(),
        Shape::Text => operand.is_string(),
        Shape::Names => operand.is_array() && listed(operand).iter().all(Value::is_string),
        Shape::SchemaMap => operand.is_object(),
    }
}

fn text<'a>(schema: &'a Value, keyword: &str) -> Option<&'a str> {
    schema.get(keyword)?.as_str()
}

/// The text before and after the first `separator`, which must be ASCII.
fn split(text: &str, separator: u8) -> (&str, Option<&str>) {
    let at = text.bytes().position(|byte| byte == separator).unwrap_or(text.len());
    (text.get(..at).unwrap_or(""), text.get(at + 1..))
}

fn refuse<T>(keyword: &'static str, problem: &[&str]) -> Result<T, SchemaError> {
    Err(SchemaError { keyword, problem: join(problem) })
}

fn percent_decode(text: &str) -> String {
    let hex = |digit: u8| char::from(digit).to_digit(16);
    let mut decoded = Vec::new();
    let mut bytes = text.as_bytes();
    while let [first, rest @ ..] = bytes {
        bytes = rest;
        if let (b'%', [high, low, rest @ ..]) = (first, rest)
            && let (Some(high), Some(low)) = (hex(*high), hex(*low))
        {
            decoded.push((high * 16 + low) as u8);
            bytes = rest;
        } else {
            decoded.push(*first);
        }
    }
    String::from_utf8(decoded).unwrap_or_else(|_| text.into())
}
