//! The keywords that the validator knows, and what each must hold.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keyword {
    /// The schema `false`.
    Never,
    Type,
    Const,
    Enum,
    Minimum,
    Maximum,
    ExclusiveMinimum,
    ExclusiveMaximum,
    MultipleOf,
    MinLength,
    MaxLength,
    MinItems,
    MaxItems,
    MinProperties,
    MaxProperties,
    Pattern,
    UniqueItems,
    PrefixItems,
    Items,
    Contains,
    MinContains,
    MaxContains,
    Properties,
    PatternProperties,
    AdditionalProperties,
    PropertyNames,
    Required,
    Dependencies,
    Ref,
    AllOf,
    AnyOf,
    OneOf,
    Not,
    If,
    Then,
    Else,
    Definitions,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Anything,
    Types,
    List,
    Number,
    Positive,
    Count,
    Flag,
    Text,
    Names,
    Schema,
    Schemas,
    SchemaMap,
}

impl Shape {
    pub(super) fn description(self) -> &'static str {
        match self {
            Shape::Types => "a JSON type's name, or an array of them",
            Shape::Anything | Shape::List => "an array",
            Shape::Number => "a number",
            Shape::Positive => "a number above 0",
            Shape::Count => "an integer, 0 or more",
            Shape::Flag => "a boolean",
            Shape::Text => "a string",
            Shape::Names => "an array of strings",
            Shape::Schema => "a schema",
            Shape::Schemas => "an array of schemas",
            Shape::SchemaMap => "an object of schemas",
        }
    }
}

pub(super) const UNSUPPORTED: [&str; 4] =
    ["$dynamicRef", "$recursiveRef", "unevaluatedItems", "unevaluatedProperties"];

/// How many of [`KEYWORDS`], from the first, exist in draft-07.
pub(super) const DRAFT_07_KEYWORDS: usize = KEYWORDS.len() - 5;

/// In the order of checking: a wrong type or a wrong tag says more than what follows from it.
pub(super) const KEYWORDS: [(&str, Keyword, Shape); 40] = [
    ("$ref", Keyword::Ref, Shape::Text),
    ("type", Keyword::Type, Shape::Types),
    ("const", Keyword::Const, Shape::Anything),
    ("enum", Keyword::Enum, Shape::List),
    ("minimum", Keyword::Minimum, Shape::Number),
    ("maximum", Keyword::Maximum, Shape::Number),
    ("exclusiveMinimum", Keyword::ExclusiveMinimum, Shape::Number),
    ("exclusiveMaximum", Keyword::ExclusiveMaximum, Shape::Number),
    ("multipleOf", Keyword::MultipleOf, Shape::Positive),
    ("minLength", Keyword::MinLength, Shape::Count),
    ("maxLength", Keyword::MaxLength, Shape::Count),
    ("minItems", Keyword::MinItems, Shape::Count),
    ("maxItems", Keyword::MaxItems, Shape::Count),
    ("minProperties", Keyword::MinProperties, Shape::Count),
    ("maxProperties", Keyword::MaxProperties, Shape::Count),
    ("pattern", Keyword::Pattern, Shape::Text),
    ("items", Keyword::Items, Shape::Schema),
    ("additionalItems", Keyword::Items, Shape::Schema),
    ("uniqueItems", Keyword::UniqueItems, Shape::Flag),
    ("contains", Keyword::Contains, Shape::Schema),
    ("properties", Keyword::Properties, Shape::SchemaMap),
    ("patternProperties", Keyword::PatternProperties, Shape::SchemaMap),
    ("required", Keyword::Required, Shape::Names),
    ("additionalProperties", Keyword::AdditionalProperties, Shape::Schema),
    ("propertyNames", Keyword::PropertyNames, Shape::Schema),
    ("dependencies", Keyword::Dependencies, Shape::SchemaMap),
    ("allOf", Keyword::AllOf, Shape::Schemas),
    ("anyOf", Keyword::AnyOf, Shape::Schemas),
    ("oneOf", Keyword::OneOf, Shape::Schemas),
    ("not", Keyword::Not, Shape::Schema),
    ("if", Keyword::If, Shape::Schema),
    ("then", Keyword::Then, Shape::Schema),
    ("else", Keyword::Else, Shape::Schema),
    ("definitions", Keyword::Definitions, Shape::SchemaMap),
    ("$defs", Keyword::Definitions, Shape::SchemaMap),
    ("prefixItems", Keyword::PrefixItems, Shape::Schemas),
    ("minContains", Keyword::MinContains, Shape::Count),
    ("maxContains", Keyword::MaxContains, Shape::Count),
    ("dependentRequired", Keyword::Dependencies, Shape::SchemaMap),
    ("dependentSchemas", Keyword::Dependencies, Shape::SchemaMap),
];
