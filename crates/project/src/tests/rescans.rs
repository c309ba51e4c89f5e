use castlist_vision::{Eye, Face, Rect, Segment, Sighting};

use super::Fixture;
use crate::{Conflict, Edit, FilmId, Track, Who};
use castlist_store::{films, scans};

impl Fixture {
    /// Scans the film again, with an engine whose tracks are `found` and whose faces all look alike.
    fn rescan(&mut self, found: &[Track], finish: bool) {
        let tracks = found.iter().map(|track| {
            let (frame, views) = (track.first, vec![(Eye::Left, vec![0.6, 0.8])]);
            let face = Face { frame, rect: track.rect_at(frame), quality: 1.0, views, thumbnail: Vec::new() };
            castlist_vision::ScannedTrack {
                face_spans: vec![[track.first, track.last]],
                body: Vec::new(),
                observations: Vec::new(),
                depicted: false,
                first: frame,
                last: track.last,
                sightings: track.sightings.to_vec(),
                faces: vec![face],
            }
        });
        let frames = self.project.frames(FilmId(1)).unwrap().clone();
        let (times, end, cuts) = (frames.times, frames.end, frames.cuts);
        let segment = Segment { times, end, cuts, tracks: tracks.collect(), ..Segment::default() };
        let db = self.project.db();
        let scan = films::begin(&db, FilmId(1), &self.project.films()[0].film, "{}", "other").unwrap();
        scans::append(&db, scan, &segment).unwrap();
        finish.then(|| films::finish(&db, scan).unwrap());
        drop(db);
        self.project.refresh().unwrap();
    }
}

/// As another detector would find it: in a smaller box a little aside, and not from its first frame.
fn otherwise(track: &Track) -> Track {
    let moved = |rect: Rect| Rect {
        x: rect.x + 0.03,
        y: rect.y + 0.06,
        width: rect.width * 0.75,
        height: rect.height * 0.75,
    };
    let sightings = track.sightings.iter().map(|seen| Sighting { rect: moved(seen.rect), ..*seen });
    Track { first: track.first + 2, sightings: sightings.collect(), ..track.clone() }
}

#[test]
fn answers_meet_their_faces_again_and_the_rest_wait_for_a_later_scan() {
    let mut it = Fixture::new();
    let original = it.project.tracks().to_vec();
    let (ada, bob) = (it.name(10, "Ada"), it.name(199, "Bob"));
    it.apply(Edit::Ignore { tracks: it.ids(&[30]) });
    it.apply(Edit::Different { first: original[10].id, second: original[50].id });

    it.rescan(&original[..199].iter().map(otherwise).collect::<Vec<_>>(), true);
    assert_eq!((it.who(10), it.who(30)), (Who::Person(ada), Who::Ignored));
    assert_ne!(it.who(50), Who::Person(ada));
    assert!(matches!(it.project.lost_answers(), [lost] if lost.claim.person() == Some(bob)));
    assert!(it.project.apply(&Edit::Ignore { tracks: vec![original[0].id] }).is_err());

    it.rescan(&original, true);
    assert_eq!((it.who(199), it.project.lost_answers()), (Who::Person(bob), &[][..]));
}

#[test]
fn an_answer_never_crosses_a_cut_to_another_face() {
    let mut it = Fixture::new();
    let mut tracks = it.project.tracks().to_vec();
    let at_its_end = |draft: &mut crate::draft::Draft| {
        let ada = draft.person("Ada")?;
        draft.claim(0, Some(tracks[0].last), crate::Claim::Is(ada)).map(|()| "name Ada".into())
    };
    it.project.edit(at_its_end).unwrap();
    tracks.remove(0);
    it.rescan(&tracks, true);
    assert_eq!((it.project.lost_answers().len(), it.project.names().unwrap().named_seconds), (1, 0.0));
}

#[test]
fn the_old_scan_stands_until_the_new_one_is_complete() {
    let mut it = Fixture::new();
    let original = it.project.tracks().to_vec();
    it.rescan(&original[..5], false);
    assert_eq!((it.project.tracks(), it.project.films()[0].complete), (&original[..], true));
}

#[test]
fn a_scan_under_way_does_not_rebuild_the_snapshot() {
    let mut it = Fixture::new();
    let (before, generation) = (it.project.tracks().to_vec(), it.project.generation());
    it.rescan(&before[..10], false);
    assert_eq!(it.project.generation(), generation);
    it.rescan(&before[..10], true);
    assert_eq!(it.project.tracks().len(), 10);
}

#[test]
fn two_names_on_a_track_that_a_rescan_joined_are_a_conflict() {
    let mut it = Fixture::new();
    let mut tracks = it.project.tracks().to_vec();
    let next = tracks.iter().position(|track| track.first > 0).unwrap();
    let people = vec![it.name(0, "Ada"), it.name(next, "Bob")];
    let second = tracks.remove(next);
    tracks[0].sightings = [&*tracks[0].sightings, &*second.sightings].concat().into();
    tracks[0].last = second.last;
    it.rescan(&tracks, true);
    assert_eq!(it.project.conflicts().unwrap(), [Conflict::TwoNames { track: 0, people }]);
    it.apply(Edit::SplitTrack { track: it.ids(&[0])[0], frame: second.first });
    assert_eq!(it.project.conflicts().unwrap(), []);
}

#[test]
fn a_box_drawn_where_a_track_broke_off_is_not_a_second_person() {
    let mut it = Fixture::new();
    let mut tracks = it.project.tracks().to_vec();
    let (frame, whole) = (tracks[0].last, tracks.clone());
    tracks[0].last -= 3;
    it.rescan(&tracks, true);
    let time = it.project.frames(FilmId(1)).unwrap().time(frame);
    it.project.draw(FilmId(1), time, tracks[0].rect_at(frame), Some("Ada")).unwrap();
    let drawn = it.project.tracks().iter().find(|track| track.is_drawn()).unwrap();
    assert_eq!((drawn.first, drawn.last), (frame - 2, frame));

    it.rescan(&whole, true);
    assert_eq!(it.project.tracks().len(), 200);
    assert_eq!(it.who(0), Who::Person(it.project.person_named("Ada").unwrap().id));
}
