//! Rewrites an ECMAScript regular expression in the syntax of `regex-automata`.

use std::fmt::Write;

const MAX_SOURCE_BYTES: usize = 8192;

const DIGIT: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
const SPACE: &str = r"\t-\r\p{Zs}\x{2028}\x{2029}\x{FEFF}";
const ANY: &str = r"\x{0}-\x{10FFFF}";

pub enum Untranslatable {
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
pub fn translate(pattern: &str) -> Result<Vec<(String, bool)>, Untranslatable> {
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
