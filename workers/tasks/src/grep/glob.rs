//! Which files a search reads. Letter case and the way accents are stored do not count.

use chat_storage::{Error, Path, Result};
use globset::GlobBuilder;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use unicode_normalization::UnicodeNormalization;

const MAX_BYTES: usize = 1_000;

pub struct Glob {
    matcher: Regex,
    negated: bool,
}

impl Glob {
    /// A pattern with no slash is for a file's name, at any depth. A leading `!` excludes.
    pub fn new(pattern: &str) -> Result<Self> {
        if pattern.len() > MAX_BYTES {
            return Err(Error::invalid(format!("`glob` may have at most {MAX_BYTES} bytes.")));
        }
        let negated = pattern.starts_with('!');
        let pattern = plain(&pattern[usize::from(negated)..]);
        let pattern = match pattern.as_str() {
            "" => "**".to_owned(),
            name if !name.contains('/') => format!("**/{name}"),
            path => path.trim_start_matches("./").trim_start_matches('/').to_owned(),
        };
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
        let glob = glob.map_err(|error| Error::invalid(format!("Bad `glob`: {error}")))?;
        // globset's own matcher panics if the regex is too deep.
        let matcher = Regex::builder()
            .configure(Regex::config().utf8_empty(false))
            .syntax(syntax::Config::new().utf8(false).dot_matches_new_line(true))
            .build(glob.regex())
            .map_err(|_| Error::invalid("Bad `glob`: its braces are nested too deeply."))?;
        Ok(Self { matcher, negated })
    }

    /// A pattern may start at the root or at the `folder` that is searched.
    pub fn admits(&self, path: &Path, folder: &Path) -> bool {
        let from = |depth: usize| self.matcher.is_match(&plain(&path.names()[depth..].join("/")));
        (from(0) || from(folder.names().len())) != self.negated
    }
}

fn plain(text: &str) -> String {
    text.to_lowercase().nfc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_pick_by_name_or_by_path() {
        let (path, folder) = (Path::parse("app/src/Cafe\u{301}.MD").unwrap(), Path::parse("app").unwrap());
        let admits = |pattern| Glob::new(pattern).unwrap().admits(&path, &folder);
        for pattern in ["", "*.md", "café.*", "*.{rs,md}", "src/*", "/app/**", "!*.rs"] {
            assert!(admits(pattern), "{pattern}");
        }
        for pattern in ["*.rs", "app/*", "!src/**"] {
            assert!(!admits(pattern), "{pattern}");
        }
    }
}
