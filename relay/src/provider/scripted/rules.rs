//! The rules file, and the choice of what to play for a given history.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use minijinja::context;
use minijinja::value::Serde;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use serde_json::{Value, json};

use super::template::{Expression, Scope, Structure, Text};
use crate::provider::{CallResult, ModelCall, ModelError, ModelRequest, Reply, Turn, Usage};

const DEFAULT_PACE_MS: u64 = 15;
const NO_RULE: &str = "My script has no answer to that.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pace_ms: Option<u64>,
    #[serde(rename = "rule")]
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    pattern: Option<Pattern>,
    when: Option<Expression>,
    #[serde(rename = "step")]
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, regex::Error> {
        RegexBuilder::new(&source).case_insensitive(true).build().map(Self)
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Step {
    when: Option<Expression>,
    reasoning: Text,
    text: Text,
    #[serde(rename = "call")]
    calls: Vec<Call>,
    suggestions: Option<Structure>,
    error: Option<String>,
    delay_ms: u64,
    pace_ms: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    tool: String,
    arguments: Option<Structure>,
}

/// One step with its templates filled in.
#[derive(Default)]
pub struct Performance {
    pub reasoning: String,
    pub reply: Reply,
    pub error: Option<ModelError>,
    pub delay: Duration,
    pub pace: Duration,
}

impl Script {
    pub fn parse(text: &str) -> Result<Self, String> {
        toml::from_str(&text.replace("\r\n", "\n")).map_err(|error| error.to_string())
    }

    pub fn perform(&self, request: &ModelRequest) -> Result<Performance, ModelError> {
        let history = &request.history;
        let asked = history.iter().rposition(|turn| matches!(**turn, Turn::User(_)));
        let Some((asked, Turn::User(prompt))) = asked.map(|at| (at, &*history[at])) else {
            return Ok(Performance::default());
        };
        let tools: Vec<String> = request.tools.iter().map(|tool| tool.name.clone()).collect();
        let opening = context! {
            message => prompt.text.as_str(), context => Serde(&prompt.context), actions => Serde(&prompt.actions), tools,
            ..outcomes(&history[..=asked])
        };
        for (index, rule) in self.rules.iter().enumerate() {
            let Some(captures) = rule.captures(&prompt.text) else { continue };
            let scope = context! { match => captures, ..opening.clone() };
            // A template error's own text can quote values from the conversation.
            let broken = |error: minijinja::Error| ModelError {
                code: "SCRIPT_FAILED",
                message: "The assistant's script has a fault.",
                detail: format!("a template in rule {} failed: {}", index + 1, error.kind()),
                retryable: false,
            };
            if holds(&rule.when, &scope).map_err(broken)? {
                return rule.perform(history, asked, scope, self.pace_ms).map_err(broken);
            }
        }
        Ok(Performance {
            reply: Reply { text: NO_RULE.into(), ..Reply::default() },
            ..Performance::default()
        })
    }
}

impl Rule {
    /// Groups by number and by name. One that took no part in the match is undefined.
    fn captures(&self, message: &str) -> Option<minijinja::Value> {
        let Some(Pattern(pattern)) = &self.pattern else { return Some(context! {}) };
        let captures = pattern.captures(message)?;
        let mut groups = BTreeMap::<minijinja::Value, minijinja::Value>::new();
        for (number, name) in pattern.capture_names().enumerate() {
            if let Some(group) = captures.get(number) {
                groups.insert(number.into(), group.as_str().into());
                groups.extend(name.map(|name| (name.into(), group.as_str().into())));
            }
        }
        Some(minijinja::Value::from_pairs(groups))
    }

    /// Retraces the steps of this run, one for each round of results, and plays the next.
    fn perform(
        &self,
        history: &[Arc<Turn>],
        asked: usize,
        opening: Scope,
        pace_ms: Option<u64>,
    ) -> Result<Performance, minijinja::Error> {
        let rounds = (asked..history.len()).filter(|&at| !matches!(*history[at], Turn::Assistant(_)));
        let mut steps = self.steps.iter();
        let mut next = None;
        for at in rounds {
            let scope = context! { ..outcomes(&history[..=at]), ..opening.clone() };
            next = None;
            for step in steps.by_ref() {
                if holds(&step.when, &scope)? {
                    next = Some((step, scope));
                    break;
                }
            }
        }
        next.map_or_else(|| Ok(Performance::default()), |(step, scope)| step.perform(&scope, pace_ms))
    }
}

impl Step {
    fn perform(&self, scope: &Scope, pace_ms: Option<u64>) -> Result<Performance, minijinja::Error> {
        let fill = |structure: &Option<Structure>| structure.as_ref().map_or(Ok(None), |it| it.fill(scope));
        let mut calls = Vec::new();
        for call in &self.calls {
            let arguments = fill(&call.arguments)?.unwrap_or_else(|| json!({}));
            calls.push(ModelCall {
                id: format!("call_{}", uuid::Uuid::new_v4().simple()),
                name: call.tool.clone(),
                arguments: if arguments.is_object() {
                    Ok(arguments)
                } else {
                    Err("not a JSON object".into())
                },
            });
        }
        let suggestions = serde_json::from_value(fill(&self.suggestions)?.unwrap_or_else(|| json!([])))
            .map_err(|_| minijinja::ErrorKind::CannotDeserialize)?;
        let text = self.text.render(scope)?;
        // Words stand in for tokens, so that daily budgets can be tried without a model.
        let words = |text: &str| text.split_whitespace().count() as u64;
        let usage = Usage {
            input_tokens: words(&scope.get_attr("message")?.to_string()),
            output_tokens: words(&text),
        };
        Ok(Performance {
            reasoning: self.reasoning.render(scope)?,
            reply: Reply { text, calls, suggestions, usage, ..Reply::default() },
            error: self.error.clone().map(|detail| ModelError {
                code: "MODEL_UNAVAILABLE",
                message: "The assistant is unavailable right now.",
                detail,
                retryable: true,
            }),
            delay: Duration::from_millis(self.delay_ms),
            pace: Duration::from_millis(self.pace_ms.or(pace_ms).unwrap_or(DEFAULT_PACE_MS)),
        })
    }
}

fn holds(condition: &Option<Expression>, scope: &Scope) -> Result<bool, minijinja::Error> {
    condition.as_ref().map_or(Ok(true), |condition| Ok(condition.evaluate(scope)?.is_true()))
}

/// What templates know of tools: the last round, and each tool's latest arguments and success.
fn outcomes(history: &[Arc<Turn>]) -> Scope {
    let output = |result: &CallResult| {
        serde_json::from_str(&result.content).unwrap_or_else(|_| Value::from(result.content.as_str()))
    };
    let (mut results, mut arguments) = (BTreeMap::new(), BTreeMap::new());
    for turn in history.iter().rev() {
        match &**turn {
            Turn::User(_) => {}
            Turn::Assistant(reply) => {
                for call in reply.calls.iter().rev() {
                    arguments.entry(&call.name).or_insert(call.arguments.as_ref().ok());
                }
            }
            Turn::Results(round) => {
                for result in round.iter().rev().filter(|result| result.ok) {
                    results.entry(&result.name).or_insert_with(|| output(result));
                }
            }
        }
    }
    let round = match history.last().map(Arc::as_ref) {
        Some(Turn::Results(round)) => round.as_slice(),
        _ => &[],
    };
    let error = round.iter().find(|result| !result.ok).map(output);
    context! {
        results => Serde(results), arguments => Serde(arguments), failed => error.is_some(), error => Serde(error),
        result => Serde(round.first().map(output)), round => Serde(round.iter().map(output).collect::<Vec<_>>()),
    }
}
