//! Tells what an uploaded file is from its bytes. Its name and its declared type are not believed.

use chat_proto::v1;
use imagesize::ImageType;

use super::MEGABYTE;
use crate::Refusal;
use crate::provider::FileKind;
use crate::session::one_line;

/// Anthropic's limits, which are the tightest: 5 MB as base64, and 8,000 pixels a side.
const MAX_IMAGE_BYTES: usize = 3_750_000;
const MAX_IMAGE_SIDE: usize = 8000;
const MAX_TEXT_BYTES: usize = MEGABYTE;
const MAX_NAME_CHARACTERS: usize = 200;

pub fn describe(
    id: String,
    name: &str,
    bytes: &[u8],
    accepted: &[FileKind],
) -> Result<v1::Attachment, Refusal> {
    let name: String = one_line(name).chars().take(MAX_NAME_CHARACTERS).collect();
    if name.is_empty() {
        return Err(Refusal::invalid("A file needs a `name`."));
    }
    if bytes.is_empty() {
        return Err(Refusal::new(400, "EMPTY_FILE", "This file is empty."));
    }
    let about = v1::Attachment { id, name, media_type: media_type(bytes)?.into(), size: bytes.len() as u32 };
    let kind = FileKind::of(&about);
    if !accepted.contains(&kind) {
        let (code, files) = match kind {
            FileKind::Text => ("TEXT_NOT_ACCEPTED", "text files"),
            FileKind::Image => ("IMAGE_NOT_ACCEPTED", "images"),
            FileKind::Pdf => ("PDF_NOT_ACCEPTED", "PDFs"),
        };
        let message = format!("This assistant cannot read {files}: see `attachments` in its profile.");
        return Err(Refusal::new(415, code, message));
    }
    match kind {
        FileKind::Text if bytes.len() > MAX_TEXT_BYTES => {
            Err(Refusal::too_large("A text file may take up to 1 MB."))
        }
        FileKind::Image => check_image(bytes).map(|()| about),
        _ => Ok(about),
    }
}

/// UTF-8, or UTF-16 with a byte-order mark. `None` for anything else.
pub fn text(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed && !text.contains('\0')).then(|| text.replace("\r\n", "\n"))
}

fn media_type(bytes: &[u8]) -> Result<&'static str, Refusal> {
    Ok(match imagesize::image_type(bytes) {
        _ if bytes.starts_with(b"%PDF-") => "application/pdf",
        // First, as a text may well begin with the letters that mark a GIF.
        _ if text(bytes).is_some() => "text/plain",
        Ok(ImageType::Png) => "image/png",
        Ok(ImageType::Jpeg) => "image/jpeg",
        Ok(ImageType::Gif) => "image/gif",
        Ok(ImageType::Webp) => "image/webp",
        _ => return Err(unsupported()),
    })
}

fn check_image(bytes: &[u8]) -> Result<(), Refusal> {
    let size = imagesize::blob_size(bytes).map_err(|_| unsupported())?;
    if bytes.len() > MAX_IMAGE_BYTES || size.width.max(size.height) > MAX_IMAGE_SIDE {
        return Err(Refusal::too_large("An image may take up to 3.75 MB, and 8,000 pixels a side."));
    }
    Ok(())
}

fn unsupported() -> Refusal {
    let message = "This is not a PNG, JPEG, GIF or WebP image, a PDF, or text in UTF-8 or UTF-16. \
        If it is text, save it as UTF-8.";
    Refusal::new(415, "UNSUPPORTED_FILE", message)
}
