//! Finding whole people.

/// Whether a scanner looks for people as well as faces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum People {
    /// `detector` is equal for scanners that find the same people.
    Sought { detector: String },
    /// The settings ask for faces only.
    NotSought,
    /// The model is missing. The text tells the user so, and why.
    Unavailable(String),
}
