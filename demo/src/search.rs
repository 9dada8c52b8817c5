//! Finds products and policies from a shopper's or a model's words.

use crate::catalog::{Catalog, Policy, Product};

/// Lower-case words without a plural ending.
fn words(text: &str) -> Vec<String> {
    let singular = |word: &str| {
        let word = word.to_lowercase();
        word.strip_suffix("ies").map_or_else(|| word.trim_end_matches('s').into(), |stem| format!("{stem}y"))
    };
    text.split(|c: char| !c.is_alphanumeric()).map(singular).filter(|word| !word.is_empty()).collect()
}

/// The cents after "under" or "below".
fn price_limit(query: &[String]) -> Option<i64> {
    let after = query.iter().position(|word| word == "under" || word == "below")?;
    query.get(after + 1)?.parse::<i64>().ok()?.checked_mul(100)
}

/// A product's own name counts most, then the kind of thing that it is, then what it is good for.
fn relevance(product: &Product, query: &[String]) -> usize {
    let title = words(&product.title);
    let kind = words(&product.drawing);
    let badge = words(product.badge.as_deref().unwrap_or_default());
    let tags = words(&format!("{} {}", product.tags, product.category));
    let weight = |word: &String| match word {
        _ if title.first() == Some(word) => 6,
        _ if kind.contains(word) => 4,
        _ if title.contains(word) || tags.contains(word) => 2,
        _ => usize::from(badge.last() == Some(word)),
    };
    query.iter().map(weight).sum()
}

impl Catalog {
    /// The best matches, those in stock first.
    pub fn search(&self, query: &str) -> Vec<&Product> {
        let query = words(query);
        let limit = price_limit(&query);
        let scored: Vec<_> =
            self.products.iter().map(|product| (relevance(product, &query), product)).collect();
        let best = scored.iter().map(|(score, _)| *score).max().unwrap_or(0);
        if best == 0 && limit.is_none() {
            return Vec::new();
        }
        let fits = |&(score, product): &(usize, &Product)| {
            score == best && limit.is_none_or(|limit| product.price <= limit)
        };
        let mut found: Vec<_> = scored.into_iter().filter(fits).map(|(_, product)| product).collect();
        found.sort_by_key(|product| !self.in_stock(product));
        found
    }

    /// The products that `text` calls by name.
    pub fn named_in(&self, text: &str) -> Vec<&Product> {
        let text = words(text);
        let named =
            |product: &&Product| words(&product.title).first().is_some_and(|name| text.contains(name));
        self.products.iter().filter(named).collect()
    }

    /// By id, or else by the best match: small models often send a title.
    pub fn find(&self, id: &str) -> Option<&Product> {
        self.product(id).or_else(|| self.search(id).first().copied())
    }

    pub fn policy(&self, topic: &str) -> Option<&Policy> {
        let topic = words(topic);
        let covers = |policy: &&Policy| {
            words(&format!("{} {}", policy.id, policy.tags)).iter().any(|word| topic.contains(word))
        };
        self.policies.iter().find(covers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn catalog() -> Catalog {
        toml::from_str(include_str!("../data/catalog.toml")).unwrap()
    }

    fn found(query: &str) -> Vec<String> {
        catalog().search(query).iter().map(|product| product.id.clone()).collect()
    }

    #[test]
    fn a_sentence_finds_the_kind_of_thing_that_it_asks_for() {
        assert_eq!(found("I need waterproof BOOTS!"), ["ridgeline-boot", "moraine-boot", "cornice-boot"]);
    }

    #[test]
    fn a_price_limit_narrows_the_matches_and_never_changes_their_kind() {
        assert_eq!(found("rain jackets under $150"), ["drizzle-shell"]);
        assert!(found("tents under $50").is_empty());
    }

    #[test]
    fn unknown_words_find_nothing() {
        assert!(found("a grand piano").is_empty());
    }

    #[test]
    fn every_product_is_found_by_its_title_and_refers_only_to_what_exists() {
        let catalog = catalog();
        for product in &catalog.products {
            assert_eq!(catalog.find(&product.title).unwrap().id, product.id);
            assert!(product.colours.iter().all(|colour| catalog.colours.contains_key(colour)));
            assert!(product.goes_with.iter().all(|id| catalog.product(id).is_some()), "{}", product.id);
        }
    }
}
