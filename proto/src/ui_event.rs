//! The public events of a session, and their names on the wire.

use serde_json::Value;

use crate::transport::UiEventFrame;
use crate::writer::Text;
use crate::{Wire, WireError, Writer, v1};

macro_rules! ui_events {
    ($($name:literal => $variant:ident($payload:ty),)*) => {
        #[derive(Clone, Debug, PartialEq)]
        #[allow(clippy::large_enum_variant, reason = "events are short-lived, and boxing would cost an allocation")]
        pub enum UiEvent {
            $($variant($payload),)*
        }

        impl UiEvent {
            /// `None` for a name that this version does not know.
            pub fn decode(name: &str, payload: Value) -> Result<Option<Self>, WireError> {
                Ok(Some(match name {
                    $($name => Self::$variant(Wire::from_json(payload)?),)*
                    _ => return Ok(None),
                }))
            }

            pub fn to_frame(&self, session_id: &str, ordinal: u64) -> UiEventFrame {
                let (name, payload) = match self {
                    $(Self::$variant(payload) => ($name, payload.to_any()),)*
                };
                UiEventFrame {
                    session_id: session_id.into(),
                    event_ordinal: ordinal,
                    name: name.into(),
                    payload: Some(payload),
                }
            }

            /// The text of the `ServerFrame` that holds [`Self::to_frame`], with no tree in between.
            pub fn to_frame_text(&self, session_id: &str, ordinal: u64) -> String {
                match self {
                    $(Self::$variant(payload) => frame_text(session_id, ordinal, $name, payload),)*
                }
            }
        }
    };
}

fn frame_text(session_id: &str, event_ordinal: u64, name: &str, payload: &impl Wire) -> String {
    let head =
        UiEventFrame { session_id: session_id.into(), event_ordinal, name: name.into(), payload: None };
    Text::of_object(|frame| {
        frame.object("uiEvent", |event| {
            head.write(event);
            event.object("payload", |fields| fields.any(payload));
        });
    })
}

ui_events! {
    "message.patch" => MessagePatch(v1::MessagePatch),
    "message.upsert" => MessageUpsert(v1::Message),
    "widget.upsert" => WidgetUpsert(v1::Widget),
    "widget.patch" => WidgetPatch(v1::WidgetPatch),
    "widget.complete" => WidgetComplete(v1::WidgetComplete),
    "tool.request" => ToolRequest(v1::ToolCall),
    "tool.result" => ToolResult(v1::ToolResult),
    "suggestions.set" => SuggestionsSet(v1::Suggestions),
    "status.set" => StatusSet(v1::Run),
    "context.set" => ContextSet(v1::Context),
    "error" => Error(v1::Failure),
}
