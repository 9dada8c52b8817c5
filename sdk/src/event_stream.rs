//! Cuts the body of a server-sent event stream into the data of its events.

#[derive(Default)]
pub struct EventStream {
    line: String,
    data: String,
}

impl EventStream {
    /// Returns the events that `chunk` completes.
    pub fn feed(&mut self, chunk: &str) -> Vec<String> {
        let mut events = Vec::new();
        for character in chunk.chars() {
            match character {
                '\r' => {}
                '\n' if self.line.is_empty() && !self.data.is_empty() => {
                    events.push(std::mem::take(&mut self.data))
                }
                '\n' => {
                    // The data is JSON, to which the space after the colon and the line breaks mean nothing.
                    self.data.push_str(self.line.strip_prefix("data:").unwrap_or_default());
                    self.line.clear();
                }
                _ => self.line.push(character),
            }
        }
        events
    }
}
