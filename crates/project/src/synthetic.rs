//! Made-up projects of any size, for tests and benchmarks. No video stands behind them.

use std::path::Path;

use castlist_graph::rows::normalise;
use castlist_vision::{Eye, Face, Film, Rate, Rect, Segment, Sighting, Still};
use jpeg_encoder::{ColorType, Encoder};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Edit, Error, Project, Result};
use castlist_store::{films, scans};

const RATE: Rate = Rate { num: 24000, den: 1001 };
const SPACE: &str = "synthetic";
const WIDTH: usize = 128;
/// A segment is closed at the first cut after this many frames.
const SEGMENT_FRAMES: usize = 1200;

/// With the defaults it is a feature film: two hours and 3,000 tracks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Synthetic {
    pub films: usize,
    /// In all films together.
    pub tracks: usize,
    /// A few lead and most are rare.
    pub people: usize,
    /// How many of the people get one answer, as "Person 1", "Person 2" and so on.
    pub named: usize,
    pub seed: u64,
}

impl Default for Synthetic {
    fn default() -> Self {
        Self { films: 1, tracks: 3000, people: 60, named: 0, seed: 0 }
    }
}

struct Actor {
    look: Vec<f32>,
    thumbnail: Vec<u8>,
}

struct Studio {
    random: ChaCha8Rng,
    actors: Vec<Actor>,
    still: Vec<u8>,
    /// The actor of each track so far.
    truth: Vec<usize>,
}

fn time_of(frame: u32) -> f64 {
    f64::from(frame) / RATE.per_second()
}

/// A unit vector in a random direction, added `weight` times to `base`.
fn blurred(random: &mut ChaCha8Rng, base: &[f32], weight: f32) -> Vec<f32> {
    let mut values: Vec<f32> = base.iter().map(|_| random.random_range(-1.0..1.0)).collect();
    normalise(&mut values);
    values.iter_mut().zip(base).for_each(|(value, base)| *value = base + weight * *value);
    normalise(&mut values);
    values
}

/// A JPEG of a disc on a plain ground.
fn picture(width: u16, height: u16, colour: [u8; 3]) -> Result<Vec<u8>> {
    let (across, down) = (i32::from(width), i32::from(height));
    let inside =
        |at: i32| (at % across - across / 2).pow(2) + (at / across - down / 2).pow(2) < (down / 3).pow(2);
    let pixels: Vec<u8> =
        (0..across * down).flat_map(|at| if inside(at) { colour } else { [60; 3] }).collect();
    let mut jpeg = Vec::new();
    let encoded = Encoder::new(&mut jpeg, 60).encode(&pixels, width, height, ColorType::Rgb);
    encoded.map(|()| jpeg).map_err(|error| Error::Invalid(error.to_string()))
}

impl Studio {
    fn track(&mut self, actor: usize, place: usize, first: u32, last: u32) -> castlist_vision::ScannedTrack {
        let rect_at = |frame: u32| {
            let x = 0.05 + 0.3 * place as f32 + 0.0002 * (frame - first) as f32;
            Rect { x, y: 0.2, width: 0.15, height: 0.35 }
        };
        let best = self.random.random_range(0.3..1.0_f32);
        let pose = blurred(&mut self.random, &self.actors[actor].look, 1.2 - 0.7 * best);
        let faces =
            [first.midpoint(last), first, last].into_iter().zip([1.0, 0.9, 0.8]).map(|(frame, share)| Face {
                frame,
                rect: rect_at(frame),
                quality: best * share,
                views: vec![(Eye::Left, blurred(&mut self.random, &pose, 0.4))],
                thumbnail: self.actors[actor].thumbnail.clone(),
            });
        let sightings =
            (first..=last).step_by(5).map(|frame| Sighting { frame, rect: rect_at(frame), eye: Eye::Left });
        castlist_vision::ScannedTrack {
            first,
            last,
            sightings: sightings.collect(),
            faces: faces.collect(),
            face_spans: vec![[first, last]],
            ..Default::default()
        }
    }

