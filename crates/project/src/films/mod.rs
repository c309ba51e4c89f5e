//! Which film is which: by a user's word, by its file, and by what it shows.

mod check;
mod identify;
mod lookup;
mod replace;

pub use self::check::FileState;
pub(crate) use self::identify::{Identity, identify};
pub use self::lookup::FilmFinder;
pub(crate) use self::replace::replace;
