//! What an archive needs from the project that it belongs to.

use castlist_graph::auto::{FaceKind, Tracks};

/// When a track is on screen, in seconds. A portrait never is.
pub type OnScreen = Option<std::ops::Range<f64>>;

pub trait Source: Sync {
    type Error: From<castlist_graph::Error>;

    fn face_kind(&self) -> FaceKind;

    /// Pushes a film's tracks in order of time, and returns when each is on screen.
    fn read(&self, film: u32, tracks: &mut Tracks) -> Result<Vec<OnScreen>, Self::Error>;

    /// A record from [`Archive::unsaved`](crate::Archive::unsaved). `None` if there is none, or if another program
    /// has saved records since this archive was opened.
    fn record(&self, name: &str) -> Option<Vec<u8>>;
}
