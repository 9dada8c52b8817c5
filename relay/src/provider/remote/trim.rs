//! Fits a history into a number of bytes.
//!
//! Old exchanges go first, whole, so a call never loses its result. If the last exchange alone is too
//! big, its data is clipped and then its oldest tool rounds go. What the user wrote is never cut.

use std::sync::Arc;

use serde_json::Value;

use crate::provider::{Attached, CallResult, Content, Prompt, Turn};

/// Roles, ids and other framing of a turn, a call or a result.
const FRAMING_BYTES: usize = 32;
/// Below this a clipped result tells the model nothing.
const SHORTEST_CLIP: usize = 512;
const CLIP_MARKER: &str = "… [truncated to fit the context]";

/// The result opens with a user turn. It is over `room` only if its last exchange cannot shrink further.
pub fn fit(history: &[Arc<Turn>], room: usize) -> Vec<Arc<Turn>> {
    // What a failed attempt left at the end would be taken for the start of the answer.
    let unfinished = history
        .iter()
        .rev()
        .take_while(|turn| matches!(&***turn, Turn::Assistant(it) if it.calls.is_empty()));
    let history = &history[..history.len() - unfinished.count()];
    let sizes: Vec<usize> = sizes(history).collect();
    let total: usize = sizes.iter().sum();

    // Cuts lie on a grid measured from the start of the conversation. The same cut then serves many
    // turns, and the provider's prompt cache stays good.
    let step = (room / 3).max(1);
    let (mut offset, mut line, mut last_exchange) = (0, 0, history.len());
    for (at, turn) in history.iter().enumerate() {
        if let Turn::User(_) = **turn {
            last_exchange = at;
            if offset >= line {
                // The first turn kept must restate a context that it had shared with the one before.
                if total - offset - sizes[at] + size(&history[at..=at]) <= room {
                    return history[at..].to_vec();
                }
                line = (offset / step + 1) * step;
            }
        }
        offset += sizes[at];
    }
    squeeze(&history[last_exchange..], room)
}

pub fn size(history: &[Arc<Turn>]) -> usize {
    sizes(history).sum()
}

fn sizes(history: &[Arc<Turn>]) -> impl Iterator<Item = usize> {
    let json = |value: &Value| value.to_string().len();
    let mut known_context = &Value::Null;
    history.iter().map(move |turn| {
        let content: usize = match &**turn {
            Turn::User(Prompt { text, context, actions, files }) => {
                let changed = std::mem::replace(&mut known_context, context) != context;
                let data = actions.iter().map(json).chain(files.iter().map(Attached::weight));
                text.len() + if changed { json(context) } else { 0 } + data.sum::<usize>()
            }
            Turn::Assistant(reply) => {
                let calls =
                    reply.calls.iter().map(|call| call.name.len() + call.arguments.as_ref().map_or(0, json));
                reply.text.len() + calls.map(|bytes| bytes + FRAMING_BYTES).sum::<usize>()
            }
            Turn::Results(results) => results.iter().map(|result| result.content.len() + FRAMING_BYTES).sum(),
        };
        FRAMING_BYTES + content
    })
}

fn squeeze(exchange: &[Arc<Turn>], room: usize) -> Vec<Arc<Turn>> {
    let mut kept = exchange.to_vec();
    let mut limit = room;
    while size(&kept) > room {
        kept = exchange.iter().map(|turn| clip_turn(turn, limit.max(SHORTEST_CLIP))).collect();
        if limit <= SHORTEST_CLIP {
            break;
        }
        limit = limit * 3 / 4;
    }
    while size(&kept) > room
        && let Some(second_round) = (2..kept.len()).find(|&at| matches!(*kept[at], Turn::Assistant(_)))
    {
        kept.drain(1..second_round);
    }
    kept
}

