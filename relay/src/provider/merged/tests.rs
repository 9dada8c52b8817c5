use futures::FutureExt;
use futures::channel::mpsc::unbounded;

use super::*;
use crate::provider::Reply;

fn text(text: &str) -> Result<ModelEvent, ModelError> {
    Ok(ModelEvent::Text(text.into()))
}

fn arguments(index: usize, fragment: &str) -> Result<ModelEvent, ModelError> {
    Ok(ModelEvent::CallArguments { index, fragment: fragment.into() })
}

#[tokio::test(start_paused = true)]
async fn the_first_and_last_events_go_at_once_and_the_others_on_the_beat() {
    let ((model, events), (sender, mut batches)) = (unbounded(), mpsc::channel(1));
    tokio::spawn(read(events.boxed(), sender, tracing::Span::none()));
    let mut at_once = async |events: Batch| {
        events.into_iter().for_each(|event| model.unbounded_send(event).unwrap());
        tokio::task::yield_now().await;
        batches.recv().now_or_never()
    };

    assert_eq!(at_once(vec![text("a"), text("b")]).await, Some(Some(vec![text("a")])));
    let later = vec![text("c"), arguments(0, "1"), arguments(0, "2"), arguments(1, "3"), text("d")];
    assert_eq!(at_once(later).await, None);
    tokio::time::sleep(BEAT + Duration::from_millis(2)).await;
    let merged = vec![text("bc"), arguments(0, "12"), arguments(1, "3"), text("d")];
    assert_eq!(at_once(vec![]).await, Some(Some(merged)));
    let ending = vec![text("e"), Ok(ModelEvent::Finished(Reply::default()))];
    assert_eq!(at_once(ending.clone()).await, Some(Some(ending)));
    assert_eq!(at_once(vec![]).await, Some(None));
}
