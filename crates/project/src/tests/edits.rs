use castlist_vision::Rect;
use std::collections::HashSet;

use super::Fixture;
use crate::{Bridging, Conflict, Edit, Error, FilmId, Synthetic, Who};

#[test]
fn one_answer_names_a_person_in_every_film_and_nobody_else() {
    let mut it = Fixture::of(Synthetic { films: 3, tracks: 300, people: 6, ..Synthetic::default() });
    let ada = it.name(it.of_actor(0)[0], "Ada");
    assert!(it.share_named(0, ada) > 0.95);
    assert!((1..6).all(|other| it.share_named(other, ada) == 0.0));
    let verdicts = &it.project.names().unwrap().verdicts;
    assert_eq!(verdicts.iter().filter(|verdict| verdict.confirmed).count(), 1);
}

#[test]
fn inference_never_alters_an_answer() {
    let mut it = Fixture::new();
    let own = it.of_actor(0);
    it.apply(Edit::Name { tracks: it.ids(&own[2..12]), name: "Ada".into() });
    let ada = it.project.person_named("ada").unwrap().id;
    let twin = it.name(own[0], "Twin");
    it.apply(Edit::Reject { tracks: it.ids(&own[1..2]), person: ada });
    it.apply(Edit::Ignore { tracks: it.ids(&own[12..14]) });
    for method in ["auto", "cmlpp-clp", "lgc", "sda"] {
        it.project.set_method(&method.parse().unwrap()).unwrap();
        assert_eq!(it.who(own[0]), Who::Person(twin), "{method}");
        assert_ne!(it.who(own[1]), Who::Person(ada), "{method}");
        assert!(own[2..12].iter().all(|&track| it.who(track) == Who::Person(ada)), "{method}");
        assert_eq!(it.who(own[12]), Who::Ignored, "{method}");
        assert_eq!(it.project.conflicts().unwrap(), [], "{method}");
    }
}

#[test]
fn every_method_names_a_project() {
    let mut it = Fixture::of(Synthetic { tracks: 60, people: 3, ..Synthetic::default() });
    let mut people = Vec::new();
    for actor in 0..3 {
        let name = format!("Actor {actor}");
        it.apply(Edit::Name { tracks: it.ids(&it.of_actor(actor)[..3]), name: name.clone() });
        people.push(it.project.person_named(&name).unwrap().id);
    }
    let mut short = Vec::new();
    for algorithm in castlist_graph::Algorithm::ALL {
        it.project.set_method(&algorithm.name().parse().unwrap()).unwrap();
        assert_eq!(it.reopened().method().unwrap().algorithm(), *algorithm);
        let verdicts = &it.project.names().unwrap().verdicts;
        let inferred = verdicts.iter().zip(&it.truth).filter(|(verdict, _)| !verdict.confirmed);
        let right = inferred.filter(|(verdict, actor)| verdict.who == Who::Person(people[**actor])).count();
        // Chance is 17. The weakest methods, the banded ones, get 44.
        short.extend((right < 42).then(|| format!("{}: {right} of 51", algorithm.name())));
    }
    assert_eq!(short, [""; 0]);
}

#[test]
fn a_must_link_holds_under_every_method() {
    let mut it = Fixture::of(Synthetic { tracks: 60, people: 3, named: 3, ..Synthetic::default() });
    let alone = |&track: &usize| {
        it.project
            .timeline
            .together(0..it.project.tracks().len())
            .all(|pair| pair.0 != track && pair.1 != track)
    };
    let is_open = |&track: &usize| !it.project.names().unwrap().verdicts[track].confirmed;
    let pair = [0, 1].map(|actor| it.of_actor(actor).into_iter().filter(is_open).find(alone).unwrap());
    it.apply(Edit::Same { tracks: it.ids(&pair) });
    for algorithm in castlist_graph::Algorithm::ALL {
        it.project.set_method(&algorithm.name().parse().unwrap()).unwrap();
        assert_eq!(it.who(pair[0]), it.who(pair[1]), "{}", algorithm.name());
    }
}

#[test]
fn a_look_alike_that_is_told_apart_stays_apart() {
    let mut it = Fixture::new();
    let own = it.of_actor(0);
    let ids = it.ids(&own);
    it.apply(Edit::Different { first: ids[0], second: ids[1] });
    let ada = it.name(own[0], "Ada");
    assert_ne!(it.who(own[1]), Who::Person(ada));
    it.apply(Edit::Same { tracks: ids[..2].to_vec() });
    assert_eq!(it.who(own[1]), Who::Person(ada));
}

#[test]
fn groups_merge_and_split() {
    let mut it = Fixture::new();
    let own = it.of_actor(1);
    assert_eq!(it.who(own[0]), it.who(own[5]));
    it.apply(Edit::SplitGroup { tracks: it.ids(&own[..2]), rest: it.ids(&own) });
    assert_eq!(it.who(own[0]), it.who(own[1]));
    assert_ne!(it.who(own[0]), it.who(own[5]));

    let ada = it.name(it.of_actor(0)[0], "Ada");
    let alone = |&track: &usize| {
        it.project
            .timeline
            .together(0..it.project.tracks().len())
            .all(|pair| pair.0 != track && pair.1 != track)
    };
    let stranger = it.of_actor(2).into_iter().find(alone).unwrap();
    it.apply(Edit::Same { tracks: it.ids(&[stranger, it.of_actor(0)[0]]) });
    assert_eq!(it.who(stranger), Who::Person(ada));
}

