use encoding_rs::UTF_16LE;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

fn search(query: &str, bytes: &[u8], chunk: usize, limit: usize, context: usize) -> Report {
    let pattern = Pattern::new(query, true, false).unwrap();
    let mut report = Report::new(Some(limit), context);
    let mut scan = Scan::new(&pattern, &mut report, "/f", None);
    let wants_more = bytes.chunks(chunk).all(|chunk| {
        assert!(scan.pending.len() <= WINDOW_BYTES);
        scan.push(chunk)
    });
    if wants_more {
        scan.finish(&[])
    } else {
        scan.stop()
    }
    report
}

/// The obvious way: each line on its own, with a regex that has not been rewritten.
fn line_by_line(query: &str, text: &str, context: usize) -> Vec<Match> {
    let regex = regex_automata::meta::Regex::new(query).unwrap();
    let lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let found = |at: usize| Match {
        path: "/f".to_owned(),
        line: at as u64 + 1,
        text: lines[at].clone(),
        before: lines[at.saturating_sub(context)..at].to_vec(),
        after: lines[at + 1..].iter().take(context).cloned().collect(),
    };
    (0..lines.len()).filter(|at| regex.is_match(&lines[*at])).map(found).collect()
}

#[test]
fn a_binary_file_is_skipped_by_name() {
    let report = search("a", b"a\0\xff", 100, 10, 0);
    assert_eq!((report.matches.len(), report.skipped[0].path.as_str(), report.warnings.len()), (0, "/f", 0));
}

#[test]
fn a_legacy_file_is_searched_with_one_warning() {
    let report = search("TODO", b"caf\xe9 TODO\n\xe9\n", 1, 10, 0);
    assert_eq!((report.matches[0].text.as_str(), report.warnings.len()), ("caf\u{fffd} TODO", 1));
}

#[test]
fn a_long_line_is_shown_around_its_match() {
    let report = search("needle", format!("{0}needle{0}\n", "é".repeat(900)).as_bytes(), 9_000, 10, 0);
    let text = &report.matches[0].text;
    assert_eq!(excerpt(&"a".repeat(900), 500), format!("…{}…", "a".repeat(EXCERPT_BYTES)));
    assert!(text.starts_with("…é") && text.contains("needle") && text.ends_with("é…") && text.len() < 420);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn chunks_line_ends_and_encodings_change_nothing(
        text in "([ab 🧵]{0,6}\n){0,12}[ab]{0,3}",
        query in select(vec!["ab", "^a", "b$", "^$", r"a\s+b", "[^b]+🧵", r"\bb\b", "a*"]),
        line_end in select(vec!["\n", "\r\n", "\r"]),
        (encoding, mark) in select(vec![(UTF_8, 0), (UTF_8, 3), (UTF_16LE, 2)]),
        (chunk, limit, context) in (1..40usize, 1..8usize, 0..3usize),
    ) {
        let bytes = Format { encoding, mark }.encode(&text.replace('\n', line_end)).unwrap();
        let report = search(query, &bytes, chunk, limit, context);
        let mut expected = line_by_line(query, &text, context);
        prop_assert_eq!(report.truncated, expected.len() > limit);
        expected.truncate(limit);
        prop_assert_eq!(report.matches, expected);
    }

    #[test]
    fn lines_longer_than_a_window_match_as_if_they_were_held_whole(
        text in "([xy🧵 ]{0,150}(ab)?[xy🧵 ]{0,150}\n){0,3}[xy]{0,200}",
        query in select(vec!["ab", "ab.*", "^x", "y$", "^🧵", r"\bab\b", "^$"]),
        chunk in 1..100usize,
    ) {
        let numbers = |matches: Vec<Match>| matches.iter().map(|found| found.line).collect::<Vec<_>>();
        let found = search(query, text.as_bytes(), chunk, 10, 0).matches;
        prop_assert_eq!(numbers(found), numbers(line_by_line(query, &text, 0)));
    }
}
