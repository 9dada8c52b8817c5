//! JSON Schema patterns on the relay: ECMAScript regular expressions, translated for a linear-time engine so
//! that a page's schema cannot make matching blow up.
//!
//! A pattern is translated only where its meaning is certain to be kept. The rest (most lookaround,
//! backreferences, huge automata) is undecided here, which never rejects a value, and is left to the browser.
//! No browser sees a server tool's arguments, so [`OwnPatterns`] tells of every pattern that was left undecided.

mod translation;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use chat_proto::schema::{Matcher, PatternEngine};
use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;

use self::translation::{Untranslatable, translate};

/// For each pattern. It fits `.{0,100}`.
const MAX_PROGRAM_BYTES: usize = 1 << 18;
const MAX_CACHE_BYTES: usize = 1 << 18;
/// For all the patterns of a schema. Building takes time, and a page may declare 500 of the largest.
const MAX_BUILT_BYTES: usize = 1 << 22;

/// The operator's own patterns may be this many times larger, which fits `.{0,1000}`.
const OWN_SCALE: usize = 16;

/// The engine for one schema.
pub struct LinearPatterns {
    built_bytes: Arc<AtomicUsize>,
    /// Multiplies the limits on automata.
    scale: usize,
}

impl Default for LinearPatterns {
    fn default() -> Self {
        Self { built_bytes: Arc::default(), scale: 1 }
    }
}

/// The engine for a server tool's schema.
pub struct OwnPatterns {
    linear: LinearPatterns,
    undecided: Arc<OnceLock<String>>,
}

impl Default for OwnPatterns {
    fn default() -> Self {
        let linear = LinearPatterns { scale: OWN_SCALE, ..LinearPatterns::default() };
        Self { linear, undecided: Arc::default() }
    }
}

impl OwnPatterns {
    /// The first pattern that could not be run at all, or not on some text.
    pub fn undecided(&self) -> Option<&str> {
        self.undecided.get().map(String::as_str)
    }
}

impl PatternEngine for OwnPatterns {
    fn compile(&self, source: &str) -> Option<Matcher> {
        let (matcher, undecided, source) =
            (self.linear.compile(source)?, self.undecided.clone(), source.to_owned());
        let watched = move |text: &str| {
            let verdict = matcher(text);
            if verdict.is_none() {
                undecided.get_or_init(|| source.clone());
            }
            verdict
        };
        // Builds it now, so that one that can never be run is known at once.
        watched("");
        Some(Box::new(watched))
    }
}

impl PatternEngine for LinearPatterns {
    fn compile(&self, source: &str) -> Option<Matcher> {
        let conditions = match translate(source) {
            Ok(conditions) => conditions,
            Err(Untranslatable::Invalid) => return None,
            Err(Untranslatable::Unsupported) => return Some(Box::new(|_| None)),
        };
        let (built_bytes, scale) = (self.built_bytes.clone(), self.scale);
        // Every page declares its schemas, and most of their patterns are never used.
        let automata = LazyLock::new(move || {
            let build =
                |(pattern, wanted): &(String, bool)| Some((build(pattern, &built_bytes, scale)?, *wanted));
            conditions.iter().map(build).collect::<Option<Vec<_>>>()
        });
        Some(Box::new(move |text| {
            automata.as_ref()?.iter().try_fold(true, |holds, ((dfa, cache), wanted)| {
                let found = dfa.try_search_fwd(&mut *cache.lock().ok()?, &Input::new(text).earliest(true));
                Some(holds && found.ok()?.is_some() == *wanted)
            })
        }))
    }
}

/// A lazy DFA that gives up when its cache is full. `regex::Regex` would go on with a slower engine, at a cost
/// of the text's length times the pattern's size, which a page could stretch to minutes.
fn build(pattern: &str, built_bytes: &AtomicUsize, scale: usize) -> Option<(DFA, Mutex<Cache>)> {
    let largest = MAX_PROGRAM_BYTES * scale;
    // One that turns out too large has cost as much as the largest.
    if built_bytes.fetch_add(largest, Ordering::Relaxed) >= MAX_BUILT_BYTES * scale {
        return None;
    }
    let dfa = DFA::builder()
        .configure(DFA::config().cache_capacity(MAX_CACHE_BYTES * scale).minimum_cache_clear_count(Some(0)))
        .thompson(thompson::Config::new().nfa_size_limit(Some(largest)))
        .build(pattern)
        .ok()?;
    built_bytes.fetch_sub(largest.saturating_sub(dfa.get_nfa().memory_usage()), Ordering::Relaxed);
    let cache = Mutex::new(dfa.create_cache());
    Some((dfa, cache))
}

#[cfg(test)]
mod tests {
    use chat_proto::schema::Schema;
    use serde_json::json;

    use super::*;

