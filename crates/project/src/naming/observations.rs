//! Reading the observations of tracks and portraits, and handing them to `auto`.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use castlist_archive::{OnScreen, Source};
use castlist_graph::auto::{FaceKind, HeadBox, Observation, Position, Tracks, View};
use castlist_store::cache::Cache;
use castlist_store::model::Origin;
use castlist_store::placement::shaping;
use castlist_store::timeline::Timeline;
use castlist_store::{samples, scans};
use castlist_vision::{Cue, Face, NO_FACE_QUALITY, PIXEL_COLUMNS};

use crate::{Claim, Error, FilmId, PersonId, Project, Result, Track, TrackFace};

/// To an archive, the portraits are one more film, and so is a photograph that is searched for.
pub(super) const PORTRAITS: u32 = u32::MAX - 1;
pub(super) const QUERY: u32 = u32::MAX;
/// Writers wait while tracks are read, so the file is let go after this many.
const TRACKS_PER_READ: usize = 2048;

/// A face with its values in one eye.
pub(crate) type Described = (TrackFace, Vec<f32>);

/// A portrait's sample and person, with its quality and values.
type DescribedPortrait = (i64, PersonId, (f32, Vec<f32>));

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
    /// The feature spaces of the films.
    pub(super) fn spaces(&self) -> BTreeSet<&str> {
        self.films().iter().map(|film| film.space.as_str()).collect()
    }

    /// Face by face, and within a face eye by eye.
    pub(crate) fn described_faces(
        &self,
        track: &Track,
        scanned: &Timeline,
        space: &str,
    ) -> Result<Vec<Described>> {
        Ok(match track.id.origin() {
            Origin::Scanned(row) => {
                let vectors = scans::features(&self.db(), row)?;
                track
                    .views(scanned.whole(track), &vectors)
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

    fn push_track(
        &self,
        rows: &mut Tracks,
        track: &Track,
        scanned: &Timeline,
        space: &str,
        cuts: &[u32],
    ) -> Result<()> {
        let mut others = match track.id.origin() {
            Origin::Scanned(row) => scans::observations(&self.db(), row)?,
            Origin::Drawn(_) => Vec::new(),
        };
        others.retain(|seen| (track.first..=track.last).contains(&seen.frame));
        let faces = self.described_faces(track, scanned, space)?;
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

    /// The portraits that have features in `space`.
    pub(super) fn portraits_in(&self, space: &str) -> Result<Vec<DescribedPortrait>> {
        let described = self.answers.portraits.iter().map(|&(sample, person)| {
            Ok(samples::features(&self.db(), sample, space)?.map(|features| (sample, person, features)))
        });
        self.reading(|| described.filter_map(Result::transpose).collect())
    }

    /// The pairs of tracks that share a frame. A picture of someone never takes their name from them.
    pub(super) fn together(timeline: &Timeline, film: FilmId) -> impl Iterator<Item = (usize, usize)> {
        let pairs = timeline.together(timeline.of_film(film));
        pairs.filter(|&(a, b)| !timeline.tracks[a].depicted && !timeline.tracks[b].depicted)
    }
}

/// The films of one feature space.
pub(super) struct Films<'a> {
    pub project: &'a Project,
    pub space: &'a str,
    pub cache: &'a Cache,
    pub query: Option<&'a Face>,
}

impl Films<'_> {
    /// Each film, with a hash of all that its tracks follow from.
    pub fn stamps(&self) -> Result<BTreeMap<u32, u64>> {
        let Self { project, space, .. } = *self;
        let mut stamps: BTreeMap<u32, DefaultHasher> = BTreeMap::new();
        for film in project.films().iter().filter(|film| film.space == space) {
            (film.scan, film.frames, project.erasures).hash(stamps.entry(film.id.0).or_default());
        }
        for (at, claim) in shaping(&project.facts) {
            let is_described = matches!(claim, Claim::Drawn(sample) if samples::features(&project.db(), sample, space)?.is_some());
            stamps
                .entry(at.film.0)
                .and_modify(|stamp| (format!("{at:?} {claim:?}"), is_described).hash(stamp));
        }
        for (sample, ..) in project.portraits_in(space)? {
            sample.hash(stamps.entry(PORTRAITS).or_default());
        }
        stamps.extend(self.query.map(|_| (QUERY, DefaultHasher::new())));
        Ok(stamps.into_iter().map(|(film, stamp)| (film, stamp.finish())).collect())
    }
}

impl Source for Films<'_> {
    type Error = Error;

    fn face_kind(&self) -> FaceKind {
        face_kind(self.space)
    }

    fn read(&self, film: u32, rows: &mut Tracks) -> Result<Vec<OnScreen>> {
        let Self { project, space, .. } = *self;
        let portrait = |rows: &mut Tracks, faces: &[Observation]| {
            Ok::<_, Error>(rows.push(0.0, None, faces).map(|_| None)?)
        };
        if let (QUERY, Some(query)) = (film, self.query) {
            let views = Vec::from_iter(query.views.iter().map(|view| face(query.quality, &view.1)));
            return Ok(vec![portrait(rows, &views)?]);
        } else if film == PORTRAITS {
            let all = project.portraits_in(space)?;
            return all
                .iter()
                .map(|(.., (quality, values))| portrait(rows, &[face(*quality, values)]))
                .collect();
        }
        let (film, first) = (FilmId(film), rows.len());
        let [scanned, timeline] = project.timelines(film)?;
        let cuts = scans::cuts(&project.db(), project.film(film)?.scan)?;
        let own = timeline.of_film(film);
        for some in timeline.tracks[own.clone()].chunks(TRACKS_PER_READ) {
            project.reading(|| {
                some.iter().try_for_each(|track| project.push_track(rows, track, &scanned, space, &cuts))
            })?;
        }
        let row = |track: usize| first + track - own.start;
        rows.together.extend(Project::together(&timeline, film).map(|(a, b)| (row(a), row(b))));
        Ok(timeline.tracks[own].iter().map(|track| Some(track.start..track.end)).collect())
    }

    fn record(&self, name: &str) -> Option<Vec<u8>> {
        self.cache.get(&self.project.db(), name).ok()?
    }
}
