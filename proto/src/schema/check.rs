//! Runs a compiled schema over a value, within a budget of steps and of depth.

use serde_json::Value;

use super::keyword::Keyword;
use super::number::{compare, float, is_multiple};
use super::value::{first_duplicate, has_type, listed, reaches};
use super::{Rule, Schema};

/// Subschemas within subschemas. A recursive schema takes three or four for each level of the value.
const MAX_DEPTH: usize = 400;
/// How many characters an append counts again. Beyond that, the byte length gives a lower bound.
const RECOUNTED_CHARACTERS: usize = 1024;

/// Ordered so that `min` is "and" and `max` is "or".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    No,
    Undecided,
    Yes,
}
use Verdict::{No, Undecided, Yes};

/// How much of a value to look at. What is left out counts as undecided.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    Whole,
    /// The value's own type, size and range, but not its contents.
    Surface,
    /// The surface, and an array's last item.
    LastItem,
    /// The way down this path, and the surface of the declared properties beside it, which is where
    /// unions keep their tags.
    Along(&'a [String]),
}

/// A step of a path: a member's name, or else an item's index.
pub(super) type Step<'a> = Result<&'a str, usize>;

/// The rule that said no last.
#[derive(Clone, Copy)]
pub(super) struct Failure<'a> {
    pub rule: &'a Rule,
    pub value: &'a Value,
    pub scope: Scope<'a>,
    /// The name of the property that is missing.
    pub missing: &'a str,
}

pub(super) struct Check<'a> {
    pub schema: &'a Schema,
    /// The verdict on what holds now but could change if the value grew: `Yes` only for a finished value.
    pub holds: Verdict,
    /// The scope at the end of a patch's path.
    pub at_target: Scope<'a>,
    pub failure: Option<Failure<'a>>,
    /// The path to the failure, innermost step first.
    pub path: Vec<Step<'a>>,
    pub steps: usize,
    limit: usize,
    depth: usize,
}

fn certain(holds: bool) -> Verdict {
    if holds { Yes } else { No }
}

pub(super) fn sibling(rules: &[Rule], keyword: Keyword) -> Option<&Rule> {
    rules.iter().find(|rule| rule.keyword == keyword)
}

pub(super) fn node_of(entry: &Value) -> usize {
    entry.as_u64().unwrap_or(0) as usize
}

impl<'a> Check<'a> {
    pub(super) fn new(schema: &'a Schema, holds: Verdict, limit: usize) -> Self {
        let at_target = Scope::Whole;
        Self { schema, holds, at_target, failure: None, path: Vec::new(), steps: 0, limit, depth: 0 }
    }

