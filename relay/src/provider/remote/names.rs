//! Our tool names and the ones providers accept: `^[A-Za-z_][A-Za-z0-9_-]{0,62}$`.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

const LONGEST: usize = 63;
const HASH_DIGITS: usize = 8;

/// One to one over the tools on offer. A name keeps its spelling unless another tool claims it.
#[derive(Default)]
pub struct ToolNames {
    wire: HashMap<String, String>,
    ours: HashMap<String, String>,
}

impl ToolNames {
    pub fn new<'a>(offered: impl Iterator<Item = &'a str>) -> Self {
        let mut offered: Vec<&str> = offered.collect();
        // Names that need no change choose first.
        offered.sort_by_key(|name| (!is_accepted(name), *name));
        let mut names = Self::default();
        for name in offered {
            let wire = names.to_wire(name);
            names.ours.insert(wire.clone(), name.to_owned());
            names.wire.insert(name.to_owned(), wire);
        }
        names
    }

    /// Also spells tools that are no longer on offer, as the history needs.
    pub fn to_wire(&self, name: &str) -> String {
        if let Some(wire) = self.wire.get(name) {
            return wire.clone();
        }
        let plain = name.replace('.', "__");
        std::iter::once(plain.clone())
            .chain((0..).map(|salt| hashed(name, &plain, salt)))
            .find(|wire| is_accepted(wire) && !self.ours.contains_key(wire))
            .expect("the salts do not run out")
    }

    /// A name that the model made up comes back as it is.
    pub fn to_ours(&self, wire: &str) -> String {
        self.ours.get(wire).map_or(wire, String::as_str).to_owned()
    }
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn opens_well(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

fn is_accepted(name: &str) -> bool {
    name.len() <= LONGEST && opens_well(name) && name.chars().all(is_allowed)
}

fn hashed(name: &str, plain: &str, salt: u32) -> String {
    let mut stem = plain.replace(|c| !is_allowed(c), "_");
    if !opens_well(&stem) {
        stem.insert(0, '_');
    }
    stem.truncate(LONGEST - HASH_DIGITS - 1);
    let hash = format!("{:x}", Sha256::digest(format!("{salt} {name}")));
    format!("{stem}_{}", &hash[..HASH_DIGITS])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn dots_become_double_underscores_unless_a_tool_is_spelled_that_way() {
        let names = ToolNames::new(["a.b", "a__b", "show_c.d-e"].into_iter());
        assert_eq!(names.to_wire("show_c.d-e"), "show_c__d-e");
        assert_eq!(names.to_wire("a__b"), "a__b");
        assert!(names.to_wire("a.b").starts_with("a__b_"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn any_names_are_accepted_and_map_back(
            offered in prop::collection::vec("(a|\\.|__){0,4}|x{60}[a._]{0,6}|\\PC{0,70}", 0..12),
            retired in "(a|\\.|__){0,4}",
        ) {
            let pattern = regex::Regex::new("^[A-Za-z_][A-Za-z0-9_-]{0,62}$").unwrap();
            let names = ToolNames::new(offered.iter().map(String::as_str));
            let reversed = ToolNames::new(offered.iter().rev().map(String::as_str));
            for name in &offered {
                let wire = names.to_wire(name);
                prop_assert!(pattern.is_match(&wire), "{}", wire);
                prop_assert_eq!(&names.to_ours(&wire), name);
                prop_assert_eq!(reversed.to_wire(name), wire);
            }
            let wire = names.to_wire(&retired);
            prop_assert!(pattern.is_match(&wire));
            prop_assert_eq!(offered.iter().any(|name| names.to_wire(name) == wire), offered.contains(&retired));
        }
    }
}
