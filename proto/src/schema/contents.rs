//! Applies subschemas to an array's items and an object's members, as far as the scope reaches.

use serde_json::{Map, Value};

use super::Rule;
use super::check::Verdict::{No, Undecided, Yes};
use super::check::{Check, Scope, Step, Verdict, node_of, sibling};
use super::keyword::Keyword;

impl<'a> Check<'a> {
    fn child(&mut self, node: usize, step: Step<'a>, value: &'a Value, scope: Scope<'a>) -> Verdict {
        let verdict = self.node(node, value, scope);
        if verdict == No {
            self.path.push(step);
        }
        verdict
    }

    pub(super) fn items(
        &mut self,
        rules: &[Rule],
        rule: &Rule,
        items: &'a [Value],
        scope: Scope<'a>,
    ) -> Verdict {
        let last = items.len().saturating_sub(1);
        let (first, count, scope) = match scope {
            Scope::Whole => (0, items.len(), scope),
            Scope::LastItem => (last, 1, Scope::Whole),
            Scope::Along([step, rest @ ..]) => (step.parse().unwrap_or(last), 1, self.along(rest)),
            _ => return Undecided,
        };
        let prefix = sibling(rules, Keyword::PrefixItems).map_or(0, |prefix| prefix.nodes.len());
        let is_prefix = rule.keyword == Keyword::PrefixItems;
        let mut verdict = self.holds;
        for (index, item) in items.iter().enumerate().skip(first).take(count) {
            if verdict == No || (is_prefix && index >= rule.nodes.len()) {
                break;
            }
            self.steps += 1;
            if is_prefix || index >= prefix {
                let node = rule.nodes.start + if is_prefix { index } else { 0 };
                verdict = verdict.min(self.child(node, Err(index), item, scope));
            }
        }
        verdict
    }

    pub(super) fn members(
        &mut self,
        rules: &'a [Rule],
        rule: &'a Rule,
        members: &'a Map<String, Value>,
        scope: Scope<'a>,
    ) -> Verdict {
        let (focus, inner) = match scope {
            Scope::Whole => (None, scope),
            Scope::Along([step, rest @ ..]) => (Some(step), self.along(rest)),
            _ => return Undecided,
        };
        let mut verdict = self.holds;
        // Going by the schema's order puts a union's tag first, and never walks a large object for one patch.
        if let (Keyword::Properties, Value::Object(declared)) = (rule.keyword, &rule.operand) {
            for (name, entry) in declared {
                self.steps += 1 + name.len() / 16;
                if let Some(member) = members.get(name.as_str()).filter(|_| verdict != No) {
                    let scope = if focus.is_none_or(|focus| focus == name) { inner } else { Scope::Surface };
                    verdict = verdict.min(self.child(node_of(entry), Ok(name), member, scope));
                }
            }
        } else if let Some(focus) = focus {
            if let Some((name, member)) = members.get_key_value(focus.as_str()) {
                verdict = verdict.min(self.member(rules, rule, name, member, inner));
            }
        } else {
            for (name, member) in members {
                if verdict != No {
                    verdict = verdict.min(self.member(rules, rule, name, member, inner));
                }
            }
        }
        verdict
    }

    /// Applies `patternProperties`, `additionalProperties` or `propertyNames` to one member.
    fn member(
        &mut self,
        rules: &'a [Rule],
        rule: &'a Rule,
        name: &'a str,
        member: &'a Value,
        scope: Scope<'a>,
    ) -> Verdict {
        self.steps += 1 + name.len() / 16;
        if rule.keyword == Keyword::PropertyNames {
            // A name is whole from the moment that it appears, even in a value that is still growing.
            let verdict = self.finished(rule.nodes.start, &Value::String(name.into()));
            self.blame(rule, member, scope, "");
            self.path.push(Ok(name));
            return verdict;
        }
        let is_additional = rule.keyword == Keyword::AdditionalProperties;
        if is_additional
            && sibling(rules, Keyword::Properties)
                .is_some_and(|declared| declared.operand.get(name).is_some())
        {
            return Yes;
        }
        let (mut verdict, mut matched) = (Yes, No);
        if let Some(patterns) = sibling(rules, Keyword::PatternProperties) {
            for (offset, node) in patterns.nodes.clone().enumerate() {
                let matches = self.matches(patterns.matcher + offset, name);
                matched = matched.max(matches);
                if !is_additional && matches != No && verdict != No {
                    let at_worst = if matches == Yes { No } else { Undecided };
                    verdict = verdict.min(self.child(node, Ok(name), member, scope).max(at_worst));
                }
            }
        }
        if is_additional && matched != Yes {
            return self.child(rule.nodes.start, Ok(name), member, scope).max(matched);
        }
        verdict
    }
}
