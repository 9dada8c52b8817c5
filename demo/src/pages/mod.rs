//! The shop's pages, rendered on the server. They work without JavaScript; only the assistant needs it.

mod browse;
mod layout;
mod purchase;

use axum::Router;
use axum::routing::{get, post};

use crate::catalog::Catalog;

pub fn routes() -> Router<&'static Catalog> {
    Router::new()
        .route("/", get(browse::home))
        .route("/shop/{category}", get(browse::category))
        .route("/products/{id}", get(browse::product))
        .route("/policies", get(browse::policies))
        .route("/gallery", get(browse::gallery))
        .route("/cart", get(purchase::cart))
        .route("/cart/add", post(purchase::add))
        .route("/cart/change", post(purchase::change))
        .route("/cart/coupon", post(purchase::coupon))
        .route("/checkout", get(purchase::checkout).post(purchase::place_order))
        .route("/order", get(purchase::order))
        .fallback(async |visit: layout::Visit| visit.not_found())
}