fn clip_turn(turn: &Arc<Turn>, limit: usize) -> Arc<Turn> {
    let clip = |text: &str| {
        (text.len() > limit)
            .then(|| [&text[..text.floor_char_boundary(limit - CLIP_MARKER.len())], CLIP_MARKER].concat())
    };
    let clip_data = |data: &Value| clip(&data.to_string()).map_or_else(|| data.clone(), Value::from);
    let clip_file = |file: &Attached| {
        let content = match &file.content {
            Some(Content::Text(text)) => {
                Some(Content::Text(clip(text).map_or_else(|| text.clone(), Arc::from)))
            }
            whole => whole.clone().filter(|_| file.weight() <= limit),
        };
        Attached { about: file.about.clone(), content }
    };
    Arc::new(match &**turn {
        Turn::Assistant(_) => return turn.clone(),
        Turn::User(Prompt { text, context, actions, files }) => Turn::User(Prompt {
            text: text.clone(),
            context: clip_data(context),
            actions: actions.iter().map(clip_data).collect(),
            files: files.iter().map(clip_file).collect(),
        }),
        Turn::Results(results) => Turn::Results(
            (results.iter().cloned())
                .map(|result| CallResult {
                    content: clip(&result.content).unwrap_or(result.content),
                    ..result
                })
                .collect(),
        ),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;
    use crate::provider::{ModelCall, Reply};

    /// A user turn and a round of one call for each result size, with a closing answer.
    fn exchange(number: usize, context_chars: usize, rounds: &[usize]) -> Vec<Arc<Turn>> {
        let context = json!("é".repeat(context_chars));
        let mut turns =
            vec![Turn::User(Prompt { text: format!("question {number}"), context, ..Prompt::default() })];
        for (round, &chars) in rounds.iter().enumerate() {
            let (id, name) = (format!("{number}.{round}"), String::from("look"));
            let calls = vec![ModelCall { id: id.clone(), name: name.clone(), arguments: Ok(json!({})) }];
            turns.push(Turn::Assistant(Reply { calls, ..Reply::default() }));
            turns.push(Turn::Results(vec![CallResult {
                call_id: id,
                name,
                ok: true,
                content: "東".repeat(chars),
            }]));
        }
        turns.push(Turn::Assistant(Reply { text: "answer".into(), ..Reply::default() }));
        turns.into_iter().map(Arc::new).collect()
    }

    #[test]
    fn one_cut_serves_many_turns() {
        let mut history = Vec::new();
        let mut openings = Vec::new();
        for number in 0..300 {
            history.extend(exchange(number, 10, &[30]));
            let kept = fit(&history, 20_000);
            assert!(size(&kept) > size(&history[..history.len() - 1]).min(12_000) - 1);
            openings.push(Arc::as_ptr(&kept[0]));
        }
        openings.dedup();
        assert!((2..15).contains(&openings.len()), "{} cuts", openings.len());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn any_history_fits_with_its_last_question_and_whole_pairs(
            shapes in prop::collection::vec((prop_oneof![Just(5), 0..600usize], prop::collection::vec(0..900usize, 0..5)), 1..12),
            room in 1400..20_000usize,
        ) {
            let mut history: Vec<_> =
                shapes.iter().enumerate().flat_map(|(number, (context, rounds))| exchange(number, *context, rounds)).collect();
            let kept = fit(&history, room);
            history.pop();
            prop_assert!(size(&kept) <= room);
            prop_assert_eq!(kept == history, size(&history) <= room);
            prop_assert!(matches!(*kept[0], Turn::User(_)));
            let question = format!("question {}", shapes.len() - 1);
            prop_assert!(kept.iter().any(|turn| matches!(&**turn, Turn::User(prompt) if prompt.text == question)));
            for at in 0..kept.len() {
                let calls: Vec<_> = match &*kept[at] {
                    Turn::Assistant(reply) => reply.calls.iter().map(|call| &call.id).collect(),
                    _ => vec![],
                };
                let results: Vec<_> = match kept.get(at + 1).map(Arc::as_ref) {
                    Some(Turn::Results(results)) => results.iter().map(|result| &result.call_id).collect(),
                    _ => vec![],
                };
                prop_assert_eq!(calls, results);
            }
        }
    }
}
