//! Giving a film another file: a remux, a re-encode or a conversion of the one that was scanned.

use std::path::Path;

use castlist_vision::FeatureKind;
use rusqlite::Connection;

use castlist_project::{Anchor, FilmId, Frames, Result, ScannedFilm, Track, TrackFace, moment};
use castlist_store::model::Origin;
use castlist_store::timeline::Timeline;
use castlist_store::{films, history, scans};

/// How much containers and frame rates may disagree on a film's length, and on the time of a cut, in seconds.
const LENGTH_TOLERANCE: f64 = 0.5;
const CUT_TOLERANCE: f64 = 0.15;
/// The share of the cuts, and of the faces' screen time, that must be found again.
const MIN_AGREEMENT: f64 = 0.7;
/// Faces of this quality are unlike only if they are of two people.
const CLEAR_QUALITY: f32 = 0.5;
/// Pixels are also unlike when a head has turned, so with them a box that overlaps this much is the same face.
const SAME_BOX: f32 = 0.6;

/// The least correlation between the features of one track in two encodings.
fn min_correlation(kind: FeatureKind) -> f32 {
    if kind == FeatureKind::Embedding { 0.4 } else { 0.7 }
}

/// Lets the file and scan of row `new` take the place of film `old`'s, as an edit, if the two match. If not, a
/// replacement that was `asked` for is dropped, and any other becomes a film of its own.
///
/// Returns the film that the file is now, and what to say after its name.
pub(crate) fn replace(
    db: &Connection,
    old: FilmId,
    new: FilmId,
    kind: FeatureKind,
    asked: bool,
    home: &Path,
) -> Result<(Option<FilmId>, String)> {
    let (before, after, number) = (films::film(db, old, home)?, films::film(db, new, home)?, old.0);
    let difference = match films::has_answers(db, new)? {
        true => Some(format!("it is film {}, and has answers of its own", new.0)),
        false => difference(db, &before, &after, kind)?,
    };
    let Some(why) = difference else {
        let description = format!("replace the file of {} with {}", before.name, after.name);
        let (step, _) = history::record(db, None, description, &[], &Default::default())?;
        films::set_reserve(db, new, Some(old), Some(step.id))?;
        films::exchange(db, step.id)?;
        let note =
            format!("matches film {number} and takes over its answers; `castlist undo` takes that back");
        return Ok((Some(old), note));
    };
    if asked {
        if films::stored(db, new, home)?.reserve_of.is_some() {
            films::delete_film(db, new)?;
        }
        return Ok((None, format!("cannot replace film {number}: {why}")));
    }
    films::set_reserve(db, new, None, None)?;
    let fate = format!("It is now film {}, and film {number} stays in the project with its answers", new.0);
    Ok((Some(new), format!("has changed since it was scanned as film {number}: {why}. {fate}")))
}

/// What shows that the two scans are not of the same footage at the same times.
fn difference(
    db: &Connection,
    old: &ScannedFilm,
    new: &ScannedFilm,
    kind: FeatureKind,
) -> Result<Option<String>> {
    // A file that was cut short, or scanned in part, may be replaced by the whole.
    let was_whole = old.complete && old.missing.is_empty();
    if new.end < old.end - LENGTH_TOLERANCE || was_whole && new.end > old.end + LENGTH_TOLERANCE {
        return Ok(Some(format!("it lasts {}, not {}", moment(new.end), moment(old.end))));
    }
    let (old_frames, new_frames) = (scans::frames(db, old)?, scans::frames(db, new)?);
    let [old_cuts, new_cuts] = [&old_frames, &new_frames].map(cut_times);
    let found = old_cuts.iter().filter(|&&time| {
        let next = new_cuts.get(new_cuts.partition_point(|&cut| cut < time - CUT_TOLERANCE));
        next.is_some_and(|&cut| cut <= time + CUT_TOLERANCE)
    });
    let (found, all) = (found.count(), old_cuts.len());
    if (found as f64) < MIN_AGREEMENT * all as f64 {
        return Ok(Some(format!("it has only {found} of the {all} cuts at the same times")));
    }

    let (before, after) = (Timeline::new(scans::tracks(db, old)?), Timeline::new(scans::tracks(db, new)?));
    let counterpart =
        |at| after.at_anchor(&new_frames, Anchor { film: new.id, ..at }).map(|hit| &after.tracks[hit.track]);
    let (alike, mut found, mut all) = (min_correlation(kind), 0.0, 0.0);
    for track in before.tracks.iter().filter(|track| track.faces.iter().any(|face| face.views() > 0)) {
        let frame = track.best_frame();
        let other =
            counterpart(Anchor { film: old.id, time: old_frames.time(frame), rect: track.rect_at(frame) });
        let correlation = other.map_or(Ok(0.0), |other| correlation(db, track, other))?;
        found += if correlation >= alike { track.seconds() } else { 0.0 };
        all += track.seconds();
    }
    if found < MIN_AGREEMENT * all {
        return Ok(Some(format!("only {:.0}% of the faces are the same", 100.0 * found / all)));
    }
    // However little was changed, no answer may pass to someone else.
    for at in history::facts(db)?.values().flat_map(|fact| fact.anchors()).filter(|at| at.film == old.id) {
        let track = before.at_anchor(&old_frames, at).map(|hit| &before.tracks[hit.track]);
        if let Some((track, other)) = track.zip(counterpart(at))
            && track.quality().min(other.quality()) >= CLEAR_QUALITY
            && correlation(db, track, other)? < alike
            && (kind == FeatureKind::Embedding
                || other.rect_at(new_frames.frame_at(at.time)).overlap(at.rect) < SAME_BOX)
        {
            return Ok(Some(format!("the face of the answer at {} is someone else's", moment(at.time))));
        }
    }
    Ok(None)
}

fn cut_times(frames: &Frames) -> Vec<f64> {
    frames.cuts.iter().filter(|&&cut| cut > 0).map(|&cut| frames.time(cut)).collect()
}

/// The highest correlation between a face of one track and a face of the other.
fn correlation(db: &Connection, one: &Track, other: &Track) -> Result<f32> {
    let (ones, others) = (standardised(db, one)?, standardised(db, other)?);
    let pairs =
        ones.iter().flat_map(|a| others.iter().map(move |b| a.iter().zip(b).map(|(a, b)| a * b).sum()));
    Ok(pairs.fold(0.0, f32::max))
}

/// The features of the track's faces, each with a mean of 0 and a length of 1.
fn standardised(db: &Connection, track: &Track) -> Result<Vec<Vec<f32>>> {
    let Origin::Scanned(row) = track.id.origin() else { return Ok(Vec::new()) };
    let values = scans::features(db, row)?;
    let width = values.len() / track.faces.iter().map(TrackFace::views).sum::<usize>().max(1);
    let faces = values.chunks_exact(width.max(1)).map(|face| {
        let mean = face.iter().sum::<f32>() / width as f32;
        let length = face.iter().map(|value| (value - mean).powi(2)).sum::<f32>().sqrt();
        face.iter().map(|value| (value - mean) / length.max(f32::MIN_POSITIVE)).collect()
    });
    Ok(faces.collect())
}
