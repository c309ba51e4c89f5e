//! A scan that goes on from any saved segment gives what an unbroken scan gives.

use std::ops::ControlFlow;
use std::path::Path;

use castlist_vision::{Engine, Event, GivenBox, Rect, Resume, Scanner, Segment, Settings, ffmpeg, probe};

/// Forty seconds whose colours flip every 2.3, with B-frames and rare key frames.
fn render(path: &Path, coding: &str) {
    let source = "testsrc=s=96x54:r=30000/1001:d=40,negate=enable='lt(mod(t,4.6),2.3)',format=yuv420p";
    let mut command = ffmpeg::command();
    command.args(["-f", "lavfi", "-i", source, "-bf", "2", "-g", "120"]).args(coding.split(' '));
    assert!(command.arg(ffmpeg::url(path)).status().unwrap().success());
}

fn segments(path: &Path, resume: Resume, given: Option<&[GivenBox]>) -> Vec<Segment> {
    let settings = Settings { engine: Engine::Classic, min_face: Some(0.9), ..Settings::default() };
    let mut segments = vec![];
    let mut keep = |event| {
        segments.extend(if let Event::Segment(segment) = event { Some(segment) } else { None });
        ControlFlow::Continue(())
    };
    Scanner::new(&settings)
        .unwrap()
        .scan(&probe(path, None, None).unwrap(), resume, given, &mut keep)
        .unwrap();
    segments
}

#[test]
fn resuming_changes_no_frame_time_or_cut() {
    let folder = tempfile::tempdir().unwrap();
    let forms = [
        ("a.mp4", "-c:v libx264"),
        ("a.mkv", "-c:v libx264 -output_ts_offset 3"),
        ("a.avi", "-c:v mpeg4"),
        ("a.mpg", "-c:v mpeg2video"),
        ("a.ts", "-c:v libx264"),
    ];
    let mut paths = forms.map(|(name, _)| folder.path().join(name)).to_vec();
    paths.iter().zip(forms).for_each(|(path, (_, coding))| render(path, coding));
    paths.push(folder.path().join("joined.ts"));
    std::fs::write(&paths[5], std::fs::read(&paths[4]).unwrap().repeat(2)).unwrap();
    for path in paths {
        let whole = segments(&path, Resume::default(), None);
        let done = whole.len() - 2;
        assert!(whole[done].times[0] > 20.0);
        let rest = segments(&path, whole[done - 1].resume(), None);
        assert_eq!(rest.len(), 2, "{path:?}");
        for (rest, whole) in rest.iter().zip(&whole[done..]) {
            let outline =
                |segment: &Segment| (segment.first_frame, segment.times.len(), segment.cuts.clone());
            assert_eq!(outline(rest), outline(whole), "{path:?}");
            assert!(rest.times.iter().zip(&whole.times).all(|(a, b)| (a - b).abs() < 0.0001), "{path:?}");
        }
    }
}

#[test]
fn given_boxes_become_tracks_exactly_and_end_at_cuts() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mp4");
    render(&path, "-c:v libx264 -t 4");
    let rect = Rect { x: 0.25, y: 0.25, width: 0.25, height: 0.5 };
    let boxes = |track: u32, frames: std::ops::RangeInclusive<u32>| {
        frames.map(move |frame| GivenBox { frame, track, rect })
    };
    let given: Vec<GivenBox> = boxes(7, 50..=80).chain(boxes(3, 13..=13)).collect();
    let tracks = segments(&path, Resume::default(), Some(&given)).remove(0).tracks;
    let spans: Vec<(u32, u32)> = tracks.iter().map(|track| (track.first, track.last)).collect();
    assert_eq!(spans, [(13, 13), (50, 68), (69, 80)]);
    assert!(
        tracks.iter().flat_map(|track| &track.sightings).all(|sighting| sighting.rect.overlap(rect) > 0.999)
    );
}
