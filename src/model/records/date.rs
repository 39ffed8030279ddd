//! Dates as records write them: `YYYY-MM-DD` and nothing else.

use jiff::civil::Date;

use crate::base::text::is_word_char;

pub(super) const LENGTH: usize = "YYYY-MM-DD".len();

/// Whether `text` has the form of a date, real or not.
pub(super) fn is_shaped(text: &str) -> bool {
    let fits = |(at, byte): (usize, u8)| match at {
        4 | 7 => byte == b'-',
        _ => byte.is_ascii_digit(),
    };
    text.len() == LENGTH && text.bytes().enumerate().all(fits)
}

pub(crate) fn parse_date(text: &str) -> Option<Date> {
    if is_shaped(text) { text.parse().ok() } else { None }
}

/// Each date-shaped word of `text`, with its offset.
pub(super) fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.char_indices().filter_map(move |(at, _)| {
        let word = text.get(at..at + LENGTH).filter(|word| is_shaped(word))?;
        let is_joined =
            text[..at].ends_with(is_word_char) || text[at + LENGTH..].starts_with(is_word_char);
        (!is_joined).then_some((at, word))
    })
}

/// Negative when `to` is the earlier one.
pub(super) fn days_between(from: Date, to: Date) -> i64 {
    from.duration_until(to).as_hours() / 24
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_days_in_the_one_form_are_dates() {
        assert_eq!(parse_date("2028-02-29"), Some(jiff::civil::date(2028, 2, 29)));
        for text in ["2026-02-29", "2026-1-5", "20260105", "2026-01-05T10:00", "２０２６-01-05"]
        {
            assert_eq!(parse_date(text), None, "{text}");
        }
    }

    #[test]
    fn a_date_inside_a_word_is_not_found() {
        let found: Vec<_> = words("é2026-01-01 (2026-01-02), 2026-01-031").collect();
        assert_eq!(found, [(14, "2026-01-02")]);
    }
}
