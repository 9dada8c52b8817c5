//! JSON Schema patterns on the relay: ECMAScript regular expressions, translated for a linear-time engine so
//! that a page's schema cannot make matching blow up.
//!
//! A pattern is translated only where its meaning is certain to be kept. The rest (most lookaround,
//! backreferences, huge automata) is undecided here, which never rejects a value, and is left to the browser.
//! No browser sees a server tool's arguments, so [`OwnPatterns`] tells of every pattern that was left undecided.

use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use chat_proto::schema::{Matcher, PatternEngine};
use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;

/// For each pattern. It fits `.{0,100}`.
const MAX_PROGRAM_BYTES: usize = 1 << 18;
const MAX_CACHE_BYTES: usize = 1 << 18;
const MAX_SOURCE_BYTES: usize = 8192;
/// For all the patterns of a schema. Building takes time, and a page may declare 500 of the largest.
const MAX_BUILT_BYTES: usize = 1 << 22;

/// The operator's own patterns may be this many times larger, which fits `.{0,1000}`.
const OWN_SCALE: usize = 16;

const DIGIT: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
const SPACE: &str = r"\t-\r\p{Zs}\x{2028}\x{2029}\x{FEFF}";
const ANY: &str = r"\x{0}-\x{10FFFF}";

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

enum Untranslatable {
    /// No browser takes it.
    Invalid,
    Unsupported,
}
use Untranslatable::{Invalid, Unsupported};

enum Atom {
    Character(char),
    /// A bracketed class, in the engine's syntax.
    Set(String),
}

/// What remains of a pattern.
struct Source<'a>(&'a str);

/// Patterns, each with whether it must match. There are several when lookaheads follow the opening `^`,
/// which is how schemas say "and" and "not": `^(?!.*\.\.)[\w./]+$`.
fn translate(pattern: &str) -> Result<Vec<(String, bool)>, Untranslatable> {
    if pattern.len() > MAX_SOURCE_BYTES {
        return Err(Unsupported);
    }
    let mut source = Source(pattern);
    let mut out = String::new();
    let mut open_groups = 0usize;
    let mut repeatable = false;
    let (mut conditions, mut lookahead) = (Vec::new(), None);
    while let Some(character) = source.next() {
        let follows_atom = std::mem::replace(&mut repeatable, true);
        match character {
            '|' if open_groups == 0 && !conditions.is_empty() => return Err(Unsupported),
            '^' | '$' | '|' => {
                out.push(character);
                repeatable = false;
            }
            // `\B` is left out: browsers also find it in the middle of an emoji.
            '\\' if source.eat("b") => {
                out.push_str(r"(?-u:\b)");
                repeatable = false;
            }
            '(' => {
                match out.as_str() {
                    "^" if source.eat("?=") => lookahead = Some(true),
                    "^" if source.eat("?!") => lookahead = Some(false),
                    _ => source.group_prefix()?,
                }
                out.push_str("(?:");
                open_groups += 1;
                repeatable = false;
            }
            ')' => {
                open_groups = open_groups.checked_sub(1).ok_or(Invalid)?;
                out.push(')');
                if let Some(wanted) = lookahead.take_if(|_| open_groups == 0) {
                    if source.0.starts_with(['*', '+', '?', '{']) {
                        return Err(Unsupported);
                    }
                    conditions.push((std::mem::replace(&mut out, "^".into()), wanted));
                }
            }
            '*' | '+' | '?' | '{' => {
                let quantifier = if character == '{' { source.counts()? } else { character.into() };
                if !follows_atom {
                    return Err(Invalid);
                }
                out.push_str(&quantifier);
                // Laziness changes what is matched, not whether.
                source.eat("?");
                repeatable = false;
            }
            '.' => out.push_str(r"[^\n\r\x{2028}\x{2029}]"),
            '[' => out.push_str(&source.class()?),
            '\\' => write_atom(&mut out, &source.escape()?),
            _ => write_atom(&mut out, &Atom::Character(character)),
        }
    }
    conditions.push((out, true));
    if open_groups == 0 { Ok(conditions) } else { Err(Invalid) }
}

/// Characters go by number, since the two syntaxes reserve different ones.
fn write_atom(out: &mut String, atom: &Atom) {
    match atom {
        Atom::Character(character) => {
            write!(out, r"\x{{{:X}}}", u32::from(*character)).expect("writing to a string cannot fail");
        }
        Atom::Set(set) => out.push_str(set),
    }
}

