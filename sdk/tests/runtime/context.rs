use chat_proto::patch::merge;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::world::World;

fn patch() -> impl Strategy<Value = Value> {
    let object = |member: BoxedStrategy<Value>| {
        prop::collection::vec(("[ab]", member), 0..3).prop_map(Value::from_iter)
    };
    let leaf = prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from)];
    object(leaf.prop_recursive(2, 8, 2, object).boxed())
}

fn sent_for(patches: &[Value]) -> Vec<Value> {
    let mut world = World::default();
    let tab = world.open_tab();
    world.call(tab, "context", "", patches.into());
    world.payloads("context.patch").iter().map(|payload| payload["patch"].clone()).collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn joined_patches_have_the_effect_of_all_of_them(patches in prop::collection::vec(patch(), 1..8)) {
        let effect = |patches: &[Value]| {
            let mut context = json!({ "a": { "a": 9, "b": { "a": 9 } }, "b": 9 });
            patches.iter().for_each(|patch| merge(&mut context, patch));
            context
        };
        prop_assert_eq!(effect(&sent_for(&patches)), effect(&patches));
    }
}

#[test]
fn thousands_of_waiting_patches_cost_one_request() {
    let patches: Vec<_> = (0..5_000).map(|offset| json!({ "page": { "scroll": offset } })).collect();
    assert_eq!(sent_for(&patches), [json!({ "page": { "scroll": 4_999 } })]);
}
