//! The shop's data in the shapes that the commerce widgets take.

use serde_json::{Map, Value, json};
use time::format_description::well_known::Rfc3339;

use crate::cart::{Bill, Order};
use crate::catalog::{Catalog, Policy, Product, Variant};

fn money(cents: i64) -> Value {
    json!({ "amount": format!("{}.{:02}", cents / 100, cents % 100), "currency": "USD" })
}

/// The schemas take an absent member, never a null one.
fn without_nulls(mut value: Value) -> Value {
    if let Some(members) = value.as_object_mut() {
        members.retain(|_, member| !member.is_null());
    }
    value
}

pub fn card(catalog: &Catalog, product: &Product) -> Value {
    let variants = catalog.variants(product);
    let only = variants.first().filter(|_| variants.len() == 1);
    without_nulls(json!({
        "id": product.id,
        "title": product.title,
        "summary": product.summary,
        "price": money(product.price),
        "compareAt": product.was.map(money),
        "available": catalog.in_stock(product),
        "stock": only.map(Variant::stock),
        "variantId": only.map(Variant::id),
        "badge": product.badge,
        "image": product.image(),
        "url": product.url(),
    }))
}

pub fn with_variants(catalog: &Catalog, product: &Product) -> Value {
    let swatch = |name: &String| {
        without_nulls(
            json!({ "value": name, "swatch": catalog.colours.get(name).map(|colour| &colour.main) }),
        )
    };
    let mut options =
        vec![json!({ "name": "Colour", "values": Value::from_iter(product.colours.iter().map(swatch)) })];
    let sizes: Vec<_> = catalog.sizes(product).iter().map(|size| json!({ "value": size })).collect();
    if !sizes.is_empty() {
        options.push(json!({ "name": "Size", "values": sizes }));
    }
    let variant = |variant: &Variant| {
        without_nulls(json!({
            "id": variant.id(),
            "options": variant.options(),
            "price": money(product.price),
            "compareAt": product.was.map(money),
            "available": variant.stock() > 0,
            "stock": variant.stock(),
            "image": variant.image(),
        }))
    };
    let mut props = card(catalog, product);
    props["options"] = options.into();
    props["variants"] = catalog.variants(product).iter().map(variant).collect();
    props
}

pub fn comparison(catalog: &Catalog, products: &[&Product]) -> Value {
    let labels: Map<_, _> = products.iter().flat_map(|product| product.specs.clone()).collect();
    let row = |label: &String| {
        let values: Vec<_> = products.iter().map(|product| product.specs.get(label)).collect();
        json!({ "label": label, "values": values })
    };
    json!({
        "products": Value::from_iter(products.iter().map(|product| card(catalog, product))),
        "rows": Value::from_iter(labels.keys().map(row)),
    })
}

pub fn line(variant: &Variant, quantity: i64) -> Value {
    json!({
        "variantId": variant.id(),
        "productId": variant.product.id,
        "title": variant.product.title,
        "variant": variant.options().join(" / "),
        "quantity": quantity,
        "price": money(variant.product.price),
        "image": variant.image(),
        "url": variant.product.url(),
    })
}

fn lines(bill: &Bill) -> Value {
    bill.lines.iter().map(|(variant, quantity)| line(variant, (*quantity).into())).collect()
}

pub fn cart(bill: &Bill) -> Value {
    let discount = bill.discount.map(|(code, cents)| json!({ "label": code, "amount": money(cents) }));
    json!({
        "lines": lines(bill),
        "subtotal": money(bill.subtotal),
        "discounts": Value::from_iter(discount),
        "shipping": money(bill.shipping),
        "total": money(bill.total),
    })
}

pub fn order(catalog: &Catalog, order: &Order) -> Value {
    let bill = order.cart.bill(catalog);
    let steps = order.steps();
    let dates = steps.iter().filter_map(|(step, time)| Some((*step, time.format(&Rfc3339).ok()?)));
    json!({
        "number": order.number(),
        "status": steps.last().map_or("placed", |(step, _)| step),
        "dates": Value::from_iter(dates),
        "lines": lines(&bill),
        "total": money(bill.total),
    })
}

pub fn policy(policy: &Policy) -> Value {
    json!({
        "title": policy.title,
        "summary": policy.summary,
        "points": policy.points,
        "url": format!("/policies#{}", policy.id),
    })
}