    pub(super) fn along(&self, path: &'a [String]) -> Scope<'a> {
        if path.is_empty() { self.at_target } else { Scope::Along(path) }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.steps > self.limit
    }

    pub(super) fn node(&mut self, node: usize, value: &'a Value, scope: Scope<'a>) -> Verdict {
        self.steps += 1;
        if self.depth == MAX_DEPTH {
            self.limit = 0;
        }
        // Saying no unwinds fastest. `run` discards every verdict once the budget is spent.
        let Some(rules) = self.schema.nodes.get(node).filter(|_| !self.is_spent()) else { return No };
        self.depth += 1;
        let mut verdict = Yes;
        for rule in rules {
            self.steps += 1;
            self.failure = None;
            verdict = verdict.min(self.rule(rules, rule, value, scope));
            if verdict == No {
                if self.failure.is_none() {
                    self.blame(rule, value, scope, "");
                }
                break;
            }
        }
        self.depth -= 1;
        verdict
    }

    pub(super) fn blame(&mut self, rule: &'a Rule, value: &'a Value, scope: Scope<'a>, missing: &'a str) {
        self.failure = Some(Failure { rule, value, scope, missing });
        self.path.clear();
    }

    /// Tries a subschema whose failure is not, by itself, the value's.
    fn probe(&mut self, node: usize, value: &'a Value, scope: Scope<'a>) -> Verdict {
        let verdict = self.node(node, value, scope);
        self.failure = None;
        verdict
    }

    /// Tries a subschema on a finished value that is no part of the one being checked.
    pub(super) fn finished(&mut self, node: usize, value: &Value) -> Verdict {
        let mut check =
            Check { steps: self.steps, depth: self.depth, ..Check::new(self.schema, Yes, self.limit) };
        let verdict = check.node(node, value, Scope::Whole);
        (self.steps, self.limit) = (check.steps, check.limit);
        verdict
    }

    fn is_growing(&self) -> bool {
        self.holds != Yes
    }

    /// For what growth can bring about, but never undo.
    fn reached(&self, reached: bool) -> Verdict {
        if self.is_growing() && !reached { Undecided } else { certain(reached) }
    }

    /// For what growth can undo, but never bring about.
    fn kept(&self, kept: bool) -> Verdict {
        self.holds.min(certain(kept))
    }

    pub(super) fn matches(&mut self, matcher: usize, text: &str) -> Verdict {
        self.steps += 8 + text.len() / 4;
        let matcher = self.schema.matchers.get(matcher).filter(|_| !self.is_spent());
        matcher.and_then(|matcher| matcher(text)).map_or(Undecided, certain)
    }

    fn rule(&mut self, rules: &'a [Rule], rule: &'a Rule, value: &'a Value, scope: Scope<'a>) -> Verdict {
        let Rule { keyword, operand, nodes, .. } = rule;
        let bound = float(operand) as usize;
        match (keyword, value) {
            (Keyword::Never, _) => No,
            (Keyword::Type, _) => {
                self.steps += listed(operand).len() / 4;
                certain(listed(operand).iter().any(|name| has_type(value, name)))
            }
            (Keyword::Const, _) => self.one_of(std::slice::from_ref(operand), value),
            (Keyword::Enum, _) => self.one_of(listed(operand), value),

            (Keyword::Minimum, Value::Number(_)) => certain(compare(value, operand).is_ge()),
            (Keyword::Maximum, Value::Number(_)) => certain(compare(value, operand).is_le()),
            (Keyword::ExclusiveMinimum, Value::Number(_)) => certain(compare(value, operand).is_gt()),
            (Keyword::ExclusiveMaximum, Value::Number(_)) => certain(compare(value, operand).is_lt()),
            (Keyword::MultipleOf, Value::Number(_)) => {
                self.steps += if float(value).abs() < 1e19 { 2 } else { 200 };
                certain(is_multiple(value, operand))
            }

            (Keyword::MinLength, Value::String(text)) => {
                let length = self.length(text, scope);
                self.reached(length >= bound)
            }
            (Keyword::MaxLength, Value::String(text)) => {
                let length = self.length(text, scope);
                self.kept(length <= bound)
            }
            (Keyword::Pattern, Value::String(_)) if self.is_growing() => Undecided,
            (Keyword::Pattern, Value::String(text)) => self.matches(rule.matcher, text),

            (Keyword::MinItems, Value::Array(items)) => self.reached(items.len() >= bound),
            (Keyword::MaxItems, Value::Array(items)) => self.kept(items.len() <= bound),
            (Keyword::PrefixItems | Keyword::Items, Value::Array(items)) => {
                self.items(rules, rule, items, scope)
            }
            // Items that are alike so far may still come to differ, and more may follow.
            (Keyword::UniqueItems | Keyword::Contains, Value::Array(_)) if self.is_growing() => Undecided,
            (Keyword::UniqueItems, Value::Array(items)) if operand.as_bool() == Some(true) => {
                let Some(index) = first_duplicate(items, &mut self.steps, self.limit) else { return Yes };
                self.blame(rule, value, scope, "");
                self.path.push(Err(index));
                No
            }
            (Keyword::Contains, Value::Array(items)) => {
                let (mut sure, mut possible) = (0, 0);
                for item in items {
                    let verdict = self.probe(nodes.start, item, scope);
                    sure += usize::from(verdict == Yes);
                    possible += usize::from(verdict != No);
                }
                let (least, most) =
                    (sibling(rules, Keyword::MinContains), sibling(rules, Keyword::MaxContains));
                let bound =
                    |rule: Option<&Rule>, default| rule.map_or(default, |rule| float(&rule.operand) as usize);
                let verdict = between(sure, possible, bound(least, 1), bound(most, usize::MAX));
                let broken = if sure > bound(most, usize::MAX) { most } else { least };
                self.blame(broken.unwrap_or(rule), value, scope, "");
                verdict
            }

            (Keyword::MinProperties, Value::Object(members)) => self.reached(members.len() >= bound),
            (Keyword::MaxProperties, Value::Object(members)) => self.kept(members.len() <= bound),
            (Keyword::Required, Value::Object(_)) => self.required(rule, operand, value),
            (Keyword::Dependencies, Value::Object(_)) => {
                let mut verdict = self.holds;
                for (name, entry) in operand.as_object().into_iter().flatten() {
                    self.steps += 1 + name.len() / 16;
                    if verdict != No && value.get(name.as_str()).is_some() {
                        verdict = verdict.min(match entry {
                            Value::Array(_) => self.required(rule, entry, value),
                            _ => self.node(node_of(entry), value, scope),
                        });
                    }
                }
                verdict
            }
            (
                Keyword::Properties
                | Keyword::PatternProperties
                | Keyword::AdditionalProperties
                | Keyword::PropertyNames,
                Value::Object(members),
            ) => self.members(rules, rule, members, scope),

            (Keyword::Ref | Keyword::AllOf, _) => {
                let mut verdict = Yes;
                for node in nodes.clone() {
                    if verdict != No {
                        verdict = verdict.min(self.node(node, value, scope));
                    }
                }
                verdict
            }
            (Keyword::AnyOf | Keyword::OneOf | Keyword::Not, _) => {
                let (mut sure, mut possible) = (0, 0);
                for node in nodes.clone() {
                    let verdict = self.probe(node, value, scope);
                    if verdict == Yes && *keyword == Keyword::AnyOf {
                        return Yes;
                    }
                    sure += usize::from(verdict == Yes);
                    possible += usize::from(verdict != No);
                }
                let wanted = usize::from(*keyword != Keyword::Not);
                between(sure, possible, wanted, wanted)
            }
            (Keyword::If, _) => {
                let condition = self.probe(nodes.start, value, scope);
                let mut branch = |keyword| {
                    sibling(rules, keyword).map_or(Yes, |branch| self.node(branch.nodes.start, value, scope))
                };
                let verdict = branch(if condition == No { Keyword::Else } else { Keyword::Then });
                if condition == Undecided && branch(Keyword::Else) != verdict { Undecided } else { verdict }
            }
            _ => Yes,
        }
    }

    fn one_of(&mut self, choices: &[Value], value: &Value) -> Verdict {
        let growing =
            self.is_growing() && matches!(value, Value::String(_) | Value::Array(_) | Value::Object(_));
        let found = choices.iter().any(|choice| reaches(value, choice, growing, &mut self.steps));
        if growing { self.kept(found) } else { certain(found) }
    }

    /// In characters; only a lower bound for a long text that a patch did not carry.
    fn length(&mut self, text: &str, scope: Scope<'a>) -> usize {
        let most = if matches!(scope, Scope::Whole) { text.len() } else { RECOUNTED_CHARACTERS };
        let counted = text.bytes().filter(|byte| byte & 0xc0 != 0x80).take(most).count();
        self.steps += counted / 16;
        counted.max(text.len() / 4)
    }

    fn required(&mut self, rule: &'a Rule, names: &'a Value, object: &'a Value) -> Verdict {
        for name in listed(names) {
            let name = name.as_str().unwrap_or("");
            self.steps += 1 + name.len() / 16;
            if object.get(name).is_none() {
                self.blame(rule, object, Scope::Whole, name);
                return self.reached(false);
            }
        }
        Yes
    }
}

/// Whether a count that is known to lie in `sure..=possible` lies in `least..=most`.
fn between(sure: usize, possible: usize, least: usize, most: usize) -> Verdict {
    if possible < least || sure > most {
        No
    } else if sure >= least && possible <= most {
        Yes
    } else {
        Undecided
    }
}
