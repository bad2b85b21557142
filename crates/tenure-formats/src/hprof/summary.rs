//! What tells one of the JDK's objects from others of its class, as its `toString` would have it.

use tenure_heap::{Node, Result, quoted};

use super::fields::JavaObjects;
use crate::collections::Parts;
use crate::text::{date, instant};

/// `BigDecimal` has this in place of digits that do not fit in a long.
const INFLATED: i64 = i64::MIN;
/// A longer run of zeros is written as an exponent.
const MAX_SCALE: i64 = 40;

impl JavaObjects<'_> {
    pub fn summary(&mut self, node: Node, limit: usize) -> Result<Option<String>> {
        if let Some(class) = self.described_class(node)? {
            return Ok(Some(self.file.references.classes.list[class].name.clone()));
        } else if self.is_box(node) {
            let values = self.file.values(&mut self.walker, node, 0, 1)?.values;
            return Ok(values.into_iter().find(|(name, _)| name == "value").map(|found| found.1));
        }
        for class in self.lineage(node).filter_map(|name| name.strip_prefix("java.")) {
            return match class {
                "lang.Thread" | "lang.Enum" => self.string_in(node, "name", limit),
                "lang.Throwable" => self.string_in(node, "detailMessage", limit),
                "io.File" => self.string_in(node, "path", limit),
                "net.URI" => self.string_in(node, "string", limit),
                "util.concurrent.atomic.AtomicInteger" | "util.concurrent.atomic.AtomicLong" => {
                    Ok(self.number(node, "value")?.map(|value| value.to_string()))
                }
                "util.concurrent.atomic.AtomicBoolean" => {
                    Ok(self.number(node, "value")?.map(|value| (value != 0).to_string()))
                }
                "util.Date" => self.legacy_date(node),
                "time.Instant" => Ok(self
                    .numbers(node, ["seconds", "nanos"])?
                    .and_then(|[seconds, nanos]| instant(seconds, nanos))),
                "time.LocalDate" => Ok(self
                    .numbers(node, ["year", "month", "day"])?
                    .and_then(|parts| Some(date(parts)?.to_string()))),
                "time.LocalDateTime" => self.date_time(node),
                "util.UUID" => Ok(self.numbers(node, ["mostSigBits", "leastSigBits"])?.map(uuid)),
                "math.BigDecimal" => {
                    Ok(self.numbers(node, ["intCompact", "scale"])?.and_then(decimal))
                }
                _ => continue,
            };
        }
        self.string(node, limit)
    }

    fn string(&mut self, node: Node, limit: usize) -> Result<Option<String>> {
        Ok(self.text(node, limit)?.map(|(text, more)| quoted(&text, limit, more)))
    }

    fn string_in(&mut self, node: Node, field: &str, limit: usize) -> Result<Option<String>> {
        self.object(node, field)?.map_or(Ok(None), |string| self.string(string, limit))
    }

    fn numbers<const N: usize>(
        &mut self,
        node: Node,
        paths: [&str; N],
    ) -> Result<Option<[i64; N]>> {
        let mut numbers = [0; N];
        for (number, path) in numbers.iter_mut().zip(paths) {
            let Some(found) = self.number(node, path)? else { return Ok(None) };
            *number = found;
        }
        Ok(Some(numbers))
    }

    /// Once a setter has been called, the calendar has the time and `fastTime` may be stale.
    fn legacy_date(&mut self, node: Node) -> Result<Option<String>> {
        let is_changed = self.object(node, "cdate")?.is_some()
            && self.path(node, "cdate.normalized")? != Some(tenure_heap::Value::Boolean(true));
        let Some(ms) = self.number(node, "fastTime")?.filter(|_| !is_changed) else {
            return Ok(None);
        };
        // A `Timestamp` keeps the fraction of its second apart.
        let nanos = ms.rem_euclid(1000) * 1_000_000
            + self.number(node, "nanos")?.unwrap_or(0) % 1_000_000_000;
        Ok(instant(ms.div_euclid(1000), nanos))
    }

    fn date_time(&mut self, node: Node) -> Result<Option<String>> {
        let day = self.numbers(node, ["date.year", "date.month", "date.day"])?.and_then(date);
        let time = self.numbers(node, ["time.hour", "time.minute", "time.second", "time.nano"])?;
        Ok(day.zip(time).and_then(|(day, [hour, minute, second, nano])| {
            let time = jiff::civil::Time::new(hour as i8, minute as i8, second as i8, nano as i32);
            Some(day.to_datetime(time.ok()?).to_string())
        }))
    }
}

fn uuid([high, low]: [i64; 2]) -> String {
    let mut digits = format!("{high:016x}{low:016x}");
    [20, 16, 12, 8].into_iter().for_each(|at| digits.insert(at, '-'));
    digits
}

fn decimal([unscaled, scale]: [i64; 2]) -> Option<String> {
    let (sign, digits) = (if unscaled < 0 { "-" } else { "" }, unscaled.unsigned_abs());
    Some(match scale {
        _ if unscaled == INFLATED => return None,
        0 => unscaled.to_string(),
        1..=MAX_SCALE => {
            let digits = format!("{digits:0width$}", width = scale as usize + 1);
            let (whole, fraction) = digits.split_at(digits.len() - scale as usize);
            format!("{sign}{whole}.{fraction}")
        }
        _ => format!("{unscaled}E{:+}", scale.wrapping_neg()),
    })
}
