//! Sizes and rates.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

/// A number of bytes. Arithmetic saturates, since sizes come from files that people edit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Size(pub u64);

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self(0), Add::add)
    }
}

impl Size {
    pub fn times(self, count: usize) -> Self {
        Self(self.0.saturating_mul(count as u64))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&ByteSize(self.0).display().si().to_string())
    }
}

impl FromStr for Size {
    type Err = String;

    /// A bare number is refused: `50` is far more often meant as megabytes than as bytes.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.parse::<f64>().is_ok() {
            return Err(format!("`{text}` has no unit; write one, such as `{text}MB`"));
        }
        let size: ByteSize = text.parse().map_err(|_| format!("`{text}` is not a size such as `500MB` or `10GiB`"))?;
        Ok(Self(size.0))
    }
}

/// Bytes per second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Rate(pub u64);

impl Rate {
    pub fn time_for(self, size: Size) -> Duration {
        Duration::try_from_secs_f64(size.0 as f64 / self.0.max(1) as f64).unwrap_or(Duration::MAX)
    }

    pub fn over(self, time: Duration) -> Size {
        Size((self.0 as f64 * time.as_secs_f64()) as u64)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/s", Size(self.0))
    }
}

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let size = text.strip_suffix("/s").or_else(|| text.strip_suffix("/S")).unwrap_or(text);
        if size.trim().parse::<f64>().is_ok() {
            return Err(format!("`{text}` has no unit; write one, such as `{size}MB/s`"));
        }
        match size.parse::<Size>() {
            Ok(Size(0)) => Err("a rate must be above zero".into()),
            Ok(Size(bytes)) => Ok(Self(bytes.min(i64::MAX as u64))),
            Err(_) => Err(format!("`{text}` is not a rate in bytes such as `50MB/s`")),
        }
    }
}

/// The cap on copying, per broker and direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Throttle {
    Off,
    BytesPerSecond(Rate),
}

impl Throttle {
    pub fn rate(self) -> Option<Rate> {
        match self {
            Self::Off => None,
            Self::BytesPerSecond(rate) => Some(rate),
        }
    }
}

impl Default for Throttle {
    fn default() -> Self {
        Self::BytesPerSecond(Rate(50_000_000))
    }
}

impl FromStr for Throttle {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if ["Kb", "Mb", "Gb"].iter().any(|bits| text.contains(bits)) {
            return Err("that unit reads as bits; write bytes, such as `50MB/s` for 400 Mbit/s".into());
        }
        if text.trim().eq_ignore_ascii_case("off") { Ok(Self::Off) } else { text.parse().map(Self::BytesPerSecond) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_read_as_people_type_them() {
        for text in ["50MB/s", "50 MB/s", "50mb/s", "50MB", " 50M/s ", "0.05GB/S"] {
            assert_eq!(text.parse(), Ok(Rate(50_000_000)), "{text}");
        }
        assert_eq!("1MiB/s".parse(), Ok(Rate(1_048_576)));
        assert_eq!("OFF".parse(), Ok(Throttle::Off));
    }

    #[test]
    fn a_rate_needs_a_unit_of_bytes_and_a_size_above_zero() {
        assert_eq!("50".parse::<Rate>(), Err("`50` has no unit; write one, such as `50MB/s`".into()));
        assert!("400Mb/s".parse::<Throttle>().is_err_and(|why| why.contains("bits")));
        for text in ["50/s", "0MB/s", "-5MB/s", "50Mbps", "fast", ""] {
            assert!(text.parse::<Rate>().is_err(), "{text}");
        }
    }
}
