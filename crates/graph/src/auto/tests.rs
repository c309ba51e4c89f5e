use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::rows::{add_scaled, normalise};
use crate::testing::seeded;
use crate::{Answers, Data, Error, Labels, Matrix, Method, Rows};

const WIDTH: usize = 128;

fn direction(seed: u64) -> Vec<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut values: Vec<f32> = (0..WIDTH).map(|_| random.random_range(-1.0..1.0)).collect();
    normalise(&mut values);
    values
}

/// Faces of one person have a cosine of about 0.6, and strangers of about 0.
fn face_of(person: usize, track: usize) -> Vec<f32> {
    let mut values = direction(person as u64);
    add_scaled(&mut values, 0.8, &direction(1_000_000 + track as u64));
    values
}

fn face(quality: f32, values: &[f32]) -> Observation<'_> {
    Observation { view: View::Face, quality, values }
}

/// One track for each `(features, quality, seconds)`.
fn namer_for(
    kind: FaceKind,
    faces: impl IntoIterator<Item = (Vec<f32>, f32, f32)>,
    together: &[(usize, usize)],
) -> Namer {
    let mut tracks = Tracks::new(kind);
    for (values, quality, seconds) in faces {
        tracks.push(seconds, None, &[face(quality, &values)]).unwrap();
    }
    tracks.together = together.to_vec();
    Namer::new(tracks).unwrap()
}

fn namer_of(faces: impl IntoIterator<Item = (Vec<f32>, f32, f32)>, together: &[(usize, usize)]) -> Namer {
    namer_for(FaceKind::Centred, faces, together)
}

fn film(people: &[usize], together: &[(usize, usize)]) -> Namer {
    namer_of(people.iter().enumerate().map(|(track, &person)| (face_of(person, track), 1.0, 2.0)), together)
}

/// Three leads take turns for 90 tracks, and ten guests have one track each.
fn episode() -> Vec<usize> {
    (0..90).map(|track| [0, 1, 0, 2, 0, 1][track % 6]).chain(10..20).collect()
}

fn labelled(labels: &[(usize, usize)]) -> Answers {
    Answers { labels: labels.to_vec(), ..Answers::default() }
}

#[test]
fn one_label_names_a_person_and_strangers_stay_unknown() {
    let people = episode();
    let naming = film(&people, &[]).name(&labelled(&[(0, 7), (1, 900)])).unwrap();
    for (track, &person) in people.iter().enumerate() {
        assert_eq!(naming.classes[track], [7, 900].get(person).copied(), "track {track}");
        assert_eq!(naming.groups[track] == naming.groups[3], person == 2);
        assert_eq!(naming.confidences[track] == 1.0, track < 2);
        assert_eq!(naming.confidences[track] > 0.9, person < 2);
    }
}

#[test]
fn tiny_films_are_named() {
    assert_eq!(film(&[], &[]).name(&Answers::default()).unwrap(), Naming::default());
    let one_person = vec![0; 200];
    let ten_people = Vec::from_iter((0..30).map(|track| track % 10));
    for people in [&[0][..], &[0, 0], &[0, 1], &[0, 1, 0, 1, 2], &one_person, &ten_people] {
        let naming = film(people, &[]).name(&labelled(&[(0, 0)])).unwrap();
        assert_eq!(naming.classes, Vec::from_iter(people.iter().map(|&person| (person == 0).then_some(0))));
    }
}

#[test]
fn a_portrait_names_its_person_or_nobody_and_is_never_asked_about() {
    let faces = [(0, 2.0), (1, 2.0), (0, 2.0), (0, 0.0), (5, 0.0)].into_iter().enumerate();
    let namer = namer_of(faces.map(|(track, (person, seconds))| (face_of(person, track), 1.0, seconds)), &[]);
    let answers = labelled(&[(3, 0), (4, 5)]);
    let naming = namer.name(&answers).unwrap();
    assert_eq!(naming.classes[..3], [Some(0), None, Some(0)]);
    assert!(naming.questions.iter().all(|question| question.track == 1));
}

#[test]
fn tracks_in_one_frame_are_two_people_unless_the_user_says_otherwise() {
    let namer = film(&episode(), &[(2, 4)]);
    let named = |answers: Answers| {
        let classes = namer.name(&answers).unwrap().classes;
        classes.iter().filter(|&&class| class == Some(0)).count()
    };
    assert_eq!(named(labelled(&[(0, 0)])), 44);
    assert_eq!(named(Answers { must_links: vec![(4, 2)], ..labelled(&[(0, 0)]) }), 45);
}

