//! What every page shares: the head with the script tag, the header with the cart's badge, and the footer.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum_extra::extract::CookieJar;
use maud::{DOCTYPE, Markup, html};

use crate::cart::{Bill, Cart, Order};
use crate::catalog::Catalog;

const POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; frame-ancestors 'none'";

/// One shopper's request for a page.
pub struct Visit {
    pub catalog: &'static Catalog,
    pub jar: CookieJar,
    path: String,
}

impl FromRequestParts<&'static Catalog> for Visit {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, catalog: &&'static Catalog) -> Result<Self, Infallible> {
        Ok(Self { catalog, jar: CookieJar::from_headers(&parts.headers), path: parts.uri.path().into() })
    }
}

pub fn dollars(cents: i64) -> String {
    let whole = match cents / 100 {
        whole @ 1000.. => format!("{},{:03}", whole / 1000, whole % 1000),
        whole => whole.to_string(),
    };
    format!("${whole}.{:02}", cents % 100)
}

/// A button that puts `question` to the assistant.
pub fn ask(question: &str) -> Markup {
    html! { button.ask type="button" data-ask=(question) { (question) } }
}

impl Visit {
    pub fn bill(&self) -> Bill<'static> {
        Cart::load(&self.jar).bill(self.catalog)
    }

    pub fn page(&self, title: &str, content: Markup) -> Response {
        self.page_with_script(title, "assistant", content)
    }

    pub fn page_with_script(&self, title: &str, script: &str, content: Markup) -> Response {
        let document = html! {
            (DOCTYPE)
            html lang="en-US" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · Northfold" }
                    link rel="icon" href="/static/logo.svg";
                    link rel="stylesheet" href="/static/layout.css";
                    link rel="stylesheet" href="/static/pages.css";
                    script defer src="/overlay/chat-overlay.js" {}
                    script type="module" src={ "/static/" (script) ".js" } {}
                }
                body data-order=[Order::load(&self.jar).map(|order| order.number())] {
                    (self.header())
                    main { (content) }
                    (footer())
                }
            }
        };
        ([(header::CONTENT_SECURITY_POLICY, POLICY), (header::CACHE_CONTROL, "no-cache")], document)
            .into_response()
    }

    pub fn not_found(&self) -> Response {
        let content = html! {
            section.empty {
                img src="/art/lantern/Slate" alt="";
                h1 { "Off the map" }
                p { "There is no page at this address." }
                a.button href="/" { "Back to the shop" }
            }
        };
        (StatusCode::NOT_FOUND, self.page("Not found", content)).into_response()
    }

    fn header(&self) -> Markup {
        let free_from = self.catalog.shipping.free_from / 100;
        html! {
            header {
                p.ribbon { "Free shipping from $" (free_from) " · A demo shop for Chat Overlay" }
                .masthead {
                    a.logo href="/" { img src="/static/logo.svg" alt=""; "Northfold" }
                    nav aria-label="Categories" {
                        @for category in &self.catalog.categories {
                            @let url = format!("/shop/{}", category.id);
                            a href=(url) aria-current=[(url == self.path).then_some("page")] { (category.title) }
                        }
                    }
                    a.cart-link href="/cart" { "Cart " span #cart-count { (self.bill().count()) } }
                }
            }
        }
    }
}

fn footer() -> Markup {
    html! {
        footer {
            div {
                strong { "Northfold" }
                p { "An invented shop that shows Chat Overlay at work. Nothing here is for sale." }
            }
            nav aria-label="Help" {
                strong { "Help" }
                a href="/policies#shipping" { "Shipping" }
                a href="/policies#returns" { "Returns" }
                a href="/order" { "Your order" }
            }
            nav aria-label="More demos" {
                strong { "More demos" }
                a href="/gallery" { "Widget gallery" }
                a href="/notes/" { "Notes app" }
            }
        }
    }
}
