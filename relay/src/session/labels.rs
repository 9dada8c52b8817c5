//! What the user says about a conversation: its title, and thumbs on its answers. The model hears of neither.

use chat_proto::v1::event::Fact;
use chat_proto::v1::feedback::Rating;
use chat_proto::v1::message::{Role, Status};
use chat_proto::{UiEvent, v1};

use super::Session;
use super::change::Change;
use crate::Refusal;

const MAX_TITLE_CHARACTERS: usize = 200;
const MAX_COMMENT_CHARACTERS: usize = 2000;

impl Change<'_> {
    pub(super) fn rename(&mut self, rename: &v1::SessionRename) -> Result<(), Refusal> {
        let title = one_line(&rename.title);
        if !(1..=MAX_TITLE_CHARACTERS).contains(&title.chars().count()) {
            return Err(Refusal::invalid(format!("A title has 1 to {MAX_TITLE_CHARACTERS} characters.")));
        }
        if self.session.head == 0 {
            return Err(Refusal::not_found("There is no such conversation."));
        }
        self.emit(Fact::SessionRenamed(v1::SessionRename { title }));
        Ok(())
    }

    pub(super) fn rate(&mut self, rate: v1::MessageRate) -> Result<(), Refusal> {
        let answer = self.session.message(&rate.message_id).filter(|message| message.role() != Role::User);
        let answer = answer.ok_or_else(|| Refusal::not_found("The shown branch has no such answer."))?;
        if answer.status() == Status::Streaming {
            return Err(Refusal::conflict("This answer is still being written."));
        }
        if rate.comment.chars().count() > MAX_COMMENT_CHARACTERS {
            let message = format!("A comment may have up to {MAX_COMMENT_CHARACTERS} characters.");
            return Err(Refusal::too_large(message));
        }
        self.emit(Fact::MessageRated(rate));
        Ok(())
    }
}

impl Session {
    pub(super) fn message_rated(&self, rate: &v1::MessageRate) -> Vec<UiEvent> {
        let Some(message) = self.message(&rate.message_id) else { return Vec::new() };
        let feedback = (rate.rating() != Rating::None)
            .then(|| v1::Feedback { rating: rate.rating, comment: rate.comment.clone() });
        vec![UiEvent::MessageUpsert(v1::Message { feedback, ..message.clone() })]
    }
}

pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}