    fn test(pattern: &str, text: &str) -> Option<bool> {
        LinearPatterns::default().compile(pattern).unwrap()(text)
    }

    #[test]
    fn patterns_mean_what_they_mean_in_a_browser() {
        for (pattern, matching, other) in [
            (r"^\d+$", "42", "٤٢"),
            (r"^\w+$", "a_1", "é"),
            (r"^[^\W]$", "a", "é"),
            (r"^\s$", "\u{feff}", "\u{85}"),
            (r"^.$", "🧵", "\r"),
            (r"^abc$", "abc", "abc\n"),
            (r"\bcat", "écat", "scat"),
            (r"^[a&&b]$", "&", "c"),
            (r"^[[:alpha:]$", ":", "b"),
            (r"^[+--]$", ",", "."),
            (r"^[\w-.]+$", "a-b.c", "a,b"),
            (r"^[^]$", "\n", ""),
            (r"a|[]", "a", "b"),
            (r"^\uD83E\uDDF5\u{41}\x42\cJ[\b]\0$", "🧵AB\n\u{8}\0", "🧵"),
            (r"^\p{Letter}\P{Script=Greek}$", "πa", "aπ"),
            (r"^(?<year>\d{4})-(?:\d{1,2}?)\/$", "2027-1/", "27-1/"),
            (r"^\<a #$", "<a #", "a"),
            (r"^.{0,100}$", "short", "\n"),
            (r"^(?!\.)(?!.*\.\.)[\w./]+$", "a/b.md", "a/../b.md"),
            (r"^(?=.*(\d|_))(?=a|b).{3}$", "ab1", "abc"),
        ] {
            assert_eq!(
                (test(pattern, matching), test(pattern, other)),
                (Some(true), Some(false)),
                "{pattern}"
            );
        }
    }

    #[test]
    fn what_a_linear_engine_cannot_express_is_undecided() {
        for pattern in [
            r"b(?!a)",
            r"^(?!a)b|a",
            r"^(?!a)?",
            r"(?<=a)b",
            r"(a)\1",
            r"(?i:a)",
            r"\B",
            r"\uD83E",
            r"a{,2}",
            r"(a{999}){999}",
        ] {
            assert_eq!(test(pattern, "a"), None, "{pattern}");
        }
    }

    #[test]
    fn broken_patterns_are_refused() {
        for pattern in ["(a", "a)", "[a", "a\\", "*a", "a**", "[z-a]"] {
            assert!(LinearPatterns::default().compile(pattern).is_none(), "{pattern}");
        }
    }

    #[test]
    fn a_pattern_that_makes_backtracking_explode_is_decided() {
        assert_eq!(test("^(a+)+$", &format!("{}!", "a".repeat(100_000))), Some(false));
    }

    #[test]
    fn a_pattern_whose_automaton_explodes_is_given_up() {
        let counting: String = (0..4000).map(|number| format!("{number:b}")).collect();
        assert_eq!(test("1[01]{1000}x", &counting), None);
        assert_eq!(test("1[01]{3}x", &counting), Some(false));
    }

    #[test]
    fn a_pattern_is_run_up_to_the_limits_on_its_source_and_its_automaton() {
        let class = |bytes: usize| format!("[{}]", "a".repeat(bytes - 2));
        assert_eq!([8192, 8193, 1 << 20].map(|bytes| test(&class(bytes), "a")), [Some(true), None, None]);
        let up_to = |count: u32| format!("^.{{0,{count}}}$");
        assert_eq!([400, 1000, 1 << 30].map(|count| test(&up_to(count), "a")), [Some(true), None, None]);
        let own = |count| OwnPatterns::default().compile(&up_to(count)).unwrap()(&"é".repeat(1000));
        assert_eq!([1000, 16_000, 1 << 30].map(own), [Some(true), None, None]);
    }

    #[test]
    fn a_schema_may_have_hundreds_of_ordinary_patterns_but_few_huge_ones() {
        let decided = |pattern: &str| {
            let engine = LinearPatterns::default();
            (0..500).filter(|_| engine.compile(pattern).unwrap()("a").is_some()).count()
        };
        assert_eq!(decided(r"^[a-z0-9-]{1,40}$"), 500);
        assert!((16..500).contains(&decided("^.{0,100}$")));
    }

    #[test]
    fn an_undecided_pattern_rejects_nothing_under_any_keyword() {
        let lookahead = json!({ "pattern": "(?=a)" });
        for schema in [
            json!({ "not": lookahead }),
            json!({ "oneOf": [lookahead, { "type": "string" }] }),
            json!({ "if": lookahead, "then": false }),
            json!({ "if": lookahead, "else": false }),
        ] {
            assert_eq!(
                Schema::compile(&schema, &LinearPatterns::default()).unwrap().validate(&json!("b")),
                Ok(())
            );
        }
    }
}
