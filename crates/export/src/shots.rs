//! A film's shots, with who is in each and its scale.

use castlist_project::{FilmId, PersonId, Project, Track, Verdict, Who};

use crate::error::Result;
use crate::options::{Options, Scale, ShotFilter};

#[derive(Clone, Debug, PartialEq)]
pub struct Shot {
    pub film: FilmId,
    /// In its film, from 1.
    pub number: u32,
    /// The first and last frame, both inside the shot.
    pub first: u32,
    pub last: u32,
    /// Half-open, in seconds.
    pub start: f64,
    pub end: f64,
    /// `None` if nobody is in it.
    pub scale: Option<Scale>,
    /// From the largest in the picture to the smallest.
    pub people: Vec<PersonId>,
    /// How many of its tracks have no name and are not ignored.
    pub unnamed: usize,
    /// The index of the track that sets the scale.
    pub track: Option<usize>,
}

/// Whether a track is someone who could still be given a name.
pub(crate) fn is_unnamed(track: &Track, verdict: Verdict) -> bool {
    matches!(verdict.who, Who::Group(_) | Who::Unknown) && !track.depicted
}

/// The shots that pass the options' filter, in order.
pub(crate) fn of_film(project: &Project, film: FilmId, options: &Options) -> Result<Vec<Shot>> {
    let (verdicts, ShotFilter { with, without, scales }) = (&project.names()?.verdicts, &options.shots);
    // Most films of an archive lack the person, and their frame times need not be read.
    let in_film =
        |&person| verdicts[project.tracks_of(film)].iter().any(|one| one.who == Who::Person(person));
    if !with.iter().all(in_film) {
        return Ok(Vec::new());
    }
    let (frames, mut shots, mut first) = (project.frames(film)?, Vec::new(), 0);
    for number in 1.. {
        if first as usize >= frames.times.len() {
            break;
        }
        let last = *frames.shot(first).end();
        let (start, end) = (frames.time(first), frames.time(last + 1));
        let mut shot = Shot {
            film,
            number,
            first,
            last,
            start,
            end,
            scale: None,
            people: vec![],
            unnamed: 0,
            track: None,
        };
        add_people(&mut shot, project, verdicts, options.faces_only);
        if with.iter().all(|person| shot.people.contains(person))
            && !without.iter().any(|person| shot.people.contains(person))
            && (scales.is_empty() || shot.scale.is_some_and(|scale| scales.contains(&scale)))
        {
            shots.push(shot);
        }
        first = last + 1;
    }
    Ok(shots)
}

/// The scale is that of the largest face that stays for a third of the shot. So neither a passer-by nor the
/// back of a head in the foreground sets it, unless there is nobody else.
fn add_people(shot: &mut Shot, project: &Project, verdicts: &[Verdict], faces_only: bool) {
    let frames_in =
        |&[first, last]: &[u32; 2]| (last.min(shot.last) + 1).saturating_sub(first.max(shot.first));
    let stays = |frames: u32| 3 * frames > shot.last - shot.first;
    let mut present = Vec::new();
    for index in project.tracks_during(shot.film, shot.first, shot.last) {
        let (track, verdict) = (&project.tracks()[index], verdicts[index]);
        let face_frames = track.face_spans.iter().map(frames_in).sum();
        if (face_frames > 0 || !faces_only) && (!track.depicted || verdict.who.person().is_some()) {
            let rank = (stays(face_frames), stays(frames_in(&[track.first, track.last])));
            present.push((rank, head_height(track, shot), index));
        }
    }
    present.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    if let Some(&(_, height, index)) = present.first() {
        (shot.scale, shot.track) = (Some(Scale::of_face(height)), Some(index));
    }
    for (.., index) in present {
        shot.unnamed += usize::from(is_unnamed(&project.tracks()[index], verdicts[index]));
        let new = verdicts[index].who.person().filter(|person| !shot.people.contains(person));
        shot.people.extend(new);
    }
}

/// The median of the heights at the start, the middle and the end.
fn head_height(track: &Track, shot: &Shot) -> f32 {
    let (first, last) = (track.first.max(shot.first), track.last.min(shot.last));
    let mut heights = [first, first.midpoint(last), last].map(|frame| track.rect_at(frame).height);
    heights.sort_by(f32::total_cmp);
    heights[1]
}