#[test]
fn one_correction_splits_look_alikes() {
    let twin = |track: usize| {
        let mut values = face_of(track % 2, track);
        add_scaled(&mut values, 1.7, &direction(99));
        (values, 1.0, 2.0)
    };
    let namer = namer_of((0..40).map(twin), &[]);
    let first = labelled(&[(0, 0)]);
    assert_eq!(namer.name(&first).unwrap().classes, vec![Some(0); 40]);
    for (answers, other) in [
        (labelled(&[(0, 0), (1, 1)]), Some(1)),
        (Answers { rejected: vec![(1, 0)], ..first.clone() }, None),
        (Answers { cannot_links: vec![(0, 1)], ..first.clone() }, None),
    ] {
        assert_eq!(namer.name(&answers).unwrap().classes, [Some(0), other].repeat(20), "{answers:?}");
    }
}

#[test]
fn rejecting_one_track_leaves_the_person_the_rest() {
    let (people, first) = (episode(), labelled(&[(0, 0)]));
    let namer = film(&people, &[]);
    for track in (2..90).step_by(2) {
        for answers in [
            Answers { rejected: vec![(track, 0)], ..first.clone() },
            Answers { cannot_links: vec![(0, track)], ..first.clone() },
        ] {
            let classes = namer.name(&answers).unwrap().classes;
            assert_eq!(classes[track], None);
            assert!(classes.iter().flatten().count() >= 43, "{answers:?}");
        }
    }
}

#[test]
fn a_track_split_off_a_group_leaves_the_rest_together() {
    let cannot_links = (2..90).step_by(2).map(|track| (0, track)).collect();
    let groups = film(&episode(), &[]).name(&Answers { cannot_links, ..Answers::default() }).unwrap().groups;
    assert!((2..90).step_by(2).all(|track| groups[track] == groups[2] && groups[track] != groups[0]));
}

#[test]
fn a_person_who_is_tracked_twice_loses_only_that_track() {
    let classes = film(&[0, 0, 0, 0, 0, 1, 1, 2], &[(2, 3)]).name(&labelled(&[(4, 0)])).unwrap().classes;
    assert_eq!(classes[..5].iter().flatten().count(), 4);
}

#[test]
fn a_must_link_carries_a_name_to_another_look() {
    let answers = Answers { must_links: vec![(2, 3)], ..labelled(&[(0, 0)]) };
    let (people, naming) = (episode(), film(&episode(), &[]).name(&answers).unwrap());
    assert!(
        people.iter().zip(naming.classes).all(|(person, class)| class.is_some() == [0, 2].contains(person))
    );
}

#[test]
fn questions_go_by_screen_time_and_pass_over_skipped_people() {
    let people: Vec<usize> = episode().into_iter().chain([0; 300]).collect();
    let (namer, mut answers) = (film(&people, &[]), Answers::default());
    let first = |answers: &Answers, skipped: &[usize]| {
        namer.name(&Answers { skipped: skipped.to_vec(), ..answers.clone() }).unwrap().questions[0]
    };
    assert_eq!(people[first(&answers, &[2]).track], 1);
    for (person, seconds) in [690.0, 60.0, 30.0].into_iter().enumerate() {
        let question = first(&answers, &[]);
        assert_eq!(question, Inquiry { ask: Prompt::Who, seconds, worthwhile: true, ..question });
        assert_eq!(people[question.track], person);
        answers.labels.push((question.track, person));
    }
    assert!(!first(&answers, &[]).worthwhile);
}

#[test]
fn a_poor_face_takes_a_name_only_on_evidence() {
    let people = episode();
    let good = people.iter().enumerate().map(|(track, &person)| (face_of(person, track), 1.0, 2.0));
    let blurred = |person: usize, track: usize| {
        let mut values = direction(person as u64);
        add_scaled(&mut values, 1.6, &direction(2_000_000 + track as u64));
        (values, 0.3, 2.0)
    };
    let poor = (0..40).map(|track| blurred(if track < 12 { track % 3 } else { 500 + track }, track));
    let classes = namer_of(good.chain(poor), &[]).name(&labelled(&[(0, 0), (1, 1)])).unwrap().classes;
    assert_eq!(classes[100..], [[Some(0), Some(1), None].repeat(4), vec![None; 28]].concat());
}

#[test]
fn new_labels_on_a_misnamed_person_take_their_other_faces_along() {
    let people = episode();
    let answers = labelled(&[(0, 0), (1, 0), (5, 1), (7, 1), (11, 1)]);
    let classes = film(&people, &[]).name(&answers).unwrap().classes;
    for track in 2..100 {
        assert_eq!(classes[track], Some(people[track]).filter(|&person| person < 2), "track {track}");
    }
}

