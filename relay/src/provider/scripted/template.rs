//! Jinja templates in a script, as text and as JSON structure.
//!
//! Arguments are filled in value by value, so no inserted text can change their shape.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior};
use serde::Deserialize;
use serde_json::Value;

pub type Scope = minijinja::Value;

static JINJA: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut jinja = Environment::new();
    // Pages differ in what context they send, so `context.cart.total` must not fail without a cart.
    jinja.set_undefined_behavior(UndefinedBehavior::Chainable);
    jinja.set_syntax(
        SyntaxConfig::builder().trim_blocks(true).build().expect("the default delimiters are valid"),
    );
    jinja
});

/// Text with `{{ }}` and `{% %}` in it.
#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Text(String);

impl TryFrom<String> for Text {
    type Error = Error;

    fn try_from(source: String) -> Result<Self, Error> {
        JINJA.template_from_str(&source)?;
        Ok(Self(source))
    }
}

impl Text {
    pub fn render(&self, scope: &Scope) -> Result<String, Error> {
        JINJA.render_str(&self.0, scope.clone())
    }
}

/// An expression with no braces around it.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Expression(String);

impl TryFrom<String> for Expression {
    type Error = Error;

    fn try_from(source: String) -> Result<Self, Error> {
        JINJA.compile_expression_owned(source.clone())?;
        Ok(Self(source))
    }
}

impl Expression {
    pub fn evaluate(&self, scope: &Scope) -> Result<minijinja::Value, Error> {
        JINJA.compile_expression_owned(self.0.clone())?.eval(scope.clone())
    }
}

/// JSON whose strings are templates. A string that is one `{{ expression }}` takes that value's type.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub enum Structure {
    Constant(Value),
    Text(Text),
    Expression(Expression),
    List(Vec<Structure>),
    Table(Vec<(String, Structure)>),
}

impl TryFrom<Value> for Structure {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self, Error> {
        Ok(match value {
            Value::String(source) => match sole_expression(&source) {
                Some(expression) => Self::Expression(expression.to_owned().try_into()?),
                // Jinja drops one line break at the end, which a file's text must keep.
                None => Self::Text((source + "\n").try_into()?),
            },
            Value::Array(items) => {
                Self::List(items.into_iter().map(Self::try_from).collect::<Result<_, _>>()?)
            }
            Value::Object(fields) => Self::Table(
                fields
                    .into_iter()
                    .map(|(key, field)| Ok((key, field.try_into()?)))
                    .collect::<Result<_, Error>>()?,
            ),
            constant => Self::Constant(constant),
        })
    }
}

fn sole_expression(source: &str) -> Option<&str> {
    source.trim_matches(' ').strip_prefix("{{")?.strip_suffix("}}").filter(|inner| !inner.contains("{{"))
}

impl Structure {
    /// `None` when the value is undefined; lists and tables leave such members out.
    pub fn fill(&self, scope: &Scope) -> Result<Option<Value>, Error> {
        Ok(Some(match self {
            Self::Constant(value) => value.clone(),
            Self::Text(text) => text.render(scope)?.into(),
            Self::Expression(expression) => {
                let value = expression.evaluate(scope)?;
                if value.is_undefined() {
                    return Ok(None);
                }
                serde_json::to_value(value).map_err(|_| Error::from(ErrorKind::BadSerialization))?
            }
            Self::List(items) => {
                items.iter().filter_map(|item| item.fill(scope).transpose()).collect::<Result<_, _>>()?
            }
            Self::Table(fields) => {
                let mut table = serde_json::Map::new();
                for (key, field) in fields {
                    table.extend(field.fill(scope)?.map(|value| (key.clone(), value)));
                }
                table.into()
            }
        }))
    }
}
