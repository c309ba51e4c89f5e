//! Reading the observations of tracks and portraits, and handing them to `auto`.

use std::collections::BTreeMap;

use castlist_graph::auto::{FaceKind, HeadBox, Namer, Observation, Position, Tracks, View};
use castlist_vision::{Cue, Face, PIXEL_COLUMNS};

use crate::model::Origin;
use crate::namer::{SpaceNamer, row_among};
use crate::store::{samples, scans};
use crate::{Project, Result, Track, TrackFace};

/// A drawn box in which no face was found has no more quality than this. It passes its name to nobody.
const NO_FACE_QUALITY: f32 = 0.02;
/// Writers wait while tracks are read, so the file is let go after this many.
const TRACKS_PER_READ: usize = 2048;

/// A face with its values in one eye.
pub(crate) type Described = (TrackFace, Vec<f32>);

/// A space's name begins with what its features are.
pub(super) fn face_kind(space: &str) -> FaceKind {
    match space.split('-').next() {
        Some("pixels") => FaceKind::Crops { columns: PIXEL_COLUMNS },
        Some("sface") => FaceKind::Centred,
        _ => FaceKind::Embeddings,
    }
}

fn face(quality: f32, values: &[f32]) -> Observation<'_> {
    Observation { view: View::Face, quality, values }
}

impl Project {
    /// The whole track that `track` is, or is a piece of.
    pub(crate) fn as_scanned<'a>(&'a self, track: &'a Track) -> &'a Track {
        if std::sync::Arc::ptr_eq(&self.scanned, &self.timeline) {
            return track;
        }
        let mut there =
            self.scanned.during(track.film, track.first..=track.first).map(|at| &self.scanned.tracks[at]);
        there.find(|whole| whole.id.origin() == track.id.origin()).unwrap_or(track)
    }

    /// The indices of the tracks of each feature space.
    pub(super) fn spaces(&self) -> BTreeMap<&str, Vec<usize>> {
        let mut spaces: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for film in self.films() {
            spaces.entry(&film.space).or_default().extend(self.tracks_of(film.id));
        }
        spaces
    }

    /// Face by face, and within a face eye by eye.
    pub(crate) fn described_faces(&self, track: &Track, space: &str) -> Result<Vec<Described>> {
        Ok(match track.id.origin() {
            Origin::Scanned(row) => {
                let vectors = scans::features(&self.db(), row)?;
                track
                    .views(self.as_scanned(track), &vectors)
                    .map(|(face, values)| (face, values.to_vec()))
                    .collect()
            }
            Origin::Drawn(sample) => {
                let found =
                    samples::features(&self.db(), sample, space)?.filter(|found| found.0 > NO_FACE_QUALITY);
                Vec::from_iter(
                    found.map(|(quality, values)| (TrackFace { quality, ..track.faces[0] }, values)),
                )
            }
        })
    }

    fn push_track(&self, rows: &mut Tracks, track: &Track, space: &str, cuts: &[u32]) -> Result<()> {
        let mut others = match track.id.origin() {
            Origin::Scanned(row) => scans::observations(&self.db(), row)?,
            Origin::Drawn(_) => Vec::new(),
        };
        others.retain(|seen| (track.first..=track.last).contains(&seen.frame));
        let faces = self.described_faces(track, space)?;
        let mut seen = Vec::from_iter(faces.iter().map(|(one, values)| face(one.quality, values)));
        seen.extend(others.iter().map(|other| {
            let view = match other.cue {
                Cue::Clothes => View::Clothes,
                Cue::Hair => View::Hair,
                Cue::Head => View::Head,
                Cue::Setup => View::Setup,
            };
            Observation { view, quality: other.quality, values: &other.values }
        }));
        let rect = track.rect_at(track.first.midpoint(track.last));
        let head = Some(HeadBox { x: rect.centre().0, y: rect.centre().1, size: rect.height });
        let position = Position {
            film: track.film.0,
            shot: cuts.partition_point(|&cut| cut <= track.first) as u32,
            head,
        };
        // A picture of someone says nothing of who is in the scene.
        let seen = if track.depicted { &[][..] } else { &seen };
        Ok(rows.push(track.seconds() as f32, Some(position).filter(|_| !seen.is_empty()), seen).map(drop)?)
    }

    /// `query` becomes the last row.
    pub(super) fn prepare(
        &self,
        space: &str,
        tracks: Vec<usize>,
        query: Option<&Face>,
    ) -> Result<SpaceNamer> {
        let mut rows = Tracks::new(face_kind(space));
        for film in self.films().iter().filter(|film| film.space == space) {
            let cuts = scans::cuts(&self.db(), film.scan)?;
            for some in self.tracks()[self.tracks_of(film.id)].chunks(TRACKS_PER_READ) {
                self.reading(|| {
                    some.iter().try_for_each(|track| self.push_track(&mut rows, track, space, &cuts))
                })?;
            }
        }
        let mut portraits = Vec::new();
        for (index, &(sample, _)) in self.answers.portraits.iter().enumerate() {
            if let Some((quality, values)) = samples::features(&self.db(), sample, space)? {
                rows.push(0.0, None, &[face(quality, &values)])?;
                portraits.push(index);
            }
        }
        if let Some(query) = query {
            rows.push(
                0.0,
                None,
                &Vec::from_iter(query.views.iter().map(|view| face(query.quality, &view.1))),
            )?;
        }
        // A picture of someone never takes their name from them.
        let row = |track: usize| row_among(&tracks, track).filter(|_| !self.tracks()[track].depicted);
        let auto =
            Namer::new(rows, self.timeline.together().filter_map(|(a, b)| row(a).zip(row(b))).collect())?;
        Ok(SpaceNamer {
            space: space.into(),
            tracks,
            portraits,
            auto,
            last: Default::default(),
            by_method: Default::default(),
        })
    }
}
