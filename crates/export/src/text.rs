//! Numbers, names and paths as the formats spell them.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use castlist_tables::{name_key, tidy_name};
use serde::{Serialize, Serializer};
use url::Url;

/// Told apart on light and dark grounds, as 0xRRGGBB.
pub(crate) const COLOURS: [u32; 10] =
    [0x4e9bf0, 0xf28e2b, 0x4fb86a, 0xe8646a, 0xb084e0, 0x3cbfbf, 0xe0bb2f, 0xf08cc0, 0xb58863, 0x9bbd3c];

/// Shows nothing, and keeps the character before it from starting markup in a format that has no escapes.
pub(crate) const JOINER: char = '\u{2060}';

/// A number rounded to so many decimals, without trailing zeros. It prints several times faster than `{:.4}`.
#[derive(Clone, Copy)]
pub(crate) struct Decimals(pub f64, pub u32);

impl Decimals {
    pub fn value(self) -> f64 {
        let scale = f64::from(10_u32.pow(self.1));
        // Adding zero turns -0 into 0.
        (self.0 * scale).round() / scale + 0.0
    }

    pub fn push_to(self, text: &mut String) {
        let scale = 10_u64.pow(self.1);
        let units = (self.0.abs() * scale as f64 + 0.5) as u64;
        if self.0 < 0.0 && units > 0 {
            text.push('-');
        }
        let mut digits = itoa::Buffer::new();
        text.push_str(digits.format(units / scale));
        if !units.is_multiple_of(scale) {
            text.push('.');
            text.push_str(digits.format(scale + units % scale)[1..].trim_end_matches('0'));
        }
    }
}

impl fmt::Display for Decimals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::with_capacity(24);
        self.push_to(&mut text);
        out.write_str(&text)
    }
}

impl Serialize for Decimals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.value())
    }
}

pub(crate) fn file_url(path: &Path) -> Option<Url> {
    Url::from_file_path(std::path::absolute(path).ok()?).ok()
}

/// A name that every common file system accepts, and tells from those already `taken`.
pub(crate) fn unique_file_name(name: &str, taken: &mut HashSet<String>) -> String {
    let plain = tidy_name(name).replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|'], "_");
    let mut plain = plain[..plain.floor_char_boundary(120)].trim_matches(['.', ' ']).to_owned();
    let device = plain.split('.').next().unwrap_or_default().trim().to_ascii_uppercase();
    let is_port =
        matches!(device.as_bytes(), [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']);
    if is_port || matches!(&*device, "" | "CON" | "PRN" | "AUX" | "NUL") || plain.starts_with('-') {
        plain.insert(0, '_');
    }
    let mut unique = plain;
    while !taken.insert(name_key(&unique)) {
        unique = format!("{unique} ({})", taken.len() + 1);
    }
    unique
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn file_names_stay_in_their_folder_and_apart() {
        let mut taken = HashSet::new();
        let names = ["../a", "a/b", "A:B", "..", "nul.txt", "-rf", "Zoë"]
            .map(|name| unique_file_name(name, &mut taken));
        assert_eq!(names, ["_a", "a_b", "A_B (3)", "_", "_nul.txt", "_-rf", "Zoë"]);
        assert!(unique_file_name(&"語".repeat(200), &mut taken).len() <= 120);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn rounded_numbers_print_as_the_standard_library_does(value in -1e5..1e5, decimals in 0..7_u32) {
            let rounded = Decimals(value, decimals);
            prop_assert_eq!(rounded.to_string(), rounded.value().to_string());
        }
    }
}
