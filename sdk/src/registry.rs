//! The widgets, tools and actions that the page has registered, and the checks that their schemas give.
//!
//! Only a registered handler ever runs, and only with arguments that fit. A widget that is unknown or
//! does not fit gets a `problem`, and is not rendered.

use chat_proto::schema::{PatternEngine, Schema};
use chat_proto::v1::tool_call::Purpose;
use chat_proto::v1::widget::Status;
use chat_proto::v1::{Failure, PatchOperation, Widget};
use chat_proto::{Body, Entity, OptionalJson, Timeline, Wire};
use serde_json::Value;

use crate::Millis;
use crate::fields::{Fields, failure, join, object, text};
use crate::output::Output;

const DEFAULT_TIMEOUT: Millis = 30_000;

/// What a value must look like. Without a schema, anything goes.
///
/// Its checks and `Registry::add` load only in a page that has definitions: see js/bindgen/src/split.rs.
pub struct Shape(Option<Schema>);

impl Shape {
    /// Returns the arguments, with none at all read as `{}`.
    #[inline(never)]
    pub fn check(&self, name: &str, args: &Value) -> Result<Value, Failure> {
        let args = if args.is_null() { object(&mut []) } else { args.clone() };
        match self.0.as_ref().map(|schema| schema.validate(&args)) {
            Some(Err(violation)) => Err(failure("INVALID_ARGS", &[name, ": ", &violation.message()])),
            _ => Ok(args),
        }
    }

    /// Checks what `operation` has changed, or without one all of the props.
    #[inline(never)]
    fn check_props(&self, widget: &Widget, operation: Option<&PatchOperation>) -> Option<Failure> {
        let (schema, props) = (self.0.as_ref()?, widget.props.value());
        let verdict = match (operation, widget.status()) {
            (Some(operation), _) => schema.check_patch(props, operation),
            (_, Status::Ready) => schema.validate(props),
            (_, Status::Error) => return None,
            _ => schema.validate_partial(props),
        };
        let message = verdict.err()?.message();
        Some(failure("INVALID_WIDGET", &["The props of ", &widget.widget, " break its schema: ", &message]))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Handler(Purpose),
    Widget,
    WidgetAction,
}

pub struct Definition {
    role: Role,
    /// For a widget's action, the widget's name, version and the action's name.
    name: String,
    version: String,
    pub input: Shape,
    pub read_only: bool,
    pub local_only: bool,
    pub timeout: Millis,
}

pub struct Registry {
    patterns: Box<dyn PatternEngine>,
    definitions: Vec<Definition>,
    /// What the facade sent last. Null in a bare store, which judges no widget.
    source: Value,
    /// Tool name → why it cannot be used.
    withheld: Value,
    /// `session.capabilities`, less what depends on the page instance.
    pub declaration: Value,
    /// Widget id → its problem's message.
    problems: Value,
}

impl Registry {
    pub fn new(patterns: Box<dyn PatternEngine>) -> Self {
        let [source, withheld, declaration, problems] = Default::default();
        Self { patterns, definitions: Vec::new(), source, withheld, declaration, problems }
    }

    pub fn is_empty(&self) -> bool {
        self.definitions.is_empty()
    }

    /// Replaces every definition, and returns whether any changed. One with a bad schema is left out.
    pub fn replace(&mut self, mut source: Value, out: &mut Output) -> bool {
        if source == self.source {
            return false;
        }
        self.source = source.clone();
        self.withheld = source.take_member("withheld");
        self.declaration = object(&mut [("capabilities", source.take_member("capabilities"))]);
        self.definitions.clear();
        for list in ["tools", "actions", "widgets"] {
            let mut usable = Vec::new();
            for declared in source.member(list).items() {
                let before = self.definitions.len();
                match self.add(list, declared) {
                    Ok(()) => usable.push(declared.clone()),
                    Err(failure) => {
                        self.definitions.truncate(before);
                        self.withheld.set_member(declared.text("name"), failure.to_json());
                        out.error(&failure);
                    }
                }
            }
            self.declaration.set_member(list, Value::Array(usable));
        }
        true
    }

    #[inline(never)]
    fn add(&mut self, list: &str, declared: &Value) -> Result<(), Failure> {
        let name = declared.text("name");
        if list != "widgets" {
            let purpose = if list == "tools" { Purpose::Model } else { Purpose::Action };
            return self.define(Role::Handler(purpose), name, declared, declared.member("input"));
        }
        self.define(Role::Widget, name, declared, declared.member("schema"))?;
        if !declared.member("request").is_null() && declared.text("resolver").is_empty() {
            self.define(Role::Handler(Purpose::Resolve), name, declared, declared.member("request"))?;
        }
        for action in declared.member("actions").items() {
            let name = join(&[name, " ", action.text("name")]);
            self.define(Role::WidgetAction, &name, declared, action.member("input"))?;
        }
        Ok(())
    }

