//! Cuts the body of a server-sent event stream into the data of its events.

#[derive(Default)]
pub struct EventStream {
    line: Vec<u8>,
    data: Vec<u8>,
}

impl EventStream {
    /// Returns the events that `chunk` completes.
    pub fn feed(&mut self, chunk: &[u8]) -> Vec<String> {
        let mut events = Vec::new();
        for &byte in chunk {
            match byte {
                b'\r' => {}
                b'\n' if self.line.is_empty() && !self.data.is_empty() => {
                    events.push(String::from_utf8(std::mem::take(&mut self.data)).unwrap_or_default());
                }
                b'\n' => {
                    // The data is JSON, to which the space after the colon and the line breaks mean nothing.
                    self.data.extend_from_slice(self.line.strip_prefix(b"data:").unwrap_or_default());
                    self.line.clear();
                }
                _ => self.line.push(byte),
            }
        }
        events
    }
}