    /// Adds a shot of one to three people, and no more than make `until` tracks in all.
    fn shot(&mut self, segment: &mut Segment, until: usize) {
        let first = segment.resume().frame;
        let last = first + self.random.random_range(24..150);
        let mut present = Vec::new();
        for _ in 0..[1, 1, 1, 2, 2, 3][self.random.random_range(0..6)].min(until - self.truth.len()) {
            let actor = ((self.actors.len() + 1) as f64).powf(self.random.random()) as usize - 1;
            if !present.contains(&actor) {
                segment.tracks.push(self.track(actor, present.len(), first, last));
                present.push(actor);
            }
        }
        self.truth.extend(present);
        segment.times.extend((first..=last).map(time_of));
        segment.end = time_of(last + 1);
        segment.cuts.push(first);
        segment.stills.push(Still { frame: first.midpoint(last), jpeg: self.still.clone() });
    }
}

impl Synthetic {
    fn studio(self) -> Result<Studio> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        let actors = (0..self.people).map(|_| {
            Ok(Actor {
                look: blurred(&mut random, &[0.0; WIDTH], 1.0),
                thumbnail: picture(48, 48, random.random())?,
            })
        });
        let actors = actors.collect::<Result<_>>()?;
        Ok(Studio { random, actors, still: picture(96, 54, [120; 3])?, truth: Vec::new() })
    }

    /// Adds the films to a synthetic project. With its seed and its number of people, they have its cast.
    pub fn add_to(self, project: &mut Project) -> Result<Vec<usize>> {
        if project.films().iter().any(|film| film.space != SPACE) || self.people == 0 {
            return Err(Error::Invalid("made-up films need a person and a synthetic project".into()));
        }
        let (mut studio, before) = (self.studio()?, project.films().len());
        if before > 0 {
            studio.random.set_stream(before as u64);
        }
        project.write(|project| {
            let film = |at: usize| add_film(project, &mut studio, before + at, self.tracks * at / self.films);
            (1..=self.films).try_for_each(film)
        })?;
        project.refresh().map(|_| studio.truth)
    }

    /// Makes the project, and returns it with the true person of each track, from 0.
    pub fn write(self, path: &Path) -> Result<(Project, Vec<usize>)> {
        if path.exists() || self.films == 0 || self.people == 0 {
            return Err(Error::Invalid("a synthetic project needs a new file, a film and a person".into()));
        }
        let mut project = Project::open_or_create(path)?;
        let truth = self.add_to(&mut project)?;
        for person in 0..self.named.min(self.people) {
            let own = project.tracks().iter().zip(&truth).filter(|(_, actor)| **actor == person);
            if let Some((track, _)) = own.take(5).max_by(|a, b| a.0.quality().total_cmp(&b.0.quality())) {
                project
                    .apply(&Edit::Name { tracks: vec![track.id], name: format!("Person {}", person + 1) })?;
            }
        }
        Ok((project, truth))
    }
}

/// Adds film `number`, with as many tracks as make the studio's `until`.
fn add_film(project: &Project, studio: &mut Studio, number: usize, until: usize) -> Result<()> {
    let (mut segments, mut first_frame) = (Vec::new(), 0);
    while studio.truth.len() < until {
        let mut segment = Segment { first_frame, ..Segment::default() };
        while segment.times.len() < SEGMENT_FRAMES && studio.truth.len() < until {
            studio.shot(&mut segment, until);
        }
        first_frame = segment.resume().frame;
        segments.push(segment);
    }
    let film = Film {
        path: project.home.join(format!("synthetic-{number}.mp4")),
        rate: RATE,
        duration: time_of(first_frame),
        ..Film::default()
    };
    let db = project.db();
    let id = films::put_film(&db, &format!("synthetic {number}"), &film.path, None, &project.home)?;
    let scan = films::begin(&db, id, &film, "{}", SPACE)?;
    segments.iter().try_for_each(|segment| scans::append(&db, scan, segment))?;
    films::finish(&db, scan)
}
