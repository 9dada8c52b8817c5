//! Attached files as parts of a user's message.

use std::sync::Arc;

use rig_core::message::{
    Document, DocumentMediaType, DocumentSourceKind, Image, ImageMediaType, MimeType, UserContent,
};
use serde_json::json;

use super::messages::data_block;
use crate::provider::{Attached, Content, FileKind, Turn};

const TAG: &str = "attachment";
const WITHHELD: &str = "A file that the user attached and that you cannot see: it is too old, too large or \
    unreadable. If it matters, say so";

pub fn parts(file: &Attached) -> Vec<UserContent> {
    let name = &file.about.name;
    let label = |meaning, data| UserContent::text(data_block(TAG, meaning, &data));
    let data = match &file.content {
        None => return vec![label(WITHHELD, json!({ "name": name }))],
        Some(Content::Text(text)) => {
            return vec![label(
                "A text file that the user attached",
                json!({ "name": name, "text": &**text }),
            )];
        }
        Some(Content::Base64(data)) => DocumentSourceKind::Base64(data.to_string()),
    };
    let content = if FileKind::of(&file.about) == FileKind::Pdf {
        let media_type = Some(DocumentMediaType::PDF);
        UserContent::Document(Document { data, media_type, additional_params: None })
    } else {
        let media_type = ImageMediaType::from_mime_type(&file.about.media_type);
        UserContent::Image(Image { data, media_type, ..Image::default() })
    };
    vec![label("The user attached the file that follows", json!({ "name": name })), content]
}

/// The history without its images and PDFs, if it has any. A provider refuses a whole request over one
/// damaged file, and would for the rest of the conversation.
pub fn without_binaries(history: &[Arc<Turn>]) -> Option<Vec<Arc<Turn>>> {
    let (mut history, mut found) = (history.to_vec(), false);
    for turn in &mut history {
        if matches!(&**turn, Turn::User(prompt) if !prompt.files.is_empty())
            && let Turn::User(prompt) = Arc::make_mut(turn)
        {
            for file in &mut prompt.files {
                found |= file.content.take_if(|content| matches!(content, Content::Base64(_))).is_some();
            }
        }
    }
    found.then_some(history)
}
