//! Pages and forms for buying: the cart, the checkout and the last order.

use axum::Form;
use axum::extract::Query;
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{Visit, ask, dollars};
use crate::api::{Change, Code};
use crate::cart::{Bill, Cart, Order, Refusal};
use crate::catalog::{Variant, variant_id};

#[derive(Deserialize)]
pub struct Choice {
    product: String,
    colour: String,
    size: Option<String>,
}

#[derive(Deserialize)]
pub struct Notice {
    refused: Option<Refusal>,
}

fn edit(visit: Visit, change: impl FnOnce(&mut Cart) -> Result<(), Refusal>) -> Response {
    let mut cart = Cart::load(&visit.jar);
    match change(&mut cart) {
        Ok(()) => (cart.save(visit.jar), Redirect::to("/cart")).into_response(),
        Err(refusal) => Redirect::to(&format!("/cart?refused={refusal:?}")).into_response(),
    }
}

pub async fn add(visit: Visit, Form(choice): Form<Choice>) -> Response {
    let variant = variant_id(&choice.product, &choice.colour, choice.size.as_deref());
    change(visit, Form(Change { variant, by: 1 })).await
}

pub async fn change(visit: Visit, Form(change): Form<Change>) -> Response {
    let catalog = visit.catalog;
    edit(visit, |cart| cart.change(catalog, &change.variant, change.by))
}

pub async fn coupon(visit: Visit, Form(Code { code }): Form<Code>) -> Response {
    let catalog = visit.catalog;
    edit(visit, |cart| cart.apply_coupon(catalog, &code))
}

fn stepper(variant: &Variant, quantity: u32) -> Markup {
    let title = &variant.product.title;
    html! {
        form.stepper method="post" action="/cart/change" {
            input type="hidden" name="variant" value=(variant.id());
            button name="by" value="-1" aria-label={ "One fewer " (title) } { "−" }
            span { (quantity) }
            button name="by" value="1" aria-label={ "One more " (title) } { "+" }
        }
    }
}

fn lines(bill: &Bill, editable: bool) -> Markup {
    html! {
        ul.lines {
            @for (variant, quantity) in &bill.lines {
                li {
                    img src=(variant.image()) alt="" width="240" height="240";
                    div {
                        a href=(variant.product.url()) { (variant.product.title) }
                        p.quiet { (variant.options().join(" / ")) @if !editable { " · Qty " (quantity) } }
                        @if editable { (stepper(variant, *quantity)) }
                    }
                    span.price { (dollars(variant.product.price * i64::from(*quantity))) }
                }
            }
        }
    }
}

fn totals(bill: &Bill) -> Markup {
    html! {
        dl.rows.totals {
            div { dt { "Subtotal" } dd { (dollars(bill.subtotal)) } }
            @if let Some((code, cents)) = bill.discount { div { dt { (code) } dd { "−" (dollars(cents)) } } }
            div { dt { "Shipping" } dd { @if bill.shipping == 0 { "Free" } @else { (dollars(bill.shipping)) } } }
            div { dt { "Total" } dd #total { (dollars(bill.total)) } }
        }
    }
}

fn nothing_here(title: &str) -> Markup {
    html! {
        section.empty {
            img src="/art/pack/Ochre" alt="";
            h1 { (title) }
            p { "Have a look around, or let the trail guide help." }
            .asks { (ask("What do you recommend?")) }
        }
    }
}

/// `data-live` has the page's script fetch the content again when the assistant changes the cart.
fn cart_page(visit: &Visit, title: &str, notice: Option<Refusal>, editable: bool, aside: Markup) -> Response {
    let bill = visit.bill();
    let content = html! {
        div data-live {
            @if let Some(refusal) = notice { p.notice role="alert" { (refusal) } }
            @if bill.lines.is_empty() {
                (nothing_here("Your cart is empty"))
            } @else {
                .intro { h1 { (title) } }
                .split { (lines(&bill, editable)) .panel { h2 { "Summary" } (totals(&bill)) (aside) } }
            }
        }
    };
    visit.page(title, content)
}

pub async fn cart(visit: Visit, Query(notice): Query<Notice>) -> Response {
    let aside = html! {
        form.coupon method="post" action="/cart/coupon" {
            input name="code" placeholder="Coupon code" aria-label="Coupon code" required;
            button { "Apply" }
        }
        a.button href="/checkout" { "Check out" }
        (ask("Do you have a coupon?"))
    };
    cart_page(&visit, "Your cart", notice.refused, true, aside)
}

pub async fn checkout(visit: Visit) -> Response {
    let aside = html! {
        form method="post" action="/checkout" { button.button { "Place demo order" } }
        p.quiet { "This is a demo: it asks for no address and takes no payment." }
    };
    cart_page(&visit, "Checkout", None, false, aside)
}

pub async fn place_order(visit: Visit) -> Response {
    if visit.bill().lines.is_empty() {
        return Redirect::to("/cart").into_response();
    }
    (Order::place(visit.jar), Redirect::to("/order")).into_response()
}

pub async fn order(visit: Visit) -> Response {
    let Some(order) = Order::load(&visit.jar) else {
        return visit.page("Your order", nothing_here("No order yet"));
    };
    let bill = order.cart.bill(visit.catalog);
    let content = html! {
        .intro {
            h1 { "Thank you" }
            p { "Order " (order.number()) " is placed. Being a demo order, it moves on one step each minute." }
        }
        .split { (lines(&bill, false)) .panel { h2 { "Summary" } (totals(&bill)) (ask("Where is my order?")) } }
    };
    visit.page("Your order", content)
}
