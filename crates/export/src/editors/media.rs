//! What an editor is told of a film's file.

use castlist_vision::Film;

use crate::selection::FilmView;
use crate::text::file_url;

pub(super) fn media_url(view: &FilmView) -> String {
    file_url(&view.scanned.film.path).map(String::from).unwrap_or_default()
}

/// The channels and the sample rate of the film's first sound track. Mono streams, as broadcast files have
/// them, are the channels of one track.
pub(super) fn sound(film: &Film) -> Option<(u32, u32)> {
    // A film that an earlier version probed has only `has_audio`.
    let known = film.coding.audio.as_ref().filter(|audio| audio.channels > 0);
    let own = known.map(|audio| {
        (audio.channels * if audio.channels == 1 { audio.streams.max(1) } else { 1 }, audio.sample_rate)
    });
    own.or(film.has_audio.then_some((2, 48_000)))
}