    fn define(&mut self, role: Role, name: &str, declared: &Value, schema: &Value) -> Result<(), Failure> {
        let compiled = (!schema.is_null()).then(|| Schema::compile(schema, &*self.patterns)).transpose();
        let unusable =
            |reason: &str| failure("INVALID_SCHEMA", &["The schema of ", name, " cannot be used: ", reason]);
        self.definitions.push(Definition {
            role,
            name: name.into(),
            version: declared.text("version").into(),
            input: Shape(compiled.map_err(|error| unusable(&error.message()))?),
            read_only: declared.flag("readOnly"),
            local_only: declared.text("visibility") == "local_only",
            timeout: Some(declared.number("timeoutMs")).filter(|given| *given > 0).unwrap_or(DEFAULT_TIMEOUT),
        });
        Ok(())
    }

    /// The one registered last. An empty version matches any.
    fn find(&self, role: Role, name: &str, version: &str) -> Option<&Definition> {
        let fits = |one: &&Definition| {
            one.role == role && one.name == name && (version.is_empty() || one.version == version)
        };
        self.definitions.iter().rfind(fits)
    }

    pub fn handler(&self, purpose: Purpose, name: &str) -> Result<&Definition, Failure> {
        self.find(Role::Handler(purpose), name, "").ok_or_else(|| match self.withheld.member(name) {
            Value::Null => failure("UNKNOWN_TOOL", &[name, " is not registered in this page."]),
            reason => failure(reason.text("code"), &[reason.text("message")]),
        })
    }

    pub fn check_action(&self, widget: &Widget, action: &str, data: &Value) -> Result<Value, Failure> {
        let name = join(&[&widget.widget, " ", action]);
        if widget.status() != Status::Ready || !self.problems.text(&widget.id).is_empty() {
            return Err(failure(
                "WIDGET_NOT_READY",
                &[&widget.widget, " takes no action until it is ready."],
            ));
        }
        match self.find(Role::WidgetAction, &name, &widget.version) {
            Some(found) => found.input.check(&name, data),
            None => {
                Err(failure("UNKNOWN_ACTION", &[&widget.widget, " declares no action named ", action, "."]))
            }
        }
    }

    pub fn check_all(&mut self, timeline: &Timeline, out: &mut Output) {
        for (index, entity) in timeline.entities().iter().enumerate() {
            self.check_widget(index, entity, out);
        }
    }

    pub fn check_widget(&mut self, index: usize, entity: &Entity, out: &mut Output) {
        let Body::Widget(widget) = &entity.body else { return };
        let problem = match (self.find(Role::Widget, &widget.widget, &widget.version), widget.status()) {
            (_, Status::Removed) => None,
            _ if self.source.is_null() => None,
            (None, _) => {
                let message = [
                    "Widget ",
                    &widget.widget,
                    ", version ",
                    &widget.version,
                    ", is not registered in this page.",
                ];
                Some(failure("UNKNOWN_WIDGET", &message))
            }
            (Some(found), _) => found.input.check_props(widget, None),
        };
        self.set_problem(index, &widget.id, problem, out);
    }

    /// A problem that a patch brings stays until the widget is next checked whole.
    pub fn check_patch(
        &mut self,
        index: usize,
        widget: &Widget,
        operation: &PatchOperation,
        out: &mut Output,
    ) {
        if self.problems.text(&widget.id).is_empty()
            && let Some(found) = self.find(Role::Widget, &widget.widget, &widget.version)
        {
            self.set_problem(index, &widget.id, found.input.check_props(widget, Some(operation)), out);
        }
    }

    fn set_problem(&mut self, index: usize, id: &str, problem: Option<Failure>, out: &mut Output) {
        let message = problem.as_ref().map_or("", |problem| &problem.message);
        let is_news = self.problems.text(id) != message;
        if is_news || problem.is_some() {
            out.notice("problem", &mut [index.into(), problem.as_ref().map_or(Value::Null, Wire::to_json)]);
        }
        if is_news {
            self.problems.set_member(id, text(message));
            if let Some(problem) = &problem {
                out.error(problem);
            }
        }
    }
}
