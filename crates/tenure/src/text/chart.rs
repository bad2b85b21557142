//! Small charts made of block characters.

/// A bar `width` columns wide at `max`. Anything above zero shows.
pub fn bar(value: u64, max: u64, width: usize) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = scale(value, max, width * 8);
    "█".repeat(eighths / 8) + PARTS[eighths % 8]
}

/// One column for each value, full at `max`, and blank at zero.
pub fn columns(values: &[u64], max: u64) -> String {
    const HEIGHTS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    values.iter().map(|&value| HEIGHTS[scale(value, max, 8)]).collect()
}

/// `width` values, each the highest of its share of `values`.
pub fn resample(values: &[u64], width: usize) -> Vec<u64> {
    let share = |column: usize| {
        let start = column * values.len() / width;
        let end = ((column + 1) * values.len() / width).max(start + 1);
        values.get(start..end).unwrap_or_default()
    };
    (0..width).map(|column| share(column).iter().copied().max().unwrap_or(0)).collect()
}

fn scale(value: u64, max: u64, steps: usize) -> usize {
    let scaled = (value as f64 / max.max(1) as f64 * steps as f64).round() as usize;
    scaled.clamp(usize::from(value != 0), steps)
}
