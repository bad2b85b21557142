//! Numbers as people read them.

/// With thousands separators.
pub fn count(n: u64) -> String {
    let digits = n.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 object`, `2 objects`.
pub fn counted(n: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(n), if n == 1 { "" } else { "s" })
}

/// A mean count. One below 10 keeps its fraction, so that a rare thing never shows as 0.
pub fn mean(n: f64) -> String {
    match n {
        _ if n >= 10.0 || n.fract() == 0.0 => count(n.round() as u64),
        _ if n < 0.05 => "<0.1".into(),
        _ => format!("{n:.1}"),
    }
}

/// Three significant digits, in powers of 1,000.
pub fn bytes(n: u64) -> String {
    if n < 1000 {
        return format!("{n} B");
    }
    let (mut value, mut unit) = (n as f64 / 1000.0, "kB");
    for larger in ["MB", "GB", "TB", "PB"] {
        if value >= 999.5 {
            (value, unit) = (value / 1000.0, larger);
        }
    }
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {unit}")
}

pub fn duration(ms: u64) -> String {
    match ms {
        0..1000 => format!("{ms} ms"),
        1000..120_000 => format!("{:.2} s", ms as f64 / 1000.0),
        _ => format!("{} min {} s", ms / 60_000, ms / 1000 % 60),
    }
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", part as f64 * 100.0 / whole.max(1) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_keep_three_digits_across_each_boundary() {
        let sizes = [999, 1000, 9_994, 9_996, 99_960, 999_499, 999_500, 5 << 30];
        let expected =
            ["999 B", "1.00 kB", "9.99 kB", "10.0 kB", "100 kB", "999 kB", "1.00 MB", "5.37 GB"];
        assert_eq!(sizes.map(bytes), expected);
    }

    #[test]
    fn counts_are_grouped_and_a_rare_mean_is_not_zero() {
        assert_eq!([0, 999, 1000, 1_234_567].map(count), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!([0.01, 0.25, 3.0, 1234.5].map(mean), ["<0.1", "0.2", "3", "1,235"]);
    }
}
