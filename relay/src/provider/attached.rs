//! A file that the user sent with a message, as a model is given it.

use std::sync::Arc;

use chat_proto::v1;
use serde::Deserialize;

/// Providers scale an image down to about this many tokens.
const IMAGE_TOKENS: usize = 1600;
/// A page of a PDF costs about 2,500 tokens and commonly takes 75 KB. Pages are not counted.
const PDF_BYTES_PER_TOKEN: usize = 30;
const PDF_TOKENS: (usize, usize) = (2500, 30_000);
const TEXT_BYTES_PER_TOKEN: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileKind {
    Text,
    Image,
    Pdf,
}

impl FileKind {
    pub const ALL: [Self; 3] = [Self::Text, Self::Image, Self::Pdf];

    pub fn of(about: &v1::Attachment) -> Self {
        match about.media_type.as_str() {
            "text/plain" => Self::Text,
            "application/pdf" => Self::Pdf,
            _ => Self::Image,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attached {
    pub about: v1::Attachment,
    /// Without it, the model is told only that there was such a file.
    pub content: Option<Content>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Text(Arc<str>),
    /// An image or a PDF.
    Base64(Arc<str>),
}

impl Attached {
    /// What it weighs in a request, as so many bytes of text. An estimate, for trimming and budgets.
    pub fn weight(&self) -> usize {
        let tokens = match (&self.content, FileKind::of(&self.about)) {
            (None, _) => 0,
            (Some(Content::Text(text)), _) => return self.about.name.len() + text.len(),
            (_, FileKind::Pdf) => {
                (self.about.size as usize / PDF_BYTES_PER_TOKEN).clamp(PDF_TOKENS.0, PDF_TOKENS.1)
            }
            _ => IMAGE_TOKENS,
        };
        self.about.name.len() + tokens * TEXT_BYTES_PER_TOKEN
    }
}
