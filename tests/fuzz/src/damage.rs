//! Awkward values, and samples with some of their parts replaced by them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

/// `words` are what the reader gives a meaning to. They come as texts and as keys.
pub fn awkward(words: &'static [&'static str]) -> BoxedStrategy<Value> {
    let edges = json!([
        null,
        true,
        false,
        0,
        1,
        2,
        -1,
        -0.0,
        0.5,
        1e308,
        -1e308,
        5e-324,
        u32::MAX,
        1_u64 << 32,
        u64::MAX,
        i64::MIN,
        "",
        " ",
        "\0",
        "0",
        "-1",
        "18446744073709551615",
        "18446744073709551616",
        "__proto__",
        "é🧵".repeat(90),
        [],
        {},
    ]);
    let leaf = prop_oneof![select(edges.as_array().unwrap().clone()), select(words).prop_map(Value::from)];
    leaf.prop_recursive(3, 8, 2, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            vec((select(words), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
    .boxed()
}

/// One of the list `samples`: whole, or with up to two parts replaced.
pub fn damaged(samples: Value, words: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let blows = prop_oneof![Just(Vec::new()), vec((any::<Index>(), awkward(words)), 1..3)];
    (select(samples.as_array().unwrap().clone()), blows).prop_map(|(mut sample, blows)| {
        for (place, value) in blows {
            let places = pointers(&sample);
            *sample.pointer_mut(place.get::<String>(&places)).unwrap() = value;
        }
        sample
    })
}

fn pointers(value: &Value) -> Vec<String> {
    let parts: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| (key.replace('~', "~0").replace('/', "~1"), member)).collect()
        }
        _ => Vec::new(),
    };
    let inner = parts
        .iter()
        .flat_map(|(step, part)| pointers(part).into_iter().map(move |rest| format!("/{step}{rest}")));
    inner.chain([String::new()]).collect()
}
