//! Numbers with either decimal mark, and with or without grouped thousands.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    fn with_grouping(self) -> (char, char) {
        match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        }
    }
}

/// What a cell is worth under each convention.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    NotANumber,
    /// With the decimal mark that it shows the table to use, if it does.
    Certain(f64, Option<DecimalMark>),
    /// Such as 1,234.
    Either {
        point: f64,
        comma: f64,
    },
}

pub(crate) fn read(text: &str) -> Reading {
    if let Ok(value) = text.parse::<f64>() {
        // All but a few cells end here.
        match text.split_once('.') {
            None => return Reading::Certain(value, None),
            Some((_, decimals)) if decimals.len() != 3 => {
                return Reading::Certain(value, Some(DecimalMark::Point));
            }
            Some(_) => {}
        }
    }
    // East Asian keyboards type digits at full width.
    let narrow = |letter: char| match letter {
        '！'..='～' => char::from((u32::from(letter) - 0xfee0) as u8),
        _ => letter,
    };
    let text = &text.chars().map(narrow).collect::<String>();
    match (parse(text, DecimalMark::Point), parse(text, DecimalMark::Comma)) {
        (None, None) => Reading::NotANumber,
        (Some(point), None) => Reading::Certain(point, Some(DecimalMark::Point)),
        (None, Some(comma)) => Reading::Certain(comma, Some(DecimalMark::Comma)),
        (Some(point), Some(comma)) if point == comma => Reading::Certain(point, None),
        (Some(point), Some(comma)) => Reading::Either { point, comma },
    }
}

fn parse(text: &str, mark: DecimalMark) -> Option<f64> {
    let (decimal, grouping) = mark.with_grouping();
    let (text, divisor) = text.strip_suffix('%').map_or((text, 1.0), |share| (share.trim_end(), 100.0));
    let (text, sign) = text.strip_prefix(['-', '−']).map_or((text, "+"), |size| (size, "-"));
    let text = text.strip_prefix('+').unwrap_or(text);
    let (whole, decimals) =
        text.split_once(decimal).map_or((text, None), |(whole, rest)| (whole, Some(rest)));
    let groups: Vec<&str> = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
        && !((1..=3).contains(&first.len())
            && !first.starts_with('0')
            && rest.iter().all(|group| group.len() == 3 && group.bytes().all(|digit| digit.is_ascii_digit())))
    {
        return None;
    }
    let decimals = decimals.map(|digits| format!(".{digits}")).unwrap_or_default();
    Some(format!("{sign}{}{decimals}", groups.concat()).parse::<f64>().ok()? / divisor)
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn each_spelling_has_its_reading() {
        for (text, expected) in [
            ("12", Reading::Certain(12.0, None)),
            ("1 234", Reading::Certain(1234.0, None)),
            ("0.200", Reading::Certain(0.2, Some(Point))),
            ("0,200", Reading::Certain(0.2, Some(Comma))),
            ("−1,5E-1", Reading::Certain(-0.15, Some(Comma))),
            ("1.234,5", Reading::Certain(1234.5, Some(Comma))),
            ("1,234.5", Reading::Certain(1234.5, Some(Point))),
            ("52,5 %", Reading::Certain(0.525, Some(Comma))),
            ("1,234", Reading::Either { point: 1234.0, comma: 1.234 }),
            ("1.234", Reading::Either { point: 1.234, comma: 1234.0 }),
            ("1,2,3", Reading::NotANumber),
            ("--1", Reading::NotANumber),
            ("", Reading::NotANumber),
        ] {
            assert_eq!(read(text), expected, "{text:?}");
        }
    }
}
