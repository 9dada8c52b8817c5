//! Versions, which tell whether a caller has seen a file as it is now.
//!
//! A whole version is a hash of the content, and is given only to a caller that knows all of it.
//! Any other caller gets a partial version, made from the file's stamp, from which the whole one
//! cannot be derived. So nobody replaces text that they never saw.

use chat_storage::{Code, Error, Result, Stamp};
use xxhash_rust::xxh3::xxh3_64;

pub fn whole(content: &[u8]) -> String {
    format!("{:016x}", xxh3_64(content))
}

pub fn partial(stamp: Stamp) -> String {
    format!("partial-{:x}-{:x}", stamp.size, stamp.modified)
}

/// How much of the file's present content a caller has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Nothing,
    Part,
    All,
}

impl Seen {
    /// Fails if `version` is not that of `file`, which is `None` if there is no such file.
    pub fn by(version: Option<&str>, file: Option<(&[u8], Stamp)>) -> Result<Self> {
        // Models fill optional arguments with an empty string.
        match (version.filter(|version| !version.is_empty()), file) {
            (None, None) => Ok(Self::All),
            (None, Some(_)) => Ok(Self::Nothing),
            (Some(version), Some((content, _))) if version == whole(content) => Ok(Self::All),
            (Some(version), Some((_, stamp))) if version == partial(stamp) => Ok(Self::Part),
            (Some(_), Some(_)) => Err(conflict("The file has changed since that version. Read it again.")),
            (Some(_), None) => {
                Err(conflict("The file does not exist now. To create it, leave out `version`."))
            }
        }
    }

    /// The host's own code may replace a file unseen; the model may not.
    pub fn allow_replacing(self, needs_version: bool) -> Result<()> {
        match self {
            Self::Nothing if needs_version => Err(conflict(
                "The file exists. To replace it, read it and pass its `version`; or append to it.",
            )),
            Self::Part => Err(conflict(
                "That version is from a part of the file, so replacing it would lose the rest. Use opfs.edit_text.",
            )),
            _ => Ok(()),
        }
    }
}

fn conflict(message: &str) -> Error {
    Error::new(Code::Conflict, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    const STAMP: Stamp = Stamp { size: 3, modified: 9 };

    fn replace(version: Option<&str>, needs_version: bool) -> Result<()> {
        Seen::by(version, Some((b"abc", STAMP)))?.allow_replacing(needs_version)
    }

    #[test]
    fn only_the_whole_present_version_lets_the_model_replace() {
        assert_eq!(replace(Some(&whole(b"abc")), true), Ok(()));
        for version in [None, Some(whole(b"abd")), Some(partial(STAMP))] {
            assert_eq!(replace(version.as_deref(), true).unwrap_err().code, Code::Conflict);
        }
    }

    #[test]
    fn the_host_needs_no_version_but_one_that_it_gives_is_checked() {
        assert_eq!(replace(None, false), Ok(()));
        assert!(replace(Some(&whole(b"abd")), false).is_err());
    }

    #[test]
    fn a_file_removed_since_it_was_read_is_a_conflict() {
        assert!(Seen::by(Some(&whole(b"abc")), None).is_err());
    }
}