#[test]
fn one_name_twice_in_a_frame_is_a_conflict_until_it_is_allowed() {
    let mut it = Fixture::new();
    let (left, right) = it.project.timeline.together(0..it.project.tracks().len()).next().unwrap();
    let ada = it.name(left, "Ada");
    it.name(right, "Ada");
    let is_ours = |conflict: &Conflict| matches!(*conflict, Conflict::Twice { person, tracks, .. } if person == ada && tracks == [left, right]);
    assert!(it.project.conflicts().unwrap().iter().any(is_ours));
    it.apply(Edit::Same { tracks: it.ids(&[left, right]) });
    assert_eq!(it.project.conflicts().unwrap(), []);
    let role = it.project.names().unwrap().role(Who::Person(ada)).unwrap();
    let summed: f64 = role.tracks.iter().map(|&track| it.project.tracks()[track].seconds()).sum();
    assert!((summed - role.seconds - it.project.tracks()[left].seconds()).abs() < 1e-6);
}

#[test]
fn renaming_offers_a_merge_and_merging_loses_nothing() {
    let mut it = Fixture::new();
    let own = it.of_actor(0);
    let (ada, typo) = (it.name(own[0], "Zoë  Ada"), it.name(own[1], "Zoe Adda"));
    it.apply(Edit::SetDetails {
        person: typo,
        details: vec![("note".into(), "lead".into()), ("identifier".into(), "Q7259".into())],
    });
    let taken = it.project.apply(&Edit::Rename { person: typo, name: " zoe\u{308} ADA".into() });
    assert!(matches!(taken, Err(Error::NameTaken { by, .. }) if by == ada));

    assert_eq!(it.project.apply(&Edit::Merge { from: ada, into: ada }).unwrap(), None);
    it.apply(Edit::Merge { from: typo, into: ada });
    let [person] = it.project.people() else { panic!("{:?}", it.project.people()) };
    assert_eq!((&*person.name, &*person.note, &*person.identifier), ("Zoë Ada", "lead", "Q7259"));
    assert!(it.project.names().unwrap().verdicts[own[1]].confirmed);
    it.apply(Edit::Rename { person: ada, name: "ZOË ADA".into() });
}

#[test]
fn a_split_track_has_two_pieces_that_take_two_names() {
    let mut it = Fixture::new();
    let whole = it.project.tracks()[0].clone();
    let frame = whole.last - 3;
    let ada = it.name(0, "Ada");
    it.apply(Edit::SplitTrack { track: whole.id, frame });
    let head = it.project.index_of(whole.id).unwrap();
    let tail = it.project.tracks().iter().position(|track| track.first == frame).unwrap();
    let pieces = (&it.project.tracks()[head], &it.project.tracks()[tail]);
    assert_eq!((pieces.0.last + 1, pieces.0.end, pieces.1.last), (frame, pieces.1.start, whole.last));
    assert_eq!((pieces.0.faces.len(), pieces.1.faces.len()), (2, 1));
    let bob = it.name(tail, "Bob");
    assert_eq!((it.who(head), it.who(tail)), (Who::Person(ada), Who::Person(bob)));

    it.project.forget_person(bob).unwrap();
    let kept =
        it.project.tracks().iter().position(|track| (track.first, track.last) == (0, frame - 1)).unwrap();
    assert_eq!(it.who(kept), Who::Person(ada));
    assert!(it.project.thumbnail(&it.project.tracks()[kept], 1).unwrap().is_some());
    assert!(it.project.tracks().iter().all(|track| track.first != frame));
    assert_eq!(it.project.lost_answers(), []);
}

#[test]
fn a_drawn_box_is_a_track_until_it_is_undone() {
    let mut it = Fixture::new();
    let rect = Rect { x: 0.4, y: 0.8, width: 0.1, height: 0.15 };
    it.project.draw(FilmId(1), 0.6, rect, Some("Ada")).unwrap();
    let drawn = it.project.tracks().iter().position(|track| track.is_drawn()).unwrap();
    assert_eq!(it.who(drawn), Who::Person(it.project.person_named("Ada").unwrap().id));
    it.project.undo().unwrap();
    assert_eq!(it.project.tracks().len(), 200);
    assert!(it.project.draw(FilmId(1), 0.6, Rect { x: f32::NAN, ..rect }, None).is_err());
}

#[test]
fn no_question_comes_twice_even_after_a_restart() {
    let mut it = Fixture::new();
    let mut asked = HashSet::new();
    while let Some(question) = it.reopened().questions(1).unwrap().pop() {
        assert!(asked.insert(question.track), "{question:?}");
        if asked.len() % 2 == 0 {
            it.apply(Edit::Skip { track: it.ids(&[question.track])[0] });
        } else {
            it.name(question.track, &format!("Actor {}", it.truth[question.track]));
        }
    }
    assert!(asked.len() >= 6);
}

#[test]
fn appearances_bridge_gaps_and_keep_the_screen_time() {
    let it = Fixture::of(Synthetic { films: 2, tracks: 200, people: 4, named: 4, seed: 1 });
    let all = |gap, min_length| it.project.appearances(Bridging { gap, min_length }).unwrap();
    let seen = |gap| all(gap, 0.0).iter().map(|(_, appearance)| appearance.seconds).sum::<f64>();
    assert!((seen(0.0) - it.project.names().unwrap().named_seconds).abs() < 1e-6);
    assert!((seen(0.0) - seen(8.0)).abs() < 1e-6);
    assert!(all(8.0, 0.0).len() < all(0.0, 0.0).len());
    assert_eq!(all(f64::INFINITY, 0.0).len(), 2 * 4);
    assert!(all(0.0, 5.0).iter().all(|(_, appearance)| appearance.end - appearance.start >= 4.999));
    assert!(it.project.appearances(Bridging { gap: f64::NAN, min_length: 0.0 }).is_err());
}
