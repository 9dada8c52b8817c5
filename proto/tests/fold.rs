//! The timeline fold, the wire codec and patches, through their public interface.

use chat_proto::transport::{ServerFrame, SnapshotFrame, server_frame::Frame};
use chat_proto::{Applied, Body, Json, Kind, OptionalJson, Timeline, UiEvent, Wire, json, patch, v1};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn event(name: &str, payload: Value) -> UiEvent {
    UiEvent::decode(name, payload).unwrap().unwrap()
}

fn any_event() -> impl Strategy<Value = UiEvent> {
    let path = prop::sample::select(vec!["", "/a", "/a/0", "/a/-", "/b", "/b/c", "nonsense"]);
    let value = prop::sample::select(vec![json!("é"), json!([]), json!({}), json!(null), json!(1.5)]);
    (0..12, "[abc]", "\\PC{0,4}", 0..3, path, value).prop_map(|(choice, id, text, mode, path, value)| {
        match choice {
            0 => event(
                "message.upsert",
                json!({ "id": id, "role": mode + 1, "content": text, "status": mode + 1 }),
            ),
            1 | 2 => event("message.patch", json!({ "id": id, "textPatch": text, "mode": mode })),
            3 => event("widget.upsert", json!({ "id": id, "widget": text, "props": value })),
            4 | 5 => event(
                "widget.patch",
                json!({ "id": id, "patch": [{ "op": mode, "path": path, "value": value }] }),
            ),
            6 => event("widget.complete", json!({ "id": id, "status": mode + 3 })),
            7 => {
                event("tool.request", json!({ "id": id, "tool": text, "args": value, "needsApproval": true }))
            }
            8 => event("tool.result", json!({ "id": id, "ok": true, "output": value })),
            9 => event("status.set", json!({ "status": mode, "runId": id })),
            10 => event(
                "message.upsert",
                json!({
                    "id": id,
                    "attachments": [{ "id": id, "name": text, "size": mode }],
                    "edits": { "shown": mode, "count": 3 },
                    "answers": { "shown": 1, "count": mode },
                    "feedback": { "rating": mode, "comment": text },
                }),
            ),
            _ => event("suggestions.set", json!({ "suggestions": [text] })),
        }
    })
}

fn over_the_wire(frame: Frame) -> Frame {
    let frame = ServerFrame { frame: Some(frame) };
    let text = frame.to_text();
    assert_eq!(text, frame.to_json().to_string());
    ServerFrame::from_json(json::parse(&text).unwrap()).unwrap().frame.unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_event_has_one_text_with_or_without_a_tree(event in any_event(), session in ".*", ordinal: u64) {
        let frame = ServerFrame { frame: Some(Frame::UiEvent(event.to_frame(&session, ordinal))) };
        prop_assert_eq!(event.to_frame_text(&session, ordinal), frame.to_json().to_string());
    }

    #[test]
    fn a_snapshot_and_the_rest_equal_all_the_events(
        groups in prop::collection::vec((1..5u64, prop::collection::vec(any_event(), 1..4)), 1..30),
        cut in any::<prop::sample::Index>(),
        first in prop_oneof![Just(0), Just((1u64 << 53) - 3), Just(u64::MAX - 1000)],
    ) {
        let (mut whole, mut ordinal, mut frames, mut snapshot) = (Timeline::default(), first, vec![], None);
        for (index, (gap, events)) in groups.iter().enumerate() {
            ordinal += gap;
            for event in events {
                prop_assert_ne!(whole.apply(ordinal, event), Applied::Stale);
                frames.push(Frame::UiEvent(event.to_frame("s", ordinal)));
            }
            if index == cut.index(groups.len()) {
                snapshot = Some(Frame::Snapshot(whole.to_snapshot("s", ordinal)));
            }
        }
        let Frame::Snapshot(snapshot) = over_the_wire(snapshot.unwrap()) else { unreachable!() };
        let (mut resumed, skipped) = Timeline::from_snapshot(snapshot);
        prop_assert!(skipped.is_empty());
        // Frames that the snapshot covers are delivered again, and must not count twice.
        for frame in frames {
            let Frame::UiEvent(frame) = over_the_wire(frame) else { unreachable!() };
            resumed.apply(frame.event_ordinal, &event(&frame.name, frame.payload.into_value()));
        }
        prop_assert_eq!(resumed.entities(), whole.entities());
    }

    #[test]
    fn a_branch_that_is_set_aside_comes_back_whole_and_snapshots_still_resume(
        before in prop::collection::vec(any_event(), 1..20),
        after in prop::collection::vec(any_event(), 0..10),
        cut in any::<prop::sample::Index>(),
    ) {
        let mut timeline = Timeline::default();
        for (ordinal, event) in (1..).zip(&before) {
            timeline.apply(ordinal, event);
        }
        let (original, index) = (timeline.clone(), cut.index(timeline.entities().len() + 1));
        let branch = timeline.swap_branch(index, Vec::new());
        prop_assert!(branch.iter().all(|entity| timeline.get(entity.body.kind(), entity.body.id()).is_none()));
        prop_assert_eq!(timeline.get(Kind::Run, "run"), original.get(Kind::Run, "run"));

        let mut back = timeline.clone();
        prop_assert!(back.swap_branch(index, branch).is_empty());
        prop_assert_eq!(back.entities(), original.entities());

        let (mut resumed, _) = Timeline::from_snapshot(timeline.to_snapshot("s", 50));
        for (ordinal, event) in (51..).zip(&after) {
            prop_assert_eq!(resumed.apply(ordinal, event), timeline.apply(ordinal, event));
        }
        prop_assert_eq!(resumed.entities(), timeline.entities());
    }

    #[test]
    fn parsing_never_panics_on_stray_escapes(text in r#""(\\u[dD][89aAcCfF]?[0a]{0,2}|\\\\|\\|é|a){0,6}"?"#) {
        if let Ok(strict) = serde_json::from_str::<Value>(&text) {
            prop_assert_eq!(json::parse(&text).unwrap(), strict);
        } else if let Ok(mended) = json::parse(&text) {
            prop_assert!(mended.as_str().unwrap().contains(char::REPLACEMENT_CHARACTER));
        }
    }
}

