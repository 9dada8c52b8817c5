//! The shop's JSON API. The page's cart and resolvers call it with the shopper's cookies.

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use axum_extra::extract::CookieJar;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cart::{Cart, Order, Refusal};
use crate::catalog::Catalog;
use crate::{Shop, props};

struct Missing(&'static str);

impl IntoResponse for Missing {
    fn into_response(self) -> Response {
        (StatusCode::NOT_FOUND, Json(json!({ "code": "NOT_FOUND", "message": self.0 }))).into_response()
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = json!({ "code": "REFUSED", "message": self.to_string() });
        (StatusCode::UNPROCESSABLE_ENTITY, Json(body)).into_response()
    }
}

type Found = Result<Json<Value>, Missing>;

#[derive(Deserialize)]
struct Id {
    #[serde(default)]
    id: String,
}

#[derive(Deserialize)]
pub struct Change {
    pub variant: String,
    pub by: i32,
}

#[derive(Deserialize)]
pub struct Code {
    pub code: String,
}

const NO_PRODUCT: Missing = Missing("There is no such product.");

async fn card(State(catalog): Shop, Query(Id { id }): Query<Id>) -> Found {
    Ok(Json(json!({ "product": props::card(catalog, catalog.find(&id).ok_or(NO_PRODUCT)?) })))
}

async fn variants(State(catalog): Shop, Query(Id { id }): Query<Id>) -> Found {
    Ok(Json(json!({ "product": props::with_variants(catalog, catalog.find(&id).ok_or(NO_PRODUCT)?) })))
}

async fn sizes(State(catalog): Shop, Query(Id { id }): Query<Id>) -> Found {
    let product = catalog.find(&id).ok_or(NO_PRODUCT)?;
    let one_size = || json!({ "columns": ["Size"], "rows": [["One size"]] });
    let mut guide = catalog.chart(product).map_or_else(one_size, |chart| json!(chart));
    guide["title"] = product.title.as_str().into();
    Ok(Json(guide))
}

async fn coupon(State(catalog): Shop, Query(Id { id }): Query<Id>) -> Found {
    let coupon = if id.is_empty() { catalog.coupons.first() } else { catalog.coupon(&id) };
    let coupon = coupon.ok_or(Missing("There is no such coupon."))?;
    Ok(Json(json!({ "code": coupon.code, "title": coupon.title, "terms": coupon.terms })))
}

async fn order(State(catalog): Shop, jar: CookieJar, Query(Id { id }): Query<Id>) -> Found {
    let order = Order::load(&jar).filter(|order| id.is_empty() || order.number().eq_ignore_ascii_case(&id));
    Ok(Json(props::order(catalog, &order.ok_or(Missing("This shopper has no such order."))?)))
}

async fn cart(State(catalog): Shop, jar: CookieJar) -> Json<Value> {
    Json(props::cart(&Cart::load(&jar).bill(catalog)))
}

fn edit(
    catalog: &Catalog,
    jar: CookieJar,
    change: impl FnOnce(&mut Cart) -> Result<(), Refusal>,
) -> Result<(CookieJar, Json<Value>), Refusal> {
    let mut cart = Cart::load(&jar);
    change(&mut cart)?;
    Ok((cart.save(jar), Json(props::cart(&cart.bill(catalog)))))
}

async fn change(State(catalog): Shop, jar: CookieJar, Json(change): Json<Change>) -> impl IntoResponse {
    edit(catalog, jar, |cart| cart.change(catalog, &change.variant, change.by))
}

async fn apply(State(catalog): Shop, jar: CookieJar, Json(Code { code }): Json<Code>) -> impl IntoResponse {
    edit(catalog, jar, |cart| cart.apply_coupon(catalog, &code))
}

pub fn routes() -> Router<&'static Catalog> {
    Router::new()
        .route("/product", get(card))
        .route("/variants", get(variants))
        .route("/sizes", get(sizes))
        .route("/coupon", get(coupon))
        .route("/order", get(order))
        .route("/cart", get(cart))
        .route("/cart/change", post(change))
        .route("/cart/coupon", post(apply))
}
