use chat_sdk::EventStream;

#[test]
fn every_way_to_cut_a_stream_gives_the_same_events() {
    let stream =
        ": comment\r\n\r\nevent: frame\r\ndata: \"café 🧵\"\r\n\r\ndata:[1,\ndata:2]\n\ndata: unfinished\n";
    let characters: Vec<char> = stream.chars().collect();
    for size in 1..=characters.len() {
        let mut reader = EventStream::default();
        let events: Vec<_> =
            characters.chunks(size).flat_map(|chunk| reader.feed(&String::from_iter(chunk))).collect();
        assert_eq!(events, [" \"café 🧵\"", "[1,2]"], "in chunks of {size}");
    }
}