#[test]
fn half_a_surrogate_pair_is_mended_and_whole_ones_are_kept() {
    let parsed = json::parse(r#"["\ud83e", "\uddf5\ud83e\uddf5", "\\ud83e"]"#).unwrap();
    assert_eq!(parsed, json!(["\u{fffd}", "\u{fffd}🧵", "\\ud83e"]));
}

#[test]
fn input_may_use_snake_case_numbers_and_missing_defaults() {
    let frame = json!({ "ui_event": { "session_id": "s", "event_ordinal": 7, "future": true } });
    let written = ServerFrame::from_json(frame).unwrap().to_json();
    assert_eq!(written, json!({ "uiEvent": { "sessionId": "s", "eventOrdinal": "7", "name": "" } }));
}

#[test]
fn a_bad_field_is_named_with_what_it_should_be() {
    let error = v1::ToolDeclaration::from_json(json!({ "visibility": "secret" })).unwrap_err();
    assert_eq!(error.message(), "visibility must be one of model_visible, user_visible_only, local_only");
    assert_eq!(
        v1::ChatSubmit::from_json(json!({ "text": 1 })).unwrap_err().message(),
        "text must be a string"
    );
}

#[test]
fn a_snapshot_is_put_in_order_and_unknown_kinds_are_skipped() {
    let snapshot = SnapshotFrame::from_json(json!({ "entities": [
        { "kind": "Message", "id": "second", "createdOrdinal": "2" },
        { "kind": "Hologram", "id": "x" },
        { "kind": "Message", "id": "gone", "tombstone": true },
        { "kind": "Message", "id": "first", "createdOrdinal": "1", "payload": { "content": "hi" } },
    ] }));
    let (timeline, skipped) = Timeline::from_snapshot(snapshot.unwrap());
    let ids: Vec<_> = timeline.entities().iter().map(|entity| entity.body.id()).collect();
    assert_eq!(ids, ["first", "second"]);
    assert_eq!(skipped[0].0, "Hologram");
    assert!(
        matches!(timeline.get(Kind::Message, "first"), Some(Body::Message(first)) if first.content == "hi")
    );
}

#[test]
fn widget_patches_set_append_and_remove_at_pointers() {
    let mut props = json!({ "a/b": "x", "list": [1], "old": true });
    let mut apply = |operation| patch::apply(&mut props, &Wire::from_json(operation).unwrap());
    assert!(apply(json!({ "op": "append", "path": "/a~1b", "value": "y" })));
    assert!(apply(json!({ "op": "set", "path": "/list/1", "value": null })));
    assert!(apply(json!({ "op": "append", "path": "/list", "value": [3] })));
    assert!(apply(json!({ "op": "remove", "path": "/list/0" })));
    assert!(apply(json!({ "op": "remove", "path": "/old" })));
    assert!(!apply(json!({ "op": "set", "path": "/list/9", "value": 1 })));
    assert!(!apply(json!({ "op": "set", "path": "/missing/key", "value": 1 })));
    assert_eq!(props, json!({ "a/b": "xy", "list": [null, [3]] }));
}

#[test]
fn a_patch_may_take_64_steps() {
    let reaches = |steps: usize| {
        let mut props = (0..100).fold(json!(0), |inner, _| json!({ "a": inner }));
        let operation = json!({ "op": "set", "path": "/a".repeat(steps), "value": 1 });
        patch::apply(&mut props, &Wire::from_json(operation).unwrap())
    };
    assert_eq!([63, 64, 65, 100_000].map(reaches), [true, true, false, false]);
}

#[test]
fn a_merge_patch_merges_objects_and_removes_nulls() {
    let mut context = json!({ "cart": { "count": 1, "coupon": "X" }, "tags": [1, 2] });
    patch::merge(&mut context, &json!({ "cart": { "coupon": null }, "tags": [3], "page": { "a": null } }));
    assert_eq!(context, json!({ "cart": { "count": 1 }, "tags": [3], "page": {} }));
}

#[test]
fn free_form_json_also_survives_binary_protobuf() {
    use prost::Message;
    let context = v1::Context { context: Some(Json(json!({ "a": [1.5, null, "x", true] }))) };
    assert_eq!(v1::Context::decode(&*context.encode_to_vec()).unwrap(), context);
}
