//! The search of one file, chunk by chunk. The result does not depend on where the chunks end.
//!
//! Whole lines are searched together. A line too long to hold is searched in overlapping windows.

use std::collections::VecDeque;
use std::ops::Range;

use chat_storage::text::{self, Encoding, Format, UTF_8};
use encoding_rs::Decoder;
use memchr::{memchr, memchr_iter, memrchr};

use super::pattern::Pattern;
use super::report::{Match, Report};

/// A NUL among this many first bytes of text marks a binary file.
const SNIFF_BYTES: usize = 8_000;
const EXCERPT_BYTES: usize = 400;
const WINDOW_BYTES: usize = if cfg!(test) { 64 } else { 1 << 20 };
const OVERLAP_BYTES: usize = WINDOW_BYTES / 4;

pub struct Scan<'a> {
    pattern: &'a Pattern,
    report: &'a mut Report,
    path: &'a str,
    decoder: Decoder,
    decoded_bytes: usize,
    after_cr: bool,
    is_binary: bool,
    /// Text that is not dealt with yet, with LF line ends. It starts at a line, or within `long`.
    pending: String,
    long: Option<LongLine>,
    lines_passed: u64,
    recent: VecDeque<String>,
    /// The report's matches from here on still wait for the lines after them.
    open: usize,
}

/// The line that `pending` is the latest window of.
struct LongLine {
    head: String,
    hit: Option<String>,
}

impl<'a> Scan<'a> {
    pub fn new(
        pattern: &'a Pattern,
        report: &'a mut Report,
        path: &'a str,
        encoding: Option<&'static Encoding>,
    ) -> Self {
        Self {
            pattern,
            open: report.matches.len(),
            report,
            path,
            decoder: encoding.unwrap_or(UTF_8).new_decoder(),
            decoded_bytes: 0,
            after_cr: false,
            is_binary: false,
            pending: String::new(),
            long: None,
            lines_passed: 0,
            recent: VecDeque::new(),
        }
    }

    /// Returns whether the rest of the file is still wanted.
    pub fn push(&mut self, chunk: &[u8]) -> bool {
        chunk.chunks(WINDOW_BYTES).all(|piece| {
            self.take(piece, false);
            !self.is_binary && (!self.report.truncated || self.open < self.report.matches.len())
        })
    }

    /// `rest` is all of the file that has not been pushed.
    pub fn finish(mut self, rest: &[u8]) {
        if self.push(rest) {
            self.take(&[], true);
        }
        self.stop();
    }

    /// Ends the search before the file's end.
    pub fn stop(self) {
        if self.is_binary {
            self.report.skip(self.path, text::binary().message);
        } else {
            self.report.files_searched += 1;
        }
    }

    fn take(&mut self, chunk: &[u8], last: bool) {
        let mut text = std::mem::take(&mut self.pending);
        self.decode(chunk, last, &mut text);
        if self.is_binary {
            return;
        }
        if last && !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        let whole = memrchr(b'\n', text.as_bytes()).map_or(0, |at| at + 1);
        self.search_lines(&text[..whole]);
        text.drain(..whole);
        if text.len() > WINDOW_BYTES {
            self.search_window(&mut text);
        }
        self.pending = text;
    }

    fn decode(&mut self, chunk: &[u8], last: bool, text: &mut String) {
        let from = text.len();
        text.reserve(
            self.decoder.max_utf8_buffer_length(chunk.len()).expect("a chunk is far below usize::MAX"),
        );
        let (_, _, malformed) = self.decoder.decode_to_string(chunk, text, last);
        let new = &text.as_bytes()[from..];
        let sniffed = new.len().min(SNIFF_BYTES.saturating_sub(self.decoded_bytes));
        self.is_binary |= memchr(0, &new[..sniffed]).is_some();
        self.decoded_bytes = self.decoded_bytes.saturating_add(new.len());
        if malformed && !self.is_binary {
            let cause = Format::of(&[], Some(self.decoder.encoding())).malformed();
            self.report.warn(self.path, format!("Only its readable parts were searched. {cause}"));
        }
        if !new.is_empty() && (self.after_cr || memchr(b'\r', new).is_some()) {
            let rest_of_pair = usize::from(self.after_cr && new[0] == b'\n');
            self.after_cr = text.ends_with('\r');
            let new = text::with_line_ends(&text[from + rest_of_pair..], "\n");
            text.replace_range(from.., &new);
        }
    }

