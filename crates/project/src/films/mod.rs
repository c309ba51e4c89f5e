//! Which film is which: by a user's word, and by its file.

mod check;
mod lookup;

pub use self::check::FileState;
pub use self::lookup::FilmFinder;
