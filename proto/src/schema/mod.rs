//! A JSON Schema validator that is small enough for a page and safe with schemas that a page supplies.
//!
//! It covers draft 2020-12 and draft-07, except remote and dynamic references, `$id` rebasing and
//! `unevaluated*`, which [`Schema::compile`] refuses by name. `format` and `content*` are annotations.
//!
//! Checks have three outcomes: yes, no, and undecided. A value that is still streaming and a pattern that the
//! engine cannot express are both undecided, and stay so through `not`, `oneOf` and `if`. Only a certain no is
//! reported, so neither can cause a wrong rejection.

mod check;
mod compile;
mod contents;
mod explain;
mod keyword;
mod number;
mod value;

use std::fmt;

use serde_json::Value;

use crate::OptionalJson;
use crate::v1::{PatchOperation, patch_operation::Op};
use check::{Check, Scope, Verdict};
use keyword::Keyword;

/// The work that one validation may do: several times what the largest request body needs.
const MAX_STEPS: usize = 4_000_000;
/// The work that one patch may do, and how much more for each value that it carries.
const PATCH_STEPS: usize = 20_000;
const PATCH_STEPS_PER_VALUE: usize = 100;

/// Whether a pattern matches somewhere in a text, or `None` if this engine cannot tell.
#[cfg(not(target_arch = "wasm32"))]
pub type Matcher = Box<dyn Fn(&str) -> Option<bool> + Send + Sync>;
/// Whether a pattern matches somewhere in a text, or `None` if this engine cannot tell.
#[cfg(target_arch = "wasm32")]
pub type Matcher = Box<dyn Fn(&str) -> Option<bool>>;

/// Runs `pattern` and `patternProperties`, which are ECMAScript regular expressions with the `u` flag.
pub trait PatternEngine {
    /// `None` if `source` is not a regular expression.
    fn compile(&self, source: &str) -> Option<Matcher>;
}

/// A compiled schema. Subschemas refer to each other by index; the first is the root.
pub struct Schema {
    nodes: Vec<Vec<Rule>>,
    matchers: Vec<Matcher>,
}

/// One keyword of a subschema.
struct Rule {
    keyword: Keyword,
    /// The keyword's value. In a map of schemas, each schema is replaced by its node's index.
    operand: Value,
    /// The nodes of a keyword that holds one schema or a list of them.
    nodes: std::ops::Range<usize>,
    /// The matcher of `pattern`, or the first of those of `patternProperties`.
    matcher: usize,
}

impl Schema {
    pub fn compile(schema: &Value, patterns: &dyn PatternEngine) -> Result<Self, SchemaError> {
        compile::compile(schema, patterns)
    }

    /// Checks a finished value, and reports the first violation.
    pub fn validate(&self, value: &Value) -> Result<(), Violation> {
        Check::new(self, Verdict::Yes, MAX_STEPS).run(value, Scope::Whole)
    }

    /// Checks a value whose strings, arrays and objects may still grow. It fails only if no growth can help.
    pub fn validate_partial(&self, value: &Value) -> Result<(), Violation> {
        Check::new(self, Verdict::Undecided, MAX_STEPS).run(value, Scope::Whole)
    }

    /// [`Self::validate_partial`] for the part of `props_after` that `operation` has just changed. The cost
    /// follows the operation and the schema, whatever the size of the props.
    pub fn check_patch(&self, props_after: &Value, operation: &PatchOperation) -> Result<(), Violation> {
        let carried = value::count(operation.value.value()).saturating_mul(PATCH_STEPS_PER_VALUE);
        let path = crate::patch::segments(&operation.path).unwrap_or_default();
        let mut check = Check::new(self, Verdict::Undecided, PATCH_STEPS + carried.min(MAX_STEPS));
        check.at_target = match operation.op() {
            Op::Set => Scope::Whole,
            Op::Append => Scope::LastItem,
            Op::Remove => Scope::Surface,
        };
        let scope = check.along(&path);
        check.run(props_after, scope)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Schema")
    }
}

/// Why a schema cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    /// The keyword at fault.
    pub keyword: &'static str,
    /// What is wrong with it, as the rest of a sentence.
    pub problem: String,
}

impl SchemaError {
    /// The same text as `Display`, for builds that have no room for the formatting machinery.
    pub fn message(&self) -> String {
        explain::join(&["\"", self.keyword, "\" ", &self.problem])
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message())
    }
}

impl std::error::Error for SchemaError {}

/// Where a value breaks its schema, and what should be there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// A JSON Pointer; empty for the whole value.
    pub path: String,
    /// Reads on from "expected": `number`, `at most 3 items`.
    pub expectation: String,
}

impl Violation {
    /// The same text as `Display`, for builds that have no room for the formatting machinery.
    pub fn message(&self) -> String {
        let expected = if self.path.is_empty() { "expected " } else { ": expected " };
        explain::join(&[&self.path, expected, &self.expectation])
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message())
    }
}

impl std::error::Error for Violation {}
