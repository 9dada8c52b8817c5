//! The shopper's cart and last order. They live in cookies, which hold no prices: every read prices the cart anew.

use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use time::{Duration, OffsetDateTime};

use crate::catalog::{Catalog, Variant};

const CART_COOKIE: &str = "cart_v1";
const ORDER_COOKIE: &str = "order_v1";
/// Keeps the cookie under the 4 KB that browsers store.
const MAX_LINES: usize = 40;

#[derive(Default, Deserialize, Serialize)]
pub struct Cart {
    items: Vec<(String, u32)>,
    coupon: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Order {
    pub placed: i64,
    pub cart: Cart,
}

/// The messages are for the shopper.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, thiserror::Error)]
pub enum Refusal {
    #[error("We no longer sell that.")]
    Unknown,
    #[error("No more of this is in stock.")]
    OutOfStock,
    #[error("Your cart is full.")]
    Full,
    #[error("That code does not exist.")]
    UnknownCoupon,
    #[error("Your cart is below the minimum for that code.")]
    BelowMinimum,
}

pub struct Bill<'a> {
    pub lines: Vec<(Variant<'a>, u32)>,
    pub subtotal: i64,
    pub discount: Option<(&'a str, i64)>,
    pub shipping: i64,
    pub total: i64,
}

fn read<T: DeserializeOwned>(jar: &CookieJar, name: &str) -> Option<T> {
    serde_json::from_str(jar.get(name)?.value()).ok()
}

fn write(jar: CookieJar, name: &'static str, value: &impl Serialize) -> CookieJar {
    let text = serde_json::to_string(value).expect("carts and orders are plain data");
    let cookie = Cookie::build((name, text)).path("/").http_only(true).same_site(SameSite::Lax);
    jar.add(cookie.max_age(Duration::days(30)))
}

impl Cart {
    pub fn load(jar: &CookieJar) -> Self {
        read(jar, CART_COOKIE).unwrap_or_default()
    }

    pub fn save(&self, jar: CookieJar) -> CookieJar {
        write(jar, CART_COOKIE, self)
    }

    /// Moves a quantity up or down. It adds as many as there are, and refuses if that is none.
    pub fn change(&mut self, catalog: &Catalog, variant_id: &str, by: i32) -> Result<(), Refusal> {
        let stock = catalog.variant(variant_id).ok_or(Refusal::Unknown)?.stock();
        let position = self.items.iter().position(|(id, _)| id == variant_id);
        let had = position.map_or(0, |position| self.items[position].1).min(stock);
        let quantity = had.saturating_add_signed(by).min(stock);
        match position {
            _ if by > 0 && quantity == had => return Err(Refusal::OutOfStock),
            Some(position) => self.items[position].1 = quantity,
            None if self.items.len() >= MAX_LINES => return Err(Refusal::Full),
            None => self.items.push((variant_id.into(), quantity)),
        }
        self.items.retain(|(_, quantity)| *quantity > 0);
        Ok(())
    }

    pub fn apply_coupon(&mut self, catalog: &Catalog, code: &str) -> Result<(), Refusal> {
        let coupon = catalog.coupon(code).ok_or(Refusal::UnknownCoupon)?;
        if self.bill(catalog).subtotal < coupon.minimum {
            return Err(Refusal::BelowMinimum);
        }
        self.coupon = Some(coupon.code.clone());
        Ok(())
    }

    pub fn bill<'a>(&self, catalog: &'a Catalog) -> Bill<'a> {
        let line = |(id, quantity): &(String, u32)| {
            let variant = catalog.variant(id)?;
            Some((variant, variant.stock().min(*quantity))).filter(|(_, quantity)| *quantity > 0)
        };
        let lines: Vec<_> = self.items.iter().filter_map(line).collect();
        let subtotal = lines.iter().map(|(variant, count)| variant.product.price * i64::from(*count)).sum();
        let coupon = self.coupon.as_deref().and_then(|code| catalog.coupon(code));
        let discount = coupon
            .filter(|coupon| subtotal > 0 && subtotal >= coupon.minimum)
            .map(|coupon| (coupon.code.as_str(), (subtotal * coupon.percent + 50) / 100));
        let pays_shipping = (1..catalog.shipping.free_from).contains(&subtotal);
        let shipping = if pays_shipping { catalog.shipping.price } else { 0 };
        let total = subtotal - discount.map_or(0, |(_, cents)| cents) + shipping;
        Bill { lines, subtotal, discount, shipping, total }
    }
}

impl Bill<'_> {
    pub fn count(&self) -> u32 {
        self.lines.iter().map(|(_, quantity)| quantity).sum()
    }
}

impl Order {
    pub fn load(jar: &CookieJar) -> Option<Self> {
        read(jar, ORDER_COOKIE)
    }

    /// Turns the cart into the last order.
    pub fn place(jar: CookieJar) -> CookieJar {
        let order = Self { placed: OffsetDateTime::now_utc().unix_timestamp(), cart: Cart::load(&jar) };
        Cart::default().save(write(jar, ORDER_COOKIE, &order))
    }

    pub fn number(&self) -> String {
        format!("NF-{:05}", self.placed.rem_euclid(100_000))
    }

    /// The steps so far, with their times. Nothing ships from a demo, so it takes one step a minute.
    pub fn steps(&self) -> Vec<(&'static str, OffsetDateTime)> {
        let Ok(placed) = OffsetDateTime::from_unix_timestamp(self.placed) else { return Vec::new() };
        let times = (0..).map_while(|minutes| placed.checked_add(Duration::minutes(minutes)));
        let steps = ["placed", "packed", "shipped", "delivered"].into_iter().zip(times);
        steps.filter(|(_, time)| *time <= OffsetDateTime::now_utc()).collect()
    }
}
