//! The rules file.

use std::sync::Arc;
use std::time::Duration;

use chat_relay::provider::*;
use serde_json::json;

use super::server::*;

fn load(rules: &str) -> Result<Arc<dyn Provider>, SetupError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, rules).unwrap();
    connect(ProviderSettings { script: Some(file.path().into()), ..settings(ProviderKind::Scripted) })
}

fn documented_rules() -> &'static str {
    let page = include_str!("../../../docs/models.md");
    page.split_once("# rules.toml").unwrap().1.split_once("```").unwrap().0
}

async fn play(rules: &str, turns: &[Turn]) -> Heard {
    hear(&*load(rules).unwrap(), request(turns.to_vec())).await
}

#[tokio::test(start_paused = true)]
async fn the_documented_script_searches_shows_and_lists() {
    let mut turns = vec![user(r#"FIND "big" {{ boots }}\ under $150"#)];
    let search = play(documented_rules(), &turns).await;
    assert_eq!(search.reasoning, r#"The shopper wants "big" {{ boots }}\."#);
    assert!(search.calls[0].1.len() > 1, "arguments stream in fragments");
    let search = search.end.unwrap();
    assert_eq!(
        calls_of(&search),
        json!([["catalog.search", { "query": r#""big" {{ boots }}\"#, "max_price": 150 }]])
    );

    let products = json!([{ "id": "a", "title": "Alp & Fell" }, { "id": "b", "title": "Bog" }]);
    turns.extend(round(search, true, json!({ "products": products })));
    let show = play(documented_rules(), &turns).await.end.unwrap();
    assert_eq!(calls_of(&show), json!([["show_commerce.product-carousel", { "ids": ["a", "b"] }]]));

    turns.extend(round(show, true, json!({})));
    let list = play(documented_rules(), &turns).await.end.unwrap();
    assert_eq!(list.text, "- **Alp & Fell**\n- **Bog**\n");
    assert_eq!(list.suggestions, ["Compare them", "Tell me about Alp & Fell"]);
}

#[tokio::test(start_paused = true)]
async fn a_failed_call_takes_the_other_branch() {
    let mut turns = vec![user("find boots")];
    let search = play(documented_rules(), &turns).await.end.unwrap();
    assert_eq!(calls_of(&search), json!([["catalog.search", { "query": "boots" }]]));
    turns.extend(round(search, false, json!({ "code": "TIMEOUT" })));
    assert_eq!(play(documented_rules(), &turns).await.text, "I found nothing for that.");
}

#[tokio::test(start_paused = true)]
async fn a_script_answers_a_request_to_summarize() {
    let turns = [user("Summarize this conversation\n\nUser: hello\nUser: find boots")];
    assert_eq!(play(documented_rules(), &turns).await.text, "It began with: User: hello");
}

#[tokio::test(start_paused = true)]
async fn a_file_with_a_byte_order_mark_and_crlf_plays_the_same() {
    let rules = "\u{feff}[[rule]]\r\n[[rule.step]]\r\ntext = \"\"\"\r\none\r\ntwo\"\"\"\r\n";
    assert_eq!(play(rules, &[user("hi")]).await.text, "one\ntwo");
}

#[tokio::test(start_paused = true)]
async fn rules_read_the_page_context_and_results_of_earlier_runs() {
    let rules = r#"
        [[rule]]
        when = "context.cart.total"
        step = [{ text = "{{ context.cart.total }} for {{ results['cart.add'].title }}, {{ arguments['cart.add'].n }}" }]
        [[rule]]
        step = [{ call = [{ tool = "cart.add", arguments = { n = 2 } }] }]"#;
    let mut turns = vec![user("add")];
    turns.extend(round(play(rules, &turns).await.end.unwrap(), true, json!({ "title": "Boots" })));
    let out_of_steps = play(rules, &turns).await.end.unwrap();
    assert!(out_of_steps.text.is_empty() && out_of_steps.calls.is_empty());
    turns.push(Turn::User(Prompt { context: json!({ "cart": { "total": 30 } }), ..Prompt::default() }));
    assert_eq!(play(rules, &turns).await.text, "30 for Boots, 2");
}

#[tokio::test(start_paused = true)]
async fn a_step_keeps_its_pace_and_can_fail_after_its_text() {
    let rules = r#"rule = [{ step = [{ text = "a b c", error = "down", delay_ms = 500, pace_ms = 100 }] }]"#;
    let started = tokio::time::Instant::now();
    let heard = play(rules, &[user("hi")]).await;
    assert_eq!(started.elapsed(), Duration::from_millis(700));
    assert_eq!((heard.text.as_str(), heard.end.unwrap_err().retryable), ("a b c", true));
}

#[tokio::test(start_paused = true)]
async fn without_a_script_the_user_is_echoed_and_summaries_work() {
    let provider = connect(settings(ProviderKind::Scripted)).unwrap();
    assert!(
        hear(&*provider, request([user("café {{ 1 }}")])).await.text.starts_with("You said: café {{ 1 }}")
    );
    let summary = hear(&*provider, request([user("Summarize this conversation\n\nUser: hi there")])).await;
    assert!(summary.text.contains("3 words"));
}

#[test]
fn a_faulty_script_is_refused_with_its_line() {
    for fault in ["pattern = '('", "patern = 'a'", "when = '1 +'", "step = [{ text = '{{ a' }]"] {
        let error = load(&format!("[[rule]]\n{fault}\n")).err().expect(fault).to_string();
        assert!(error.contains("line 2"), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_argument_keeps_its_last_line_break() {
    let rules = r#"[[rule]]
        [[rule.step]]
        call = [{ tool = "write", arguments = { a = "one\n", b = "{{ message }}\n", c = "none" } }]"#;
    let reply = play(rules, &[user("hi")]).await.end.unwrap();
    assert_eq!(calls_of(&reply), json!([["write", { "a": "one\n", "b": "hi\n", "c": "none" }]]));
}