    /// `text` is empty or ends with a line end.
    fn search_lines(&mut self, text: &str) {
        let line_end = |at: usize| at + memchr(b'\n', &text.as_bytes()[at..]).expect("the text ends a line");
        let mut at = 0;
        if !text.is_empty()
            && let Some(long) = self.long.take()
        {
            let end = line_end(0);
            match long.hit.or_else(|| self.find_in_window(&text[..end], 1..end)) {
                Some(hit) => self.record(hit, long.head),
                None => self.pass(&(long.head + "\n")),
            }
            at = end + 1;
        }
        while at < text.len()
            && !self.report.truncated
            && let Some(found) = self.pattern.find(text, at..text.len() - 1)
        {
            let start = memrchr(b'\n', &text.as_bytes()[..found.start]).map_or(0, |at| at + 1);
            let line = &text[start..line_end(found.start)];
            self.pass(&text[at..start]);
            self.record(excerpt(line, found.start - start), excerpt(line, 0));
            at = start + line.len() + 1;
        }
        self.pass(&text[at..]);
    }

    /// Searches part of a long line, and keeps only its end. The window's first and last characters
    /// are there only for anchors to look at.
    fn search_window(&mut self, text: &mut String) {
        let from = usize::from(self.long.is_some());
        let mut long = self.long.take().unwrap_or_else(|| LongLine { head: excerpt(text, 0), hit: None });
        long.hit = long.hit.or_else(|| self.find_in_window(text, from..text.len() - 1));
        self.long = Some(long);
        text.drain(..text.floor_char_boundary(text.len() - OVERLAP_BYTES));
        if !self.pattern.is_literal {
            let kb = OVERLAP_BYTES / 1024;
            self.report.warn(
                self.path,
                format!("It has a very long line, where a match over {kb} KB long can be missed."),
            );
        }
    }

    fn find_in_window(&self, text: &str, range: Range<usize>) -> Option<String> {
        let within = text.ceil_char_boundary(range.start)..text.floor_char_boundary(range.end);
        let part = excerpt(text, self.pattern.find(text, within)?.start);
        let lead = cut(range.start > 0 && !part.starts_with('…'));
        Some(format!("{lead}{part}{}", cut(range.end < text.len() && !part.ends_with('…'))))
    }

    fn record(&mut self, text: String, as_context: String) {
        let before = self.recent.iter().cloned().collect();
        self.pass(&(as_context + "\n"));
        if self.report.matches.len() == self.report.limit {
            self.report.truncated = true;
            return;
        }
        let (path, line) = (self.path.to_owned(), self.lines_passed);
        self.report.matches.push(Match { path, line, text, before, after: Vec::new() });
        self.open += usize::from(self.report.context == 0);
    }

    /// Counts whole lines, and keeps those that are context for a match.
    fn pass(&mut self, lines: &str) {
        self.lines_passed += memchr_iter(b'\n', lines.as_bytes()).count() as u64;
        let context = self.report.context;
        for line in lines.split_terminator('\n').take(context) {
            for found in &mut self.report.matches[self.open..] {
                found.after.push(excerpt(line, 0));
            }
            self.open += usize::from(
                self.report.matches.get(self.open).is_some_and(|found| found.after.len() == context),
            );
        }
        let last: Vec<&str> = lines.rsplit_terminator('\n').take(context).collect();
        self.recent.extend(last.into_iter().rev().map(|line| excerpt(line, 0)));
        self.recent.drain(..self.recent.len().saturating_sub(context));
    }
}

/// `line`, or if it is long, the part around `at`.
fn excerpt(line: &str, at: usize) -> String {
    if line.len() <= EXCERPT_BYTES + 2 * '…'.len_utf8() {
        return line.to_owned();
    }
    let start = line.floor_char_boundary(at.saturating_sub(EXCERPT_BYTES / 4));
    let end = line.ceil_char_boundary(start + EXCERPT_BYTES);
    format!("{}{}{}", cut(start > 0), &line[start..end], cut(end < line.len()))
}

fn cut(is_cut: bool) -> &'static str {
    if is_cut { "…" } else { "" }
}

#[cfg(test)]
mod tests;
