//! Whole numbers, durations and sizes. None passes through a float, so 64-bit values stay exact.

use bytesize::ByteSize;
use jiff::{Span, SpanRelativeTo};

/// `12`, `1_000`, `12.0` or `1e10`. A number too large for any field comes back as the largest `i128`.
pub fn whole_number(typed: &str) -> Result<i128, String> {
    let typed = typed.trim();
    scaled(typed, 1).unwrap_or_else(|| Err(format!("`{typed}` is not a whole number")))
}

/// `factor` times a decimal number, which must come out whole. `None` where the text is no number at all.
fn scaled(typed: &str, factor: i128) -> Option<Result<i128, String>> {
    let (mantissa, exponent) = typed.split_once(['e', 'E']).unwrap_or((typed, "0"));
    let exponent = i64::from(exponent.parse::<i32>().ok()?);
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if !unsigned.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let fraction = fraction.trim_end_matches('0');
    let mut digits = whole.chars().filter(|c| *c != '_').chain(fraction.chars());
    let number =
        digits.try_fold(0i128, |sum, c| Some(sum.saturating_mul(10).saturating_add(c.to_digit(10)?.into())))?;
    if whole.len() > 1 && whole.starts_with('0') {
        return Some(Err(format!("`{typed}` starts with 0, which some YAML readers take for octal; drop the 0")));
    }
    let number = number.saturating_mul(factor);
    let shift = exponent - fraction.len() as i64;
    let power = 10i128.saturating_pow(shift.unsigned_abs().min(64) as u32);
    if shift < 0 && (number == i128::MAX || number % power != 0) {
        return Some(Err(format!("`{typed}` is not a whole number")));
    }
    let number = if shift < 0 { number / power } else { number.saturating_mul(power) };
    Some(Ok(if mantissa.starts_with('-') { -number } else { number }))
}

const DAY: i64 = 86_400_000;

/// Milliseconds, from a bare number or a duration such as `3d` or `1h 30m`.
pub fn millis(typed: &str) -> Result<i128, String> {
    let typed = typed.trim();
    if let Some(number) = scaled(typed, 1) {
        return number;
    }
    if typed.strip_suffix('M').is_some_and(|number| scaled(number.trim(), 1).is_some()) {
        return Err(format!("`{typed}` could be minutes or months; write `m` for minutes, or a number of days"));
    }
    let lower = typed.to_ascii_lowercase();
    // jiff takes neither a fraction of a day nor as many days as Kafka does.
    let days = ["d", "day", "days"].iter().find_map(|unit| scaled(lower.strip_suffix(unit)?.trim(), DAY.into())?.ok());
    let span = || {
        // `1:30:00` is a number in base 60 to YAML 1.1.
        let span: Span = Some(&lower).filter(|text| !text.contains(':'))?.parse().ok()?;
        let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        (duration.as_nanos() % 1_000_000 == 0).then(|| duration.as_millis())
    };
    days.or_else(span).filter(|millis| *millis >= 0).ok_or_else(|| {
        format!("`{typed}` is not a duration: write milliseconds, or use ms, s, m, h, d or w, as in `3d`")
    })
}

/// Bytes, from a bare number or a size such as `10GiB`.
pub fn bytes(typed: &str) -> Result<i128, String> {
    let typed = typed.trim();
    scaled(typed, 1).unwrap_or_else(|| match typed.parse::<ByteSize>() {
        Ok(size) => Ok(size.0.into()),
        Err(_) => Err(format!("`{typed}` is not a size: write bytes, or use a unit, as in `500MB` or `10GiB`")),
    })
}

pub fn readable_millis(millis: i64) -> String {
    let units = [(DAY, "d"), (3_600_000, "h"), (60_000, "m"), (1000, "s")];
    in_largest_unit(millis, &units)
}

pub fn readable_bytes(bytes: i64) -> String {
    let units = [
        (1 << 40, "TiB"),
        (1_000_000_000_000, "TB"),
        (1 << 30, "GiB"),
        (1_000_000_000, "GB"),
        (1 << 20, "MiB"),
        (1_000_000, "MB"),
        (1 << 10, "KiB"),
        (1000, "KB"),
    ];
    in_largest_unit(bytes, &units)
}

fn in_largest_unit(number: i64, units: &[(i64, &str)]) -> String {
    // A longer count reads no better than the bare number.
    const MAX_COUNT: i64 = 99_999;
    match units.iter().find(|(unit, _)| number % unit == 0 && (1..=MAX_COUNT).contains(&(number / unit))) {
        Some((unit, name)) => format!("{}{name}", number / unit),
        None => number.to_string(),
    }
}