fn set(members: &str, negated: bool) -> String {
    format!("[{}{members}]", if negated { "^" } else { "" })
}

impl<'a> Source<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.0.chars().next()?;
        self.0 = &self.0[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix).map(|rest| self.0 = rest).is_some()
    }

    fn until(&mut self, end: char) -> Result<&'a str, Untranslatable> {
        let (inside, rest) = self.0.split_once(end).ok_or(Unsupported)?;
        self.0 = rest;
        Ok(inside)
    }

    fn group_prefix(&mut self) -> Result<(), Untranslatable> {
        if self.eat("?:") || !self.eat("?") {
            Ok(())
        } else if self.eat("<") && !self.0.starts_with(['=', '!']) {
            self.until('>').map(drop)
        } else {
            Err(Unsupported)
        }
    }

    fn counts(&mut self) -> Result<String, Untranslatable> {
        let counts = self.until('}')?;
        let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
        let is_count = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        if least.is_empty() || !is_count(least) || !is_count(most) {
            return Err(Unsupported);
        }
        Ok(format!("{{{counts}}}"))
    }

    fn class(&mut self) -> Result<String, Untranslatable> {
        let negated = self.eat("^");
        let mut members = String::new();
        while !self.eat("]") {
            let first = self.class_atom()?;
            write_atom(&mut members, &first);
            if !self.0.starts_with("-]") && self.eat("-") {
                let last = self.class_atom()?;
                match (&first, &last) {
                    (Atom::Character(first), Atom::Character(last)) if first > last => return Err(Invalid),
                    (Atom::Character(_), Atom::Character(_)) => members.push('-'),
                    // `[\w-.]` is common, and can only mean a hyphen.
                    _ => write_atom(&mut members, &Atom::Character('-')),
                }
                write_atom(&mut members, &last);
            }
        }
        Ok(if members.is_empty() { set(ANY, !negated) } else { set(&members, negated) })
    }

    fn class_atom(&mut self) -> Result<Atom, Untranslatable> {
        match self.next().ok_or(Invalid)? {
            '\\' if self.eat("b") => Ok(Atom::Character('\u{8}')),
            '\\' => self.escape(),
            character => Ok(Atom::Character(character)),
        }
    }

    fn escape(&mut self) -> Result<Atom, Untranslatable> {
        let letter = self.next().ok_or(Invalid)?;
        let shorthand = |members: &str| Ok(Atom::Set(set(members, letter.is_ascii_uppercase())));
        let code = match letter {
            'd' | 'D' => return shorthand(DIGIT),
            'w' | 'W' => return shorthand(WORD),
            's' | 'S' => return shorthand(SPACE),
            'p' | 'P' if self.eat("{") => return shorthand(&self.property()?),
            't' => 0x9,
            'n' => 0xA,
            'v' => 0xB,
            'f' => 0xC,
            'r' => 0xD,
            '0' if !self.0.starts_with(|next: char| next.is_ascii_digit()) => 0,
            'c' => u32::from(self.next().filter(char::is_ascii_alphabetic).ok_or(Unsupported)?) % 32,
            'x' => self.hex(2)?,
            'u' if self.eat("{") => parse_hex(self.until('}')?)?,
            'u' => match self.hex(4)? {
                high @ 0xD800..0xDC00 if self.eat(r"\u") => match self.hex(4)? {
                    low @ 0xDC00..0xE000 => 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00),
                    _ => return Err(Unsupported),
                },
                code => code,
            },
            _ if letter.is_ascii_alphanumeric() => return Err(Unsupported),
            _ => letter.into(),
        };
        char::from_u32(code).map(Atom::Character).ok_or(Unsupported)
    }

    fn property(&mut self) -> Result<String, Untranslatable> {
        let name = self.until('}')?;
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'='));
        if is_plain { Ok(format!(r"\p{{{name}}}")) } else { Err(Unsupported) }
    }

    fn hex(&mut self, length: usize) -> Result<u32, Untranslatable> {
        let (digits, rest) = self.0.split_at_checked(length).ok_or(Unsupported)?;
        self.0 = rest;
        parse_hex(digits)
    }
}

fn parse_hex(digits: &str) -> Result<u32, Untranslatable> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+')).ok_or(Unsupported)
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
