//! What one message may carry. The relay refuses more, and the page checks first to spare the user the upload.

pub const MAX_FILE_BYTES: usize = 10_000_000;
pub const MAX_FILES_PER_MESSAGE: usize = 10;
pub const MAX_BYTES_PER_MESSAGE: usize = 14_000_000;
