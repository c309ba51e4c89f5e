//! Which of a project's people a name from outside means.

use castlist_tables::name_key;

/// The share of letters in which a misspelt name still agrees with the right one.
const MISSPELLING: f64 = 0.8;

/// Whether one could be a slip for the other. Names that differ in a number, as extras' do, are not.
pub(crate) fn is_misspelling(one: &str, other: &str) -> bool {
    let digits = |name: &str| name.chars().filter(char::is_ascii_digit).collect::<String>();
    digits(one) == digits(other)
        && strsim::normalized_damerau_levenshtein(&name_key(one), &name_key(other)) >= MISSPELLING
}

/// Whether two names that have one identifier are of one person. The identifier alone does not say so: an
/// actor may play two parts, and two lists may both number their rows.
pub(crate) fn is_same_holder(one: &str, other: &str, identifier: &str) -> bool {
    let words = |name: &str| name.split_whitespace().map(name_key).collect::<Vec<_>>();
    let (ones, others) = (words(one), words(other));
    let is_code =
        identifier.contains(char::is_alphabetic) && identifier.contains(|c: char| c.is_ascii_digit());
    let within = |few: &[String], many: &[String]| few.iter().all(|word| many.contains(word));
    is_misspelling(one, other)
        || within(&ones, &others)
        || within(&others, &ones)
        || (is_code && ones.iter().any(|word| others.contains(word)))
}

/// A name for one of several namesakes.
pub(crate) fn qualified(name: &str, detail: &str) -> String {
    format!("{name} ({})", detail.chars().take(40).collect::<String>())
}
