//! Numbers as spreadsheets write them: either decimal mark, with or without grouped thousands.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// What a cell means with a decimal point and with a decimal comma. `1,234` has two meanings.
#[derive(Clone, Copy)]
pub struct Readings {
    pub point: Option<f64>,
    pub comma: Option<f64>,
}

impl Readings {
    pub fn of(text: &str) -> Self {
        Self { point: parse(text, '.', ','), comma: parse(text, ',', '.') }
    }

    /// The decimal mark that this cell proves its writer uses.
    pub fn proven_mark(self) -> Option<DecimalMark> {
        match (self.point, self.comma) {
            (Some(_), None) => Some(DecimalMark::Point),
            (None, Some(_)) => Some(DecimalMark::Comma),
            _ => None,
        }
    }

    pub fn is_number(self) -> bool {
        self.point.or(self.comma).is_some()
    }
}

fn parse(text: &str, decimal_mark: char, other_mark: char) -> Option<f64> {
    let (sign, unsigned) = match text.strip_prefix(['-', '\u{2212}']) {
        Some(unsigned) => (-1.0, unsigned),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    };
    // Rust's parser would also take "nan", "inf" and a second sign.
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == decimal_mark) {
        return None;
    }
    let (whole, fraction) = unsigned.split_once(decimal_mark).unwrap_or((unsigned, ""));
    let is_group_mark = |c: char| c == other_mark || matches!(c, ' ' | '\u{A0}' | '\u{202F}' | '\'' | '\u{2019}');
    let magnitude: f64 = if whole.contains(is_group_mark) {
        format!("{}.{fraction}", join_thousands(whole.split(is_group_mark))?).parse().ok()?
    } else if fraction.contains(other_mark) {
        return None;
    } else {
        unsigned.replace(decimal_mark, ".").parse().ok()?
    };
    magnitude.is_finite().then_some(sign * magnitude)
}

fn join_thousands<'a>(mut groups: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut digits =
        groups.next().filter(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))?.to_owned();
    for group in groups {
        digits += (group.len() == 3).then_some(group)?;
    }
    digits.bytes().all(|byte| byte.is_ascii_digit()).then_some(digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mark_gives_its_own_reading() {
        for (text, point, comma) in [
            ("+12", Some(12.0), Some(12.0)),
            ("1E+03", Some(1e3), Some(1e3)),
            ("-.5", Some(-0.5), None),
            ("\u{2212}1,5e2", None, Some(-150.0)),
            ("0,125", None, Some(0.125)),
            ("1234.567", Some(1234.567), None),
            ("1,234.5", Some(1234.5), None),
            ("1.234.567", None, Some(1_234_567.0)),
            ("1\u{A0}234,5", None, Some(1234.5)),
            ("1'234.5", Some(1234.5), None),
            ("1,234", Some(1234.0), Some(1.234)),
        ] {
            let readings = Readings::of(text);
            assert_eq!((readings.point, readings.comma), (point, comma), "{text}");
        }
    }

    #[test]
    fn other_text_is_no_number() {
        for text in ["", "-", ".", "--1", "NaN", "inf", "1e999", "1 2", "1,2,3", "1.2,3", "12 m", "#N/A"] {
            assert!(!Readings::of(text).is_number(), "{text}");
        }
    }
}