/// Two people in shot and reverse shot, each in turn seen from behind, and at the end the same in another film.
fn dialogue() -> Namer {
    let mut tracks = Tracks::new(FaceKind::Centred);
    for track in 0..42 {
        let (shot, person) = (track / 2, track % 2);
        let (values, setup, is_back) =
            (face_of(person, track), direction(700 + shot as u64 % 2), shot % 2 != person);
        let mut clothes = direction(800 + person as u64);
        add_scaled(&mut clothes, 0.2, &direction(900 + track as u64));
        let mut seen = vec![
            Observation { view: View::Clothes, quality: 1.0, values: &clothes },
            Observation { view: View::Setup, quality: 1.0, values: &setup },
        ];
        seen.extend((!is_back).then(|| face(1.0, &values)));
        let head =
            Some(HeadBox { x: 0.3 + 0.4 * person as f32, y: 0.3, size: if is_back { 0.5 } else { 0.25 } });
        tracks
            .push(2.0, Some(Position { film: u32::from(track >= 40), shot: shot as u32, head }), &seen)
            .unwrap();
    }
    tracks.together.extend((0..21).map(|shot| (2 * shot, 2 * shot + 1)));
    Namer::new(tracks).unwrap()
}

#[test]
fn backs_are_named_by_their_scene_but_not_in_another_film() {
    let classes = dialogue().name(&labelled(&[(0, 0), (3, 1)])).unwrap().classes;
    assert_eq!(classes[..40], [Some(0), Some(1)].repeat(20));
    assert_eq!(classes[40..], [Some(0), None]);
}

#[test]
fn one_answer_names_every_return_of_a_set_up() {
    let mut tracks = Tracks::new(FaceKind::Centred);
    for shot in 0..12 {
        let setup = direction(shot as u64 % 3);
        let position = Position { film: 0, shot, head: Some(HeadBox { x: 0.5, y: 0.3, size: 0.3 }) };
        tracks
            .push(2.0, Some(position), &[Observation { view: View::Setup, quality: 1.0, values: &setup }])
            .unwrap();
    }
    let namer = Namer::new(tracks).unwrap();
    assert_eq!(namer.name(&labelled(&[(3, 7)])).unwrap().classes, [Some(7), None, None].repeat(4));
}

/// Faces with a large part in common, as from a model that was not trained to spread people out.
fn off_centre(people: &[usize], first: usize) -> Matrix {
    let faces = people.iter().enumerate().flat_map(|(track, &person)| face_of(person, first + track));
    Matrix::new(faces.map(|value| value + 0.4).collect(), WIDTH).unwrap()
}

#[test]
fn three_people_are_told_apart_by_a_model_to_which_strangers_are_alike() {
    for turns in
        [&[0, 1, 2][..], &[0, 1, 2, 0, 1, 0], &[0, 1, 2, 0, 0, 0, 0, 0], &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]]
    {
        let people = Vec::from_iter((0..48).map(|track| turns[track % turns.len()]));
        let faces = off_centre(&people, 0);
        let namer =
            namer_for(FaceKind::Embeddings, faces.view().iter().map(|face| (face.to_vec(), 1.0, 2.0)), &[]);
        let wanted = Vec::from_iter(people.iter().map(|&person| (person < 2).then_some(person)));
        assert_eq!(namer.name(&labelled(&[(0, 0), (1, 1)])).unwrap().classes, wanted, "{turns:?}");
    }
}

#[test]
fn a_view_of_noise_gets_no_weight() {
    let people = episode();
    let rows =
        |face: &dyn Fn(usize) -> Vec<f32>| Matrix::new((0..200).flat_map(face).collect(), WIDTH).unwrap();
    let (left, noise) =
        (rows(&|row| face_of(people[row / 2], row)), rows(&|row| direction(5000 + row as u64)));
    let (tracks, given) = (
        Vec::from_iter((0..200).map(|row| row / 2)),
        Vec::from_iter((0..200).map(|row| (row == 0).then_some(0))),
    );
    let data = Data { views: &[left.view(), noise.view()], tracks: Some(&tracks), ..Data::default() };
    let result =
        Method::default().propagate(&data, &Labels { classes: 1, given: &given, denied: &[] }).unwrap();
    assert!(result.view_weights[1] < 0.05, "{:?}", result.view_weights);
    assert_eq!(result.classes.iter().flatten().count(), 90);
}

