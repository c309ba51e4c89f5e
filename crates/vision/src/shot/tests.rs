use super::fakes::Facing::{Aside, Away, Camera};
use super::fakes::*;
use crate::vector::dot;
use crate::{Cue, Eye, Rect, ScannedTrack, rect_at};

fn actor(who: usize, x: f32, facing: Facing) -> Puppet {
    Puppet { who, at: (x, 50.0), facing }
}

fn scene(actors: &[Puppet]) -> Staging {
    Staging { actors: actors.into(), ..Staging::default() }
}

fn spans(tracks: &[ScannedTrack]) -> Vec<(u32, u32, Vec<[u32; 2]>)> {
    tracks.iter().map(|track| (track.first, track.last, track.face_spans.clone())).collect()
}

#[test]
fn someone_who_turns_away_and_back_is_one_track_with_the_faces_of_a_scan_for_faces() {
    let walker =
        |frame: u32| actor(0, 80.0 + frame as f32, if (25..90).contains(&frame) { Away } else { Camera });
    let (people, _) = scan(Finds::People, 22, |frame| scene(&[walker(frame)]));
    let (faces, _) = scan(Finds::Faces, 22, |frame| scene(&[walker(frame)]));
    assert_eq!(spans(&faces), [(0, 22, vec![[0, 22]]), (88, 109, vec![[88, 109]])]);
    assert_eq!(spans(&people), [(0, 109, vec![[0, 22], [88, 109]])]);
    for frame in 0..=100 {
        let head = rect_at(&people[0].sightings, frame);
        assert!(head.overlap(walker(frame).face()) > 0.6, "head at {frame}");
        assert!(rect_at(&people[0].body, frame).overlap(walker(frame).body()) > 0.85, "body at {frame}");
        for face in faces.iter().filter(|face| face.shows_face(frame)) {
            assert!(head.overlap(rect_at(&face.sightings, frame)) > 0.9999, "face at {frame}");
        }
    }
}

#[test]
fn someone_seen_only_from_behind_has_a_head_a_thumbnail_and_a_still() {
    let listener = actor(1, 230.0, Away);
    let (tracks, stills) = scan(Finds::People, 8, |_| scene(&[actor(0, 80.0, Camera), listener]));
    assert_eq!(spans(&tracks), [(0, 39, vec![[0, 39]]), (0, 39, vec![])]);
    let [portrait] = &tracks[1].faces[..] else { panic!("one thumbnail") };
    assert!(portrait.views.is_empty() && image::load_from_memory(&portrait.thumbnail).is_ok());
    assert!(stills.iter().any(|still| still.frame == portrait.frame));
    assert!(rect_at(&tracks[1].sightings, 20).overlap(listener.face()) > 0.6);
}

#[test]
fn whoever_takes_anothers_place_does_not_take_their_face() {
    for facing in [Away, Camera] {
        let there = |frame| if frame < 40 { actor(0, 160.0, Camera) } else { actor(1, 160.0, facing) };
        let (tracks, _) = scan(Finds::People, 16, |frame| scene(&[there(frame)]));
        assert_eq!(tracks.len(), 2);
        assert!(tracks[0].last < 45 && tracks[1].first > 35, "{:?}", spans(&tracks));
    }
}

#[test]
fn clothes_and_hair_follow_the_person_and_the_set_up_follows_the_room() {
    let seen = |room, actor| scan(Finds::People, 6, |_| Staging { room, ..scene(&[actor]) }).0.remove(0);
    let front = seen(0, actor(0, 100.0, Camera));
    let (back, other) = (seen(1, actor(0, 220.0, Away)), seen(0, actor(1, 100.0, Camera)));
    let values = |track: &ScannedTrack, cue| {
        track.observations.iter().find(|one| one.cue == cue).map(|one| one.values.clone())
    };
    let similarity =
        |with: &ScannedTrack, cue| dot(&values(&front, cue).unwrap(), &values(with, cue).unwrap());
    assert!(similarity(&back, Cue::Clothes) > 0.98 && similarity(&other, Cue::Clothes) < 0.1);
    assert!(similarity(&back, Cue::Hair) > 0.75 && similarity(&other, Cue::Hair) < 0.2);
    assert!(
        similarity(&seen(0, actor(0, 103.0, Away)), Cue::Setup) > 0.9 && similarity(&back, Cue::Setup) < 0.3
    );
    assert_eq!(values(&back, Cue::Head), None);
    let (low, _) = scan(Finds::Faces, 6, |_| scene(&[Puppet { who: 0, at: (160.0, 160.0), facing: Camera }]));
    assert!(values(&low[0], Cue::Clothes).is_none() && values(&low[0], Cue::Hair).is_some());
}

#[test]
fn a_face_is_one_track_in_both_eyes_however_far_apart_they_are() {
    for disparity in [(-4.0, 0.0), (-40.0, 0.0), (55.0, 10.0)] {
        let both = |_| Staging { disparity: Some(disparity), ..scene(&[actor(0, 120.0, Camera)]) };
        let (tracks, _) = scan(Finds::People, 6, both);
        assert_eq!(spans(&tracks), [(0, 29, vec![[0, 29]])], "{disparity:?}");
        assert_eq!(
            Vec::from_iter(tracks[0].faces[0].views.iter().map(|view| view.0)),
            [Eye::Left, Eye::Right]
        );
    }
}

#[test]
fn a_face_that_moves_twice_its_width_between_samples_is_one_track_that_moves_to_its_ends() {
    let runner = |frame: u32| actor(0, 20.0 + 11.0 * frame as f32, Camera);
    let (tracks, _) = scan(Finds::Faces, 5, |frame| scene(&[runner(frame)]));
    assert_eq!(spans(&tracks), [(0, 24, vec![[0, 24]])]);
    assert!((0..=24).all(|frame| rect_at(&tracks[0].sightings, frame).overlap(runner(frame).face()) > 0.6));
}

#[test]
fn a_frontal_detectors_face_is_followed_while_it_is_turned_aside_and_until_it_leaves() {
    let shows = |frame| (20..35).contains(&frame) || (75..90).contains(&frame);
    let walker = |frame: u32| actor(0, 80.0 + frame as f32, if shows(frame) { Camera } else { Aside });
    let (tracks, _) =
        scan(Finds::FrontalFaces, 26, |frame| scene(&[walker(frame)][..usize::from(frame < 110)]));
    assert_eq!(spans(&tracks), [(0, 107, vec![[0, 107]])]);
    assert!((0..=105).all(|frame| rect_at(&tracks[0].sightings, frame).overlap(walker(frame).face()) > 0.6));
}

#[test]
fn a_face_on_a_screen_or_one_that_alone_never_moves_is_depicted() {
    let depicted = |scene: &dyn Fn(u32) -> Staging| {
        Vec::from_iter(scan(Finds::People, 17, scene).0.iter().map(|track| track.depicted))
    };
    let (still, moving) = (actor(0, 70.0, Camera), |frame: u32| actor(1, 190.0 + frame as f32, Camera));
    assert_eq!(depicted(&|frame| scene(&[still, moving(frame)])), [true, false]);
    assert_eq!(depicted(&|_| scene(&[still, moving(0)])), [false, false], "a photograph of both");
    let with_screen =
        |screen| depicted(&|frame| Staging { screen: Some(screen), ..scene(&[moving(frame / 2)]) });
    assert_eq!(with_screen(Rect { x: 130.0, y: 10.0, width: 170.0, height: 145.0 }), [true]);
    assert_eq!(
        with_screen(Rect { x: 130.0, y: 10.0, width: 170.0, height: 80.0 }),
        [false],
        "in front of one"
    );
}
