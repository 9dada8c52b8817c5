//! The relay's server tools. Each returns a widget's props, so it both answers the model and resolves that widget.

use std::error::Error;

use chat_relay::{ServerTool, ToolError, ToolInput};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::catalog::{Catalog, Product, Variant};
use crate::props;

/// More would crowd a small model's context.
const MAX_RESULTS: usize = 6;

#[derive(Deserialize)]
struct Search {
    query: String,
}

#[derive(Deserialize)]
struct Compare {
    ids: Vec<String>,
}

#[derive(Deserialize)]
struct Propose {
    items: Vec<Item>,
    /// Also proposes what goes with the first item, and nothing that the cart already has.
    #[serde(default)]
    kit: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    id: String,
    variant_id: Option<String>,
    quantity: Option<i64>,
}

#[derive(Deserialize)]
struct Lookup {
    topic: String,
}

fn search(catalog: &Catalog, Search { query }: Search, _: &Value) -> Result<Value, String> {
    let found = catalog.search(&query);
    let cards = found.iter().take(MAX_RESULTS).map(|product| props::card(catalog, product));
    let mut output = json!({ "products": Value::from_iter(cards) });
    if found.len() > 1 {
        output["title"] = match found.len() {
            count if count > MAX_RESULTS => format!("{MAX_RESULTS} of {count} matches"),
            count => format!("{count} matches"),
        }
        .into();
        output["suggestions"] = json!(["Compare them"]);
    }
    Ok(output)
}

fn compare(catalog: &Catalog, Compare { ids }: Compare, _: &Value) -> Result<Value, String> {
    let mut products: Vec<&Product> = match ids.as_slice() {
        [words] => Some(catalog.named_in(words))
            .filter(|named| named.len() > 1)
            .unwrap_or_else(|| catalog.search(words).into_iter().take(3).collect()),
        ids => ids.iter().map(|id| find(catalog, id)).collect::<Result<_, _>>()?,
    };
    products.truncate(4);
    if products.len() < 2 {
        return Err("A comparison needs two products. Search first, and send their ids.".into());
    }
    Ok(props::comparison(catalog, &products))
}

fn find<'a>(catalog: &'a Catalog, id: &str) -> Result<&'a Product, String> {
    catalog.find(id).ok_or_else(|| format!("There is no product {id:?}. Search first."))
}

fn choose<'a>(catalog: &'a Catalog, item: &Item) -> Result<Variant<'a>, String> {
    let product = find(catalog, &item.id)?;
    match (catalog.variants(product).as_slice(), &item.variant_id) {
        ([only], _) => Some(*only),
        (variants, Some(id)) => variants.iter().find(|variant| variant.id() == *id).copied(),
        _ => None,
    }
    .ok_or_else(|| format!("The shopper must pick a variant of {} first. Show the picker.", product.id))
}

fn propose(catalog: &Catalog, Propose { items, kit }: Propose, context: &Value) -> Result<Value, String> {
    let mut lines = Vec::new();
    for item in &items {
        let variant = choose(catalog, item)?;
        let quantity = item.quantity.unwrap_or(1).clamp(-999, 999);
        if quantity > i64::from(variant.stock()) {
            return Err(format!("{} of {} are in stock.", variant.stock(), variant.id()));
        }
        lines.push((variant, quantity));
    }
    let &(first, _) = lines.first().ok_or("A proposal needs an item.")?;
    if kit {
        let companions = first.product.goes_with.iter().filter_map(|id| catalog.product(id));
        let in_stock = |product| catalog.variants(product).into_iter().find(|variant| variant.stock() > 0);
        lines.extend(companions.filter_map(in_stock).map(|variant| (variant, 1)));
        let in_cart = context["cart"]["lines"].as_array().map_or(&[][..], Vec::as_slice);
        lines.retain(|(variant, _)| in_cart.iter().all(|line| line["variantId"] != variant.id()));
    }
    lines.retain(|(_, quantity)| *quantity != 0);
    if lines.is_empty() {
        return Err("That would not change the cart.".into());
    }
    Ok(
        json!({ "lines": Value::from_iter(lines.iter().map(|(variant, count)| props::line(variant, *count))) }),
    )
}

fn lookup(catalog: &Catalog, Lookup { topic }: Lookup, _: &Value) -> Result<Value, String> {
    catalog.policy(&topic).map(props::policy).ok_or_else(|| {
        let topics: Vec<_> = catalog.policies.iter().map(|policy| policy.id.as_str()).collect();
        format!("The shop has policies only on {}.", topics.join(", "))
    })
}

fn tool<Args: DeserializeOwned + 'static>(
    catalog: &'static Catalog,
    name: &str,
    description: &str,
    properties: Value,
    run: fn(&Catalog, Args, &Value) -> Result<Value, String>,
) -> Result<ServerTool, Box<dyn Error>> {
    let first = properties.as_object().and_then(|properties| properties.keys().next());
    let input = json!({ "type": "object", "properties": properties, "required": [first] });
    let handler = move |call: ToolInput| async move {
        let args = serde_json::from_value(call.args).map_err(|error| error.to_string());
        args.and_then(|args| run(catalog, args, &call.context))
            .map_err(|message| ToolError::new("INVALID_ARGS", message))
    };
    Ok(ServerTool::new(name, description, input, handler)?.read_only())
}

pub fn all(catalog: &'static Catalog) -> Result<[ServerTool; 4], Box<dyn Error>> {
    let text = json!({ "type": "string" });
    let ids = json!({ "ids": { "type": "array", "items": text } });
    let item = json!({ "type": "object", "properties": { "id": text, "variantId": text } });
    let items = json!({ "items": { "type": "array", "items": item }, "kit": { "type": "boolean" } });
    Ok([
        tool(catalog, "catalog.search", "Look up products, unseen.", json!({ "query": text }), search)?,
        tool(catalog, "catalog.compare", "Read products' specs, unseen.", ids, compare)?,
        tool(catalog, "cart.propose", "Price items, unseen. kit adds what goes with them.", items, propose)?,
        tool(catalog, "policy.lookup", "Read a policy, unseen.", json!({ "topic": text }), lookup)?,
    ])
}
