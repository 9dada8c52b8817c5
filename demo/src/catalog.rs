//! What the shop sells and promises, as read from `catalog.toml`. Money is in cents.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Deserialize)]
pub struct Catalog {
    pub colours: HashMap<String, Colour>,
    pub charts: HashMap<String, Chart>,
    #[serde(rename = "category")]
    pub categories: Vec<Category>,
    #[serde(rename = "product")]
    pub products: Vec<Product>,
    #[serde(rename = "coupon")]
    pub coupons: Vec<Coupon>,
    #[serde(rename = "policy")]
    pub policies: Vec<Policy>,
    pub shipping: Shipping,
}

#[derive(Deserialize)]
pub struct Colour {
    pub main: String,
    pub accent: String,
}

/// The first cell of each row is a size.
#[derive(Deserialize, Serialize)]
pub struct Chart {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub fit: String,
    pub advice: String,
}

#[derive(Deserialize)]
pub struct Category {
    pub id: String,
    pub title: String,
    pub blurb: String,
    pub art: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Product {
    pub id: String,
    pub title: String,
    pub category: String,
    pub drawing: String,
    pub summary: String,
    pub tags: String,
    pub price: i64,
    pub was: Option<i64>,
    pub badge: Option<String>,
    pub colours: Vec<String>,
    chart: Option<String>,
    stock: u32,
    #[serde(default)]
    scarce: HashMap<String, u32>,
    #[serde(default)]
    pub goes_with: Vec<String>,
    pub specs: Map<String, Value>,
}

#[derive(Deserialize)]
pub struct Coupon {
    pub code: String,
    pub title: String,
    pub terms: String,
    pub percent: i64,
    #[serde(default)]
    pub minimum: i64,
}

#[derive(Deserialize)]
pub struct Policy {
    pub id: String,
    pub title: String,
    pub tags: String,
    pub summary: String,
    pub points: Vec<String>,
}

#[derive(Deserialize)]
pub struct Shipping {
    pub price: i64,
    pub free_from: i64,
}

#[derive(Clone, Copy)]
pub struct Variant<'a> {
    pub product: &'a Product,
    pub colour: &'a str,
    pub size: Option<&'a str>,
}

impl Catalog {
    pub fn product(&self, id: &str) -> Option<&Product> {
        self.products.iter().find(|product| product.id == id)
    }

    pub fn chart(&self, product: &Product) -> Option<&Chart> {
        self.charts.get(product.chart.as_ref()?)
    }

    pub fn sizes(&self, product: &Product) -> Vec<&str> {
        let rows = self.chart(product).into_iter().flat_map(|chart| &chart.rows);
        rows.filter_map(|row| row.first()).map(String::as_str).collect()
    }

    pub fn variants<'a>(&'a self, product: &'a Product) -> Vec<Variant<'a>> {
        let mut sizes: Vec<_> = self.sizes(product).into_iter().map(Some).collect();
        if sizes.is_empty() {
            sizes.push(None);
        }
        let in_colour = |colour: &'a String| sizes.iter().map(move |&size| Variant { product, colour, size });
        product.colours.iter().flat_map(in_colour).collect()
    }

    pub fn variant(&self, id: &str) -> Option<Variant<'_>> {
        let product = self.product(id.split('.').next()?)?;
        self.variants(product).into_iter().find(|variant| variant.id() == id)
    }

    pub fn in_stock(&self, product: &Product) -> bool {
        self.variants(product).iter().any(|variant| variant.stock() > 0)
    }

    pub fn coupon(&self, code: &str) -> Option<&Coupon> {
        self.coupons.iter().find(|coupon| coupon.code.eq_ignore_ascii_case(code.trim()))
    }
}

impl Product {
    pub fn url(&self) -> String {
        format!("/products/{}", self.id)
    }

    pub fn image_in(&self, colour: &str) -> String {
        format!("/art/{}/{colour}", self.drawing)
    }

    pub fn image(&self) -> String {
        self.image_in(self.colours.first().map_or("", String::as_str))
    }
}

pub fn variant_id(product: &str, colour: &str, size: Option<&str>) -> String {
    [Some(product), Some(colour), size].into_iter().flatten().collect::<Vec<_>>().join(".").to_lowercase()
}

impl Variant<'_> {
    pub fn id(&self) -> String {
        variant_id(&self.product.id, self.colour, self.size)
    }

    pub fn options(&self) -> Vec<&str> {
        [Some(self.colour), self.size].into_iter().flatten().collect()
    }

    pub fn stock(&self) -> u32 {
        *self.size.and_then(|size| self.product.scarce.get(size)).unwrap_or(&self.product.stock)
    }

    pub fn image(&self) -> String {
        self.product.image_in(self.colour)
    }
}
