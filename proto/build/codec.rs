//! Writes a `Wire` implementation for each message.
//!
//! The generated code only lists fields; the rules of protobuf-JSON are in `wire.rs` and `writer.rs`, once.
//! Serde visitors, derived or from `pbjson`, repeat those rules in every message, and visitors download them all.

use heck::{ToSnakeCase, ToUpperCamelCase};
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorSet};

pub fn generate(descriptors: &FileDescriptorSet, package: &str) -> String {
    let files = descriptors.file.iter().filter(|file| file.package() == package);
    let messages: Vec<_> = files.flat_map(|file| &file.message_type).collect();
    messages.iter().map(|message| implement(package, message, &messages)).collect()
}

fn implement(package: &str, message: &DescriptorProto, all: &[&DescriptorProto]) -> String {
    let (mut reads, mut writes) = (String::new(), String::new());
    for field in message.field.iter().filter(|field| field.oneof_index.is_none()) {
        let (name, key) = (field.name(), field.json_name());
        let (read, write) = match (field.label(), field.r#type()) {
            (Label::Repeated, Type::String) => ("strings", "strings"),
            (Label::Repeated, Type::Message) => ("messages", "messages"),
            (Label::Repeated, other) => panic!("{name}: a list of {other:?} has no codec yet"),
            (_, Type::String) => ("string", "string"),
            (_, Type::Bool) => ("boolean", "boolean"),
            (_, Type::Uint32) => ("uint32", "uint32"),
            (_, Type::Uint64) => ("uint64", "uint64"),
            (_, Type::Message) if field.type_name().starts_with(".google.") => ("json", "json"),
            (_, Type::Message) => ("message", "message"),
            (_, Type::Enum) => {
                let names = enum_names(package, field, all);
                reads += &format!("{name}: input.choice({key:?}, &{names:?}),");
                writes += &format!("output.choice({key:?}, self.{name}, &{names:?});");
                continue;
            }
            (_, other) => panic!("{name}: {other:?} has no codec yet"),
        };
        let argument = match write {
            "boolean" | "uint32" | "uint64" => format!("self.{name}"),
            "json" | "message" => format!("self.{name}.as_ref()"),
            _ => format!("&self.{name}"),
        };
        reads += &format!("{name}: input.{read}({key:?}),");
        writes += &format!("output.{write}({key:?}, {argument});");
    }
    for (index, oneof) in (0..).zip(&message.oneof_decl) {
        let name = oneof.name();
        let path = format!("{}::{}", message.name().to_snake_case(), name.to_upper_camel_case());
        reads += &format!("{name}: None");
        writes += &format!("match &self.{name} {{ None => {{}}");
        for field in message.field.iter().filter(|field| field.oneof_index == Some(index)) {
            let (variant, key) = (field.name().to_upper_camel_case(), field.json_name());
            reads += &format!(".or_else(|| input.message({key:?}).map({path}::{variant}))");
            writes += &format!("Some({path}::{variant}(inner)) => output.message({key:?}, Some(inner)),");
        }
        reads += ",";
        writes += "}";
    }
    let name = message.name();
    format!(
        "impl crate::Wire for {name} {{
            const TYPE_URL: &str = \"type.googleapis.com/{package}.{name}\";
            fn read(input: &mut crate::wire::Reader) -> Self {{ Self {{ {reads} }} }}
            fn write(&self, output: &mut impl crate::Writer) {{ {writes} }}
        }}\n"
    )
}

/// The names of the field's enum, each at the index of its number.
fn enum_names<'a>(package: &str, field: &FieldDescriptorProto, all: &[&'a DescriptorProto]) -> Vec<&'a str> {
    let (_, found) = all
        .iter()
        .flat_map(|message| message.enum_type.iter().map(move |nested| (message, nested)))
        .find(|(message, nested)| {
            field.type_name() == format!(".{package}.{}.{}", message.name(), nested.name())
        })
        .expect("enums are nested in a message of the same package");
    assert!((0..).zip(&found.value).all(|(index, value)| value.number() == index), "enums count from 0");
    found.value.iter().map(|value| value.name()).collect()
}
