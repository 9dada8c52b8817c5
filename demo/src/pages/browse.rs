//! Pages for looking around: home, categories, products, policies and the widget gallery.

use axum::extract::Path;
use axum::response::Response;
use maud::{Markup, html};
use serde_json::Value;

use super::layout::{Visit, ask, dollars};
use crate::catalog::{Catalog, Product};

fn price(product: &Product) -> Markup {
    html! { p.price { (dollars(product.price)) @if let Some(was) = product.was { " " s { (dollars(was)) } } } }
}

fn swatch(catalog: &Catalog, name: &str) -> Markup {
    let fill = catalog.colours.get(name).map(|colour| &colour.main);
    html! { svg.swatch viewBox="0 0 2 2" aria-hidden="true" { circle cx="1" cy="1" r="1" fill=[fill] {} } }
}

fn grid<'a>(catalog: &Catalog, products: impl Iterator<Item = &'a Product>) -> Markup {
    html! {
        ul.products {
            @for product in products {
                @let badge = if catalog.in_stock(product) { product.badge.as_deref() } else { Some("Sold out") };
                li { a href=(product.url()) {
                    img src=(product.image()) alt="" width="240" height="240";
                    @if let Some(badge) = badge { span.badge { (badge) } }
                    h3 { (product.title) }
                    p.quiet { (product.summary) }
                    .between { (price(product)) span { @for name in &product.colours { (swatch(catalog, name)) } } }
                } }
            }
        }
    }
}

pub async fn home(visit: Visit) -> Response {
    let catalog = visit.catalog;
    let badged = |badge: &'static str| {
        catalog.products.iter().filter(move |product| product.badge.as_deref() == Some(badge)).take(4)
    };
    let content = html! {
        section.hero {
            h1 { "Gear for the long way round" }
            p { "Tell our trail guide where you are going. It finds the kit, compares it and fills your cart." }
            .asks {
                (ask("Find waterproof hiking boots"))
                (ask("I need a tent for two"))
                (ask("Gifts under $50"))
            }
        }
        section {
            h2 { "Shop by category" }
            ul.categories {
                @for category in &catalog.categories {
                    li { a href={ "/shop/" (category.id) } {
                        img src={ "/art/" (category.art) } alt="" width="240" height="240";
                        (category.title)
                    } }
                }
            }
        }
        section { h2 { "Our picks" } (grid(catalog, badged("Our pick"))) }
        section { h2 { "On sale" } (grid(catalog, badged("Sale"))) }
    };
    visit.page("Outdoor gear", content)
}

pub async fn category(visit: Visit, Path(id): Path<String>) -> Response {
    let catalog = visit.catalog;
    let Some(category) = catalog.categories.iter().find(|category| category.id == id) else {
        return visit.not_found();
    };
    let content = html! {
        .intro { h1 { (category.title) } p { (category.blurb) } }
        h2.unseen { "Products" }
        (grid(catalog, catalog.products.iter().filter(|product| product.category == id)))
    };
    visit.page(&category.title, content)
}

fn buy_form(catalog: &Catalog, product: &Product) -> Markup {
    let variants = catalog.variants(product);
    let sizes = catalog.sizes(product);
    let in_stock = catalog.in_stock(product);
    html! {
        form method="post" action="/cart/add" {
            input type="hidden" name="product" value=(product.id);
            fieldset.choices {
                legend { "Colour" }
                @for (index, name) in product.colours.iter().enumerate() {
                    label {
                        input type="radio" name="colour" value=(name) checked[index == 0]
                            data-image=(product.image_in(name));
                        (swatch(catalog, name)) (name)
                    }
                }
            }
            @if !sizes.is_empty() {
                fieldset.choices {
                    legend { "Size" }
                    @for size in sizes {
                        @let gone = !variants.iter().any(|variant| variant.size == Some(size) && variant.stock() > 0);
                        label { input type="radio" name="size" value=(size) required disabled[gone]; (size) }
                    }
                }
            }
            button.button disabled[!in_stock] { @if in_stock { "Add to cart" } @else { "Sold out" } }
        }
    }
}

pub async fn product(visit: Visit, Path(id): Path<String>) -> Response {
    let catalog = visit.catalog;
    let Some(product) = catalog.product(&id) else { return visit.not_found() };
    let companions = product.goes_with.iter().filter_map(|id| catalog.product(id));
    let neighbours = catalog.products.iter().filter(|other| {
        other.category == product.category && other.id != id && !product.goes_with.contains(&other.id)
    });
    let content = html! {
        article.product data-product=(product.id) {
            img src=(product.image()) alt=(product.title) width="240" height="240";
            div {
                @if let Some(badge) = &product.badge { p.eyebrow { (badge) } }
                h1 { (product.title) }
                (price(product))
                p.quiet { (product.summary) }
                (buy_form(catalog, product))
                .asks {
                    @if catalog.chart(product).is_some() { (ask("How does this fit?")) }
                    (ask("What is your returns policy?"))
                }
                dl.rows.specs {
                    @for (label, value) in &product.specs {
                        div { dt { (label) } dd { @match value {
                            Value::Bool(true) => "Yes",
                            Value::Bool(false) => "No",
                            text => (text.as_str().unwrap_or_default()),
                        } } }
                    }
                }
            }
        }
        section { h2 { "You may also like" } (grid(catalog, companions.chain(neighbours).take(4))) }
    };
    visit.page(&product.title, content)
}

pub async fn policies(visit: Visit) -> Response {
    let content = html! {
        .intro { h1 { "Policies" } p { "The trail guide quotes these word for word." } }
        .policies {
            @for policy in &visit.catalog.policies {
                article.panel id=(policy.id) {
                    h2 { (policy.title) }
                    p { (policy.summary) }
                    ul { @for point in &policy.points { li { (point) } } }
                }
            }
        }
    };
    visit.page("Policies", content)
}

pub async fn gallery(visit: Visit) -> Response {
    let content = html! {
        link rel="stylesheet" href="/static/gallery.css";
        .intro {
            h1 { "Widget gallery" }
            p { "Each commerce widget as it streams, when it is ready, with invalid props and in an unknown version." }
        }
        form #switches {
            fieldset.choices {
                legend { "Colours" }
                @for (value, label) in [("auto", "System"), ("light", "Light"), ("dark", "Dark")] {
                    label { input type="radio" name="scheme" value=(value); (label) }
                }
            }
            fieldset.choices {
                legend { "Faults as seen in" }
                @for (value, label) in [("development", "Development"), ("production", "Production")] {
                    label { input type="radio" name="mode" value=(value); (label) }
                }
            }
        }
        #gallery {}
    };
    visit.page_with_script("Widget gallery", "gallery", content)
}
