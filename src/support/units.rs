//! Sizes, durations and counts, as people type and read them.

use std::time::Duration;

pub(crate) const KIB: u64 = 1 << 10;
pub(crate) const MIB: u64 = 1 << 20;
pub(crate) const GIB: u64 = 1 << 30;

/// Reads `8192`, `8k`, `8kB` or `8 KiB`. Every unit is binary, as database people mean them.
pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    let unreadable = || format!("`{text}` is not a size such as 8192, 8KiB or 16MiB");
    let trimmed = text.trim();
    let digits = trimmed
        .find(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .unwrap_or(trimmed.len());
    let (number, unit) = trimmed.split_at(digits);
    let shift = match unit.trim().to_lowercase().as_str() {
        "" | "b" | "byte" | "bytes" => 0,
        "k" | "kb" | "ki" | "kib" => 10,
        "m" | "mb" | "mi" | "mib" => 20,
        "g" | "gb" | "gi" | "gib" => 30,
        "t" | "tb" | "ti" | "tib" => 40,
        _ => return Err(unreadable()),
    };
    let bytes = number.parse::<f64>().map_err(|_| unreadable())? * (1u64 << shift) as f64;
    if bytes >= (1u64 << 53) as f64 {
        return Err(format!("`{text}` is beyond the limit of 8191 TiB"));
    }
    if shift == 0 && number.contains('.') {
        return Err(format!("`{text}` is not a whole number of bytes"));
    }
    Ok(bytes as u64)
}

/// Reads `60s`, `1.5m` or `10ms`. The unit is required: `10` could be seconds or milliseconds.
pub(crate) fn parse_duration(text: &str) -> Result<Duration, String> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    match humantime::parse_duration(&text.trim().replace(['µ', 'μ'], "u")) {
        Ok(duration) if duration.is_zero() => Err("the time must be more than zero".to_owned()),
        Ok(duration) if duration > YEAR => Err(format!("`{text}` is beyond the limit of a year")),
        Ok(duration) => Ok(duration),
        Err(_) => Err(format!(
            "`{text}` is not a time with its unit, such as 60s, 2m or 10ms"
        )),
    }
}

/// `2300 B`, `8 KiB`, `1.25 GiB`.
pub(crate) fn size(bytes: u64) -> String {
    let unit = [(GIB << 10, "TiB"), (GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")]
        .into_iter()
        .find(|&(unit, _)| bytes >= unit);
    match unit {
        Some((unit, name)) if bytes.is_multiple_of(unit) => format!("{} {name}", bytes / unit),
        Some((unit, name)) if bytes >= 10 * KIB => {
            format!("{} {name}", three_figures(bytes as f64 / unit as f64))
        }
        _ => format!("{bytes} B"),
    }
}

/// `412 µs`, `8.21 ms`, `1.50 s`.
pub(crate) fn nanos(ns: f64) -> String {
    let (unit, name) = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")]
        .into_iter()
        .find(|&(unit, _)| ns >= unit * 0.9995)
        .unwrap_or((1.0, "ns"));
    format!("{} {name}", three_figures(ns / unit))
}

/// `9,212`, `57.3`, `0.192`.
pub(crate) fn three_figures(value: f64) -> String {
    match value {
        _ if value >= 99.95 => count(value.round() as u64),
        _ if value >= 9.995 => format!("{value:.1}"),
        _ if value >= 0.9995 => format!("{value:.2}"),
        _ => format!("{value:.3}"),
    }
}

/// `1,234,567`.
pub(crate) fn count(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// `1 round`, `1,200 rounds`.
pub(crate) fn counted(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", count(number as u64))
}

/// A ratio above one in words: `12%`, `2.1×`, `85×`.
pub(crate) fn gap(ratio: f64) -> String {
    match ratio {
        _ if ratio >= 9.95 => format!("{}×", count(ratio.round() as u64)),
        _ if ratio >= 1.5 => format!("{ratio:.1}×"),
        _ => format!("{:.0}%", (ratio - 1.0) * 100.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_page_is_8192_bytes() {
        for text in ["8k", "8kB", "8 KiB", "8192", " 8KB ", "8\u{a0}KiB"] {
            assert_eq!(parse_size(text), Ok(8192), "{text}");
        }
    }

    #[test]
    fn ambiguous_or_absurd_sizes_are_refused() {
        for text in ["", "8.192", "8,192", "-1", "8 pages", "99999999TiB"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_time_needs_its_unit() {
        assert_eq!(parse_duration("1.5s"), Ok(Duration::from_millis(1500)));
        assert_eq!(parse_duration("500µs"), Ok(Duration::from_micros(500)));
        assert!(parse_duration("10").is_err());
        assert!(parse_duration("0s").is_err());
    }

    #[test]
    fn figures_are_rounded_into_the_right_unit() {
        assert_eq!(nanos(999_800.0), "1.00 ms");
        assert_eq!(nanos(412_300.0), "412 µs");
        assert_eq!(size(2300), "2300 B");
        assert_eq!(size(5 * GIB / 4), "1.25 GiB");
        assert_eq!(three_figures(9212.4), "9,212");
        assert_eq!([gap(1.12), gap(2.06), gap(85.2)], ["12%", "2.1×", "85×"]);
    }
}
