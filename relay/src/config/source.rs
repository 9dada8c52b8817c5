//! The config's text and folder: reads the values that point outside it, and says on which line one is wrong.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use url::Url;

use super::ConfigError;
use super::file::{File, Text};

const MIN_KEY_BYTES: usize = 16;

pub struct Source<'a> {
    pub text: &'a str,
    pub folder: &'a Path,
}

impl Source<'_> {
    /// The line is not quoted, since someone may have pasted a secret into it.
    pub fn error(&self, span: Range<usize>, problem: impl Display) -> ConfigError {
        let line = self.text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1;
        ConfigError::new(format!("line {line}: {problem}"))
    }

    pub fn file(&self) -> Result<File, ConfigError> {
        toml::from_str(self.text)
            .map_err(|error| self.error(error.span().unwrap_or_default(), error.message()))
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.join(path)
    }

    pub fn secret(&self, variable: &Text) -> Result<String, ConfigError> {
        let name = variable.get_ref();
        let value = std::env::var(name).unwrap_or_default();
        if !value.trim().is_empty() {
            return Ok(value.trim().into());
        }
        let is_name = name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        Err(self.error(
            variable.span(),
            match is_name {
                true => format!("the environment variable {name} is not set; set it to the secret"),
                false => {
                    "no environment variable has this name; give the variable's name here, not the secret"
                        .into()
                }
            },
        ))
    }

    /// A secret that outsiders can try to guess.
    pub fn key(&self, variable: &Text) -> Result<String, ConfigError> {
        let key = Some(self.secret(variable)?).filter(|key| key.len() >= MIN_KEY_BYTES);
        let problem = format!(
            "this secret is under {MIN_KEY_BYTES} bytes and could be guessed; make one with `openssl rand -hex 32`"
        );
        key.ok_or_else(|| self.error(variable.span(), problem))
    }

    pub fn url(&self, text: &Text) -> Result<Url, ConfigError> {
        let url =
            Url::parse(text.get_ref().trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.ok_or_else(|| self.error(text.span(), "this must be a URL that starts with http:// or https://"))
    }
}
