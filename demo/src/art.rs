//! Product illustrations: one of a dozen drawings, painted in one of the catalog's colours.

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;

use crate::Shop;
use crate::catalog::Colour;

macro_rules! drawings {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../art/", $name, ".svg")))),*] };
}

const DRAWINGS: [(&str, &str); 12] =
    drawings!("bag" "beanie" "boot" "bottle" "lantern" "pack" "puffer" "shell" "shoe" "socks" "stove" "tent");
const PALETTE: &str = include_str!("../art/palette.css");
const BACKDROP: &str = r#"<rect class="wall" width="240" height="240"/><circle class="halo" cx="120" cy="112" r="88"/>
<ellipse class="floor" cx="120" cy="199" rx="74" ry="6"/>"#;

pub async fn paint(
    State(catalog): Shop,
    Path((drawing, colour)): Path<(String, String)>,
) -> Result<impl IntoResponse, StatusCode> {
    let (_, drawing) = DRAWINGS.iter().find(|(name, _)| *name == drawing).ok_or(StatusCode::NOT_FOUND)?;
    let Colour { main, accent } = catalog.colours.get(&colour).ok_or(StatusCode::NOT_FOUND)?;
    let stage = format!("</title><style>svg{{--main:{main};--accent:{accent}}}{PALETTE}</style>{BACKDROP}");
    let headers = [(header::CONTENT_TYPE, "image/svg+xml"), (header::CACHE_CONTROL, "max-age=3600")];
    Ok((headers, drawing.replacen("</title>", &stage, 1)))
}
