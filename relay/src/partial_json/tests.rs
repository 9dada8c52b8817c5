use chat_proto::{OptionalJson, patch};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

fn operations(fragments: &[&str]) -> Vec<Value> {
    let mut parser = PartialJson::default();
    let describe = |operation: PatchOperation| {
        json!([operation.op().as_str_name(), operation.path, operation.value.value()])
    };
    fragments.iter().map(|fragment| parser.push(fragment).into_iter().map(describe).collect()).collect()
}

/// The props after `text` has arrived in chunks of these many characters, and the bytes that were sent.
fn stream(text: &str, sizes: &[usize]) -> (Value, usize) {
    let (mut parser, mut props, mut sent) = (PartialJson::default(), json!({}), 0);
    let mut characters = text.chars().peekable();
    for size in sizes.iter().cycle() {
        if characters.peek().is_none() {
            break;
        }
        for operation in parser.push(&characters.by_ref().take(*size).collect::<String>()) {
            assert!(patch::apply(&mut props, &operation), "{operation:?} does not apply");
            sent += operation.path.len() + operation.value.value().to_string().len();
        }
    }
    (props, sent)
}

#[test]
fn a_value_that_starts_and_ends_in_one_push_is_one_set() {
    assert_eq!(
        operations(&[r#"{"a":{"b":[1,{"c":"d"}]},"e/~":null}"#]),
        [json!([["set", "/a", { "b": [1, { "c": "d" }] }], ["set", "/e~1~0", null]])]
    );
}

#[test]
fn open_values_are_set_once_and_then_grow() {
    assert_eq!(
        operations(&[r#"{"rows":[{"name":"Tr"#, "ail", "", r#""},{"na"#, r#"me":"Peak"}]}"#]),
        [
            json!([["set", "/rows", [{ "name": "Tr" }]]]),
            json!([["append", "/rows/0/name", "ail"]]),
            json!([]),
            json!([["set", "/rows/1", {}]]),
            json!([["set", "/rows/1/name", "Peak"]]),
        ]
    );
}

#[test]
fn a_number_waits_until_it_is_whole() {
    assert_eq!(
        operations(&[r#"{"price":1"#, "9.", "99", "}"]),
        [json!([]), json!([]), json!([]), json!([["set", "/price", 19.99]])]
    );
}

#[test]
fn a_repeated_name_takes_the_last_value() {
    for size in 1..30 {
        assert_eq!(stream(r#"{"o":{"a":[1],"a":"xy"}}"#, &[size]).0, json!({ "o": { "a": "xy" } }));
    }
}

#[test]
fn invalid_input_makes_it_go_quiet() {
    for broken in [
        "[",
        "Sure! {",
        r#"{"a":1]"#,
        r#"{"a":[1,]"#,
        r#"{"a":01,"#,
        r#"{"a":tru,"#,
        r#"{"a" 1"#,
        r#"{"a":"\q"#,
        r#"{"a":"\udc00"#,
        r#"{"a":"\ud83e and on"#,
        "{\"a\":\"\n",
        "{}",
    ] {
        for rest in [r#""b":2}"#, r#","b":2}"#, r#"","b":2}"#, r#"{"b":2}"#] {
            assert_eq!(operations(&[broken, rest])[1], json!([]), "{broken} {rest}");
        }
    }
}

#[test]
fn nesting_is_followed_to_the_limit_and_no_further() {
    let nested = |depth: usize| format!(r#"{{"a":{}"x"{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    assert_eq!(stream(&nested(MAX_DEPTH), &[1]).0.to_string(), nested(MAX_DEPTH));
    assert_eq!(stream(&nested(100_000), &[1]).0.to_string(), nested(MAX_DEPTH).replace(r#""x""#, ""));
    assert_eq!(stream(&nested(100_000), &[usize::MAX]).0, json!({}));
}

#[test]
fn output_grows_no_faster_than_input() {
    let rows = vec![json!({ "name": "Trail runner", "sizes": [41, 42] }); 5000];
    let text = json!({ "note": "é".repeat(200_000), "rows": rows }).to_string();
    assert!(stream(&text, &[20]).1 < 2 * text.len());
    let long_name = json!({ "n".repeat(50_000): vec![0; 25_000] }).to_string();
    assert!(stream(&long_name, &[20]).1 < 2 * long_name.len());
}

fn any_object() -> impl Strategy<Value = Value> {
    let text = || "(?s:[a-c~/\"\\\\\n🧵é-]|.){0,6}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    let object = move |member| prop::collection::vec((text(), member), 0..5).prop_map(Value::from_iter);
    let value = leaf.prop_recursive(5, 40, 5, move |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from), object(inner)]
    });
    object(value.boxed())
}

fn escape_non_ascii(text: &str) -> String {
    let escape =
        |unit: u16| if unit < 0x80 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") };
    text.encode_utf16().map(escape).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_text_gives_only_patches_that_apply_and_the_parsers_value_if_it_has_one(
        value in any_object(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..3usize, r#"([\[\]{}",:\\u\-+.e0 ]|d83e|null|é){0,3}"#), 1..4),
        sizes in prop::collection::vec(1..20usize, 1..4),
    ) {
        let mut text: Vec<char> = escape_non_ascii(&value.to_string()).chars().collect();
        for (place, removed, inserted) in damage {
            let start = place.index(text.len() + 1);
            text.splice(start..text.len().min(start + removed), inserted.chars());
        }
        let text = String::from_iter(text);
        let props = stream(&text, &sizes).0;
        if let Ok(whole @ Value::Object(_)) = serde_json::from_str(&text) {
            prop_assert_eq!(props, whole, "{}", text);
        }
    }

    #[test]
    fn any_chunking_of_any_value_gives_that_value(
        value in any_object(),
        sizes in prop::collection::vec(1..40usize, 1..6),
    ) {
        for text in [value.to_string(), format!(" {value:#}\r\n"), escape_non_ascii(&value.to_string())] {
            let whole: Value = serde_json::from_str(&text).unwrap();
            prop_assert_eq!(&stream(&text, &sizes).0, &whole);
            prop_assert_eq!(&stream(&text, &[1]).0, &whole);
        }
    }
}
