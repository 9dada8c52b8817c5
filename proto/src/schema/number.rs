//! Numbers as JSON Schema sees them: `1.0` is `1`, and `19.99` is a multiple of `0.01`.

use std::cmp::Ordering;

use serde_json::Value;

/// Up to here a double holds every integer.
const EXACT: f64 = (1u64 << 53) as f64;
const HUGE: f64 = (1u64 << 63) as f64;

pub(super) fn float(number: &Value) -> f64 {
    number.as_f64().unwrap_or(0.0)
}

pub(super) fn is_integer(number: f64) -> bool {
    number.trunc() == number
}

/// Without its sign, and exact for every 64-bit integer.
fn magnitude(number: &Value) -> u64 {
    number.as_u64().or(number.as_i64().map(i64::unsigned_abs)).unwrap_or(float(number).abs() as u64)
}

pub(super) fn compare(left: &Value, right: &Value) -> Ordering {
    match float(left).partial_cmp(&float(right)) {
        // Large integers that differ can round to the same double.
        Some(Ordering::Equal) | None if float(left) < 0.0 => magnitude(right).cmp(&magnitude(left)),
        Some(Ordering::Equal) | None => magnitude(left).cmp(&magnitude(right)),
        Some(order) => order,
    }
}

/// The number as it was written: its digits, and how many of them follow the point. `None` if it is too long.
fn decimal(number: &Value) -> Option<(u64, usize)> {
    let size = float(number).abs();
    if is_integer(size) {
        return (size < HUGE || !number.is_f64()).then_some((magnitude(number), 0));
    }
    let mut scale = 1.0;
    // Powers of ten are exact up to the 22nd.
    for places in 1..23 {
        scale *= 10.0;
        let digits = (size * scale).round_ties_even();
        if digits < EXACT && digits / scale == size {
            return Some((digits as u64, places));
        }
    }
    None
}

pub(super) fn is_multiple(number: &Value, divisor: &Value) -> bool {
    // A huge double is a smaller integer, doubled some number of times.
    let (mut size, mut doublings) = (float(number).abs(), 0);
    while size >= HUGE && number.is_f64() {
        (size, doublings) = (size / 2.0, doublings + 1);
    }
    let written = if doublings > 0 { Some((size as u64, 0)) } else { decimal(number) };
    match (written, decimal(divisor)) {
        (Some((digits, places)), Some((modulus @ 1..0x1000_0000_0000_0000, divisor_places))) => {
            let mut remainder = digits % modulus;
            for _ in places..divisor_places {
                remainder = remainder * 10 % modulus;
            }
            for _ in 0..doublings {
                remainder = remainder * 2 % modulus;
            }
            remainder == 0 && places <= divisor_places
        }
        _ => {
            let quotient = float(number) / float(divisor);
            is_integer(quotient) && (quotient != 0.0 || size == 0.0)
        }
    }
}

/// Writes `digits` with a point before the last `places` of them.
pub(super) fn write_digits(out: &mut String, digits: u64, places: usize) {
    if digits >= 10 || places > 0 {
        write_digits(out, digits / 10, places.saturating_sub(1));
    }
    if places == 1 {
        out.push('.');
    }
    out.push(char::from(b'0' + (digits % 10) as u8));
}

/// The standard library's float formatting would weigh more than this whole validator.
pub(super) fn write(out: &mut String, number: &Value) {
    if float(number) < 0.0 {
        out.push('-');
    }
    if let Some((digits, places)) = decimal(number) {
        return write_digits(out, digits, places);
    }
    let (mut size, mut exponent) = (float(number).abs(), 0i32);
    let negative = size < 1.0;
    while !(1.0..10.0).contains(&size) {
        (size, exponent) = (if negative { size * 10.0 } else { size / 10.0 }, exponent + 1);
    }
    write_digits(out, (size * 1e6).round_ties_even() as u64, 6);
    out.push_str(if negative { "e-" } else { "e" });
    write_digits(out, exponent as u64, 0);
}