#[test]
fn new_rows_are_recognised_and_strangers_are_not() {
    let (known, new) =
        (off_centre(&Vec::from_iter((0..120).map(|track| track % 12)), 0), off_centre(&[1, 0, 5, 77], 500));
    let (views, given) = ([known.view()], Vec::from_iter((0..120).map(|row| (row < 2).then_some(row))));
    let labels = Labels { classes: 2, given: &given, denied: &[] };
    let predictor = Method::default()
        .fit(&Data { views: &views, ..Data::default() }, &labels)
        .unwrap()
        .predictor
        .unwrap();
    let scores = predictor.predict(&[new.view()], &views, Rows::new(&[], 1).unwrap(), 2).unwrap();
    assert_eq!(scores.values(), [0.0, 0.99, 0.99, 0.0, 0.0, 0.0, 0.0, 0.0]);
}

#[test]
fn pixels_are_named_whatever_the_light_and_the_way_a_face_looks() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut tracks = Tracks::new(FaceKind::Crops { columns: 31 });
    for track in 0..60 {
        let (blocks, light) = (direction(track % 6), random.random_range(0.4..1.0));
        let mut crop = || -> Vec<f32> {
            let grey = |at: usize| {
                let x = if track % 12 < 6 { at % 31 } else { 30 - at % 31 };
                light * (128.0 + 600.0 * blocks[at / 31 / 4 * 8 + x / 4] + random.random_range(-25.0..25.0))
            };
            (0..41 * 31).map(grey).collect()
        };
        tracks.push(1.0, None, &[face(1.0, &crop()), face(1.0, &crop())]).unwrap();
    }
    let naming = Namer::new(tracks).unwrap().name(&labelled(&[(0, 0), (1, 1), (2, 2)])).unwrap();
    assert_eq!(naming.classes, [Some(0), Some(1), Some(2), None, None, None].repeat(10));
}

#[test]
fn bad_input_is_refused() {
    let mut tracks = Tracks::new(FaceKind::Centred);
    assert_eq!(tracks.push(1.0, None, &[face(1.0, &[1.0, f32::NAN])]), Err(Error::NotFinite { row: 0 }));
    assert_eq!(tracks.push(1.0, None, &[face(1.0, &[1.0, 0.0])]), Ok(0));
    assert!(tracks.push(1.0, None, &[face(1.0, &[1.0])]).is_err());
    assert!(tracks.push(1.0, None, &[face(f32::NAN, &[1.0, 0.0])]).is_err());
    assert!(tracks.push(-1.0, None, &[]).is_err());
    assert!(Namer::new(Tracks { together: vec![(0, 1)], ..tracks.clone() }).is_err());
    assert!(Namer::new(tracks).unwrap().name(&labelled(&[(1, 0)])).is_err());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_answer_holds_however_the_answers_conflict(
        lists in prop::array::uniform5(prop::collection::vec((0usize..30, 0usize..30), 0..8)),
        ignored in prop::collection::vec(0usize..30, 0..4),
        qualities in prop::collection::vec(0f32..1.0, 30),
    ) {
        let [labels, rejected, same, different, together] = lists;
        let classes = |pairs: Vec<(usize, usize)>| pairs.into_iter().map(|(track, class)| (track, class % 3)).collect();
        let answers = Answers { labels: classes(labels), rejected: classes(rejected), must_links: same, cannot_links: different, ignored, skipped: Vec::new() };
        let namer = namer_of((0..30).map(|track| (face_of(track % 4, track), qualities[track], 1.0)), &together);
        let naming = namer.name(&answers)?;
        let given = |track: usize| answers.labels.iter().rfind(|label| label.0 == track).map(|label| label.1);
        let linked = |track: usize| answers.must_links.iter().any(|&(a, b)| a == track || b == track);
        for track in 0..30 {
            let (class, confidence) = (naming.classes[track], naming.confidences[track]);
            prop_assert!(given(track).is_none() || class == given(track));
            prop_assert!(class.map_or(confidence == 0.0, |_| (0.5..=1.0).contains(&confidence)));
            prop_assert!(given(track).is_some() || class.is_none_or(|class| !answers.rejected.contains(&(track, class))));
            prop_assert!(given(track).is_some() || !answers.ignored.contains(&track) || class.or(naming.groups[track]).is_none());
        }
        for &(a, b) in answers.cannot_links.iter().chain(&together).filter(|(a, b)| a != b) {
            let said = [a, b].iter().all(|&track| given(track).is_some() || linked(track));
            prop_assert!(said || naming.classes[a].is_none() || naming.classes[a] != naming.classes[b]);
            prop_assert!(said || naming.groups[a].is_none() || naming.groups[a] != naming.groups[b]);
        }
        for question in &naming.questions {
            prop_assert!(given(question.track).is_none() && !answers.ignored.contains(&question.track));
        }
    }
}
