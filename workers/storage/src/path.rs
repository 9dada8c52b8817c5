//! Paths below a root. A `Path` holds only plain names, so no path can point outside.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use unicode_normalization::UnicodeNormalization;

use crate::{Code, Error, Result};

const MAX_BYTES: usize = 4096;
const MAX_DEPTH: usize = 64;

/// Ordered as a depth-first walk meets them: a folder comes just before its content.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(Vec<String>);

impl Path {
    pub fn root() -> Self {
        Self::default()
    }

    /// Takes either kind of slash. A leading one changes nothing: every path starts at the root.
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::invalid(format!("A path may have at most {MAX_BYTES} bytes.")));
        }
        if text.contains(char::is_control) {
            return Err(Error::invalid("A path may not hold control characters, such as a line break."));
        }
        let mut names = Vec::new();
        for name in text.split(['/', '\\']) {
            match name {
                "" | "." => {}
                ".." => {
                    names.pop().ok_or_else(|| {
                        Error::new(
                            Code::OutsideRoot,
                            format!("{text} leaves the folder that the tools may use."),
                        )
                    })?;
                }
                _ => names.push(name.to_owned()),
            }
        }
        if names.len() > MAX_DEPTH {
            return Err(Error::invalid(format!("A path may be at most {MAX_DEPTH} folders deep.")));
        }
        Ok(Self(names))
    }

    pub fn names(&self) -> &[String] {
        &self.0
    }

    /// The last name; the root has none.
    pub fn name(&self) -> Option<&str> {
        self.0.last().map(String::as_str)
    }

    /// The root is its own parent.
    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    /// Adds a name that a folder listing gave.
    pub fn join(&self, name: &str) -> Self {
        Self(self.0.iter().cloned().chain([name.to_owned()]).collect())
    }

    pub fn starts_with(&self, folder: &Self) -> bool {
        self.0.starts_with(&folder.0)
    }

    /// Whether this is below `folder`, however their accents are stored.
    pub fn is_inside(&self, folder: &Self) -> bool {
        self.0.len() > folder.0.len() && self.0.iter().zip(&folder.0).all(|(a, b)| a.nfd().eq(b.nfd()))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "/{}", self.0.join("/"))
    }
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// For stored paths. Arguments go through `parse`, which keeps the error's code.
impl<'de> Deserialize<'de> for Path {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn spellings_of_one_path_are_equal() {
        for text in ["notes/a.md", "/notes/a.md", "./notes//a.md", "notes\\a.md", "x/../notes/a.md/"] {
            assert_eq!(Path::parse(text).unwrap().to_string(), "/notes/a.md");
        }
    }

    #[test]
    fn climbing_above_the_root_is_refused() {
        for text in ["..", "/../a", "a/../../a", "..\\a"] {
            assert_eq!(Path::parse(text).unwrap_err().code, Code::OutsideRoot);
        }
    }

    #[test]
    fn paths_past_the_limits_are_refused() {
        for text in ["a\0b".to_owned(), "a/".repeat(65), "a".repeat(5000)] {
            assert_eq!(Path::parse(&text).unwrap_err().code, Code::InvalidArgs);
        }
    }

    #[test]
    fn a_folders_content_sorts_before_its_next_sibling() {
        assert!(Path::parse("a/z").unwrap() < Path::parse("a.md").unwrap());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_parsed_path_has_only_plain_names_and_reads_back(text in r"(\.\.|\.|/|\\|a|é| ){0,12}") {
            if let Ok(path) = Path::parse(&text) {
                for name in path.names() {
                    prop_assert!(!["", ".", ".."].contains(&name.as_str()) && !name.contains(['/', '\\']));
                }
                prop_assert_eq!(Path::parse(&path.to_string()), Ok(path));
            }
        }
    }
}
