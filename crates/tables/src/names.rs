//! People's names: how they are shown, compared and kept as text in a spreadsheet.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// A name as it is stored and shown: composed, on one line, with single spaces and nothing invisible.
pub fn tidy_name(name: &str) -> String {
    let visible: String = name.chars().filter(|&letter| !is_invisible(letter)).nfc().collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Equal for names that differ only by case, spacing or Unicode form. Accents count.
pub fn name_key(name: &str) -> String {
    let letters: String = name
        .chars()
        .filter(|&letter| !is_invisible(letter))
        .nfkd()
        .filter(|letter| !letter.is_whitespace())
        // Word processors and phones curl the apostrophe of O'Neil.
        .map(|letter| if matches!(letter, '’' | '‘') { '\'' } else { letter })
        .collect();
    caseless::default_case_fold_str(&letters).nfkc().collect()
}

/// Joiners are not among these: Persian and Indic scripts spell with them.
fn is_invisible(letter: char) -> bool {
    (letter.is_control() && !letter.is_whitespace())
        || matches!(letter, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
        || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Text for a CSV cell, with an apostrophe before anything that a spreadsheet would run as a formula.
/// [`Row::text`](crate::Row::text) takes the apostrophe off again.
pub fn safe_cell(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

pub(crate) fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

/// Text that already looks guarded gets a guard too, or reading it back would shorten it.
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spellings_of_one_name_share_a_key() {
        for spelling in ["ZOË O'NEIL", " zoe\u{308}\u{a0} o’neil\n", "Ｚoë\u{200b}O'Neil"] {
            assert_eq!(name_key(spelling), name_key("Zoë O'Neil"), "{spelling:?}");
        }
        assert_eq!(name_key("Strauß"), name_key("STRAUSS"));
        assert_ne!(name_key("Zoë"), name_key("Zoe"));
    }

    #[test]
    fn tidying_keeps_the_spelling() {
        assert_eq!(tidy_name("\u{feff} Zoe\u{308}\t\n O’Neil\0 "), "Zoë O’Neil");
    }

    #[test]
    fn only_formulas_are_guarded() {
        assert_eq!(["=1+1", "@a", "'t Hart", "'=a"].map(safe_cell), ["'=1+1", "'@a", "'t Hart", "''=a"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_guard_comes_off_again(text in "['=+@a -]{0,5}") {
            let cell = safe_cell(&text);
            prop_assert_eq!(unguard(&cell), &text);
        }

        #[test]
        fn tidying_keeps_the_key(name in "\\PC{0,8}") {
            prop_assert_eq!(name_key(&tidy_name(&name)), name_key(&name));
        }
    }
}
