use futures::FutureExt;
use futures::channel::mpsc::unbounded;

use super::*;
use crate::provider::Reply;

fn text(text: &str) -> Event {
    Ok(ModelEvent::Text(text.into()))
}

fn arguments(index: usize, fragment: &str) -> Event {
    Ok(ModelEvent::CallArguments { index, fragment: fragment.into() })
}

#[tokio::test(start_paused = true)]
async fn the_first_and_last_events_go_at_once_and_the_others_on_the_beat() {
    let ((model, events), tray) = (unbounded(), Tray::default());
    tokio::spawn(read(events.boxed(), Filling(tray.clone()), tracing::Span::none()));
    let mut merged = stream::poll_fn(|context| tray.poll_next(context));
    let send =
        |events: &[Event]| events.iter().for_each(|event| model.unbounded_send(event.clone()).unwrap());
    let mut at_once = async || {
        tokio::task::yield_now().await;
        std::iter::from_fn(|| merged.next().now_or_never().flatten()).collect::<Vec<_>>()
    };

    send(&[text("a")]);
    assert_eq!(at_once().await, [text("a")]);
    for _ in 0..2 {
        send(&[text("b"), text("c"), arguments(0, "1"), arguments(0, "2"), arguments(1, "3"), text("d")]);
        assert_eq!(at_once().await, []);
        tokio::time::sleep(BEAT + Duration::from_millis(2)).await;
        assert_eq!(at_once().await, [text("bc"), arguments(0, "12"), arguments(1, "3"), text("d")]);
    }
    let ending = [text("e"), Ok(ModelEvent::Finished(Reply::default()))];
    send(&ending);
    model.close_channel();
    assert_eq!(at_once().await, ending);
    assert_eq!(merged.next().now_or_never(), Some(None));
}

#[tokio::test]
async fn a_provider_that_panics_ends_its_events() {
    struct Broken;
    impl Provider for Broken {
        fn stream(&self, _: ModelRequest) -> ModelStream {
            stream::iter([true, false]).map(|is_sound| if is_sound { text("a") } else { panic!() }).boxed()
        }
    }
    let events = Merged(Arc::new(Broken)).stream(ModelRequest::default());
    assert_eq!(events.collect::<Vec<_>>().await, [text("a")]);
}
