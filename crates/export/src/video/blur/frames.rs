//! Every frame of a film with its time, both eyes in one picture.

use std::io::ErrorKind;

use castlist_vision::ffmpeg::{self, Nut, Running};
use castlist_vision::{Eye, Film, Layout, Packing, Settings};

use crate::error::{Error, Result};

pub(super) struct FrameSource<'a> {
    film: &'a Film,
    graph: String,
    /// Even. The eyes lie in it as [`Film::share_of`] says.
    pub size: (usize, usize),
    pub pixel_aspect: (u32, u32),
}

impl<'a> FrameSource<'a> {
    pub fn whole(film: &'a Film) -> Self {
        Self::shrunk(film, 1.0)
    }

    /// Upright and in SDR, at `scale` times the stored size.
    pub fn shrunk(film: &'a Film, scale: f32) -> Self {
        let even = |length: u32| ((length as f32 * scale).round() as u32).max(2).next_multiple_of(2);
        if !matches!(film.layout.packing, Packing::TwoFiles | Packing::Multiview) {
            let (width, height) = (even(film.stored_size().0), even(film.stored_size().1));
            let graph = Film { layout: Layout::FLAT, width, height, ..film.clone() }.display_graph(Eye::Left);
            return Self {
                film,
                graph,
                size: (width as usize, height as usize),
                pixel_aspect: film.pixel_aspect(),
            };
        }
        let (width, height, half_frame) = (even(film.width), even(film.height), 0.5 / film.rate.per_second());
        let [left, right] =
            [Eye::Left, Eye::Right].map(|eye| Film { width, height, ..film.clone() }.display_graph(eye));
        // Unlike hstack, overlay keeps to the left eye's times. It takes the latest right frame: make that the nearest.
        let graph = format!(
            "{left},pad=2*iw[left];{right},settb=AVTB,setpts=PTS-{half_frame:.6}/TB[right];\
             [left][right]overlay=x={width}:eof_action=pass"
        );
        Self { film, graph, size: (2 * width as usize, height as usize), pixel_aspect: (1, 1) }
    }

    /// Visits each frame's time, from the first frame's, and its YUV 4:2:0 planes.
    pub fn each_frame(&self, visit: &mut dyn FnMut(f64, Vec<u8>) -> Result<()>) -> Result<()> {
        let mut command = ffmpeg::command();
        self.film.add_input(&mut command, 0.0);
        command.arg("-filter_complex").arg(format!("{},format=yuv420p[frames]", self.graph));
        command.args(["-map", "[frames]"]).args(ffmpeg::fps_mode("passthrough"));
        // The offset keeps the earliest time positive, as NUT requires.
        let muxing = "-c:v rawvideo -enc_time_base 1/360000 -map_metadata -1 -map_chapters -1 -write_index 0 \
                      -output_ts_offset 1000 -avioflags direct -f nut -";
        command.args(muxing.split(' '));
        let path = &self.film.path;
        let failure = |why: String| Error::Render(format!("cannot decode {}: {why}", path.display()));
        let mut nut = Nut::new(Running::start(&mut command, path, Settings::default().stall_seconds)?);
        let mut origin = None;
        loop {
            let mut planes = vec![0; self.size.0 * self.size.1 * 3 / 2];
            match nut.next_frame().and_then(|frame| nut.read(&frame, &mut planes).map(|()| frame.time)) {
                Ok(time) => visit(time - *origin.get_or_insert(time), planes)?,
                Err(fault) if fault.kind() == ErrorKind::UnexpectedEof => break,
                Err(fault) => return Err(failure(fault.to_string())),
            }
        }
        match nut.source().finish()?.success() && origin.is_some() {
            true => Ok(()),
            false => Err(failure(nut.source().complaint().unwrap_or("it has no frames".into()))),
        }
    }
}
