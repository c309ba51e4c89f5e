//! From stored frames to the picture that a viewer sees: one eye, upright, with square pixels, in SDR.

use std::sync::Arc;

use super::colour::ColourMatrix;
use super::ffmpeg::{self, Running};
use crate::picture::{EyeView, Picture, even};
use crate::{Coding, Error, Eye, Film, Packing, Rect, Result, Settings};

/// Without an index a seek may land anywhere between key frames, so decoding starts this much earlier.
pub(super) const RUN_UP_SECONDS: f64 = 12.0;

/// Touches only the frames that are marked as interlaced, and gives one frame for one.
pub(super) const DEINTERLACE: &str = "yadif=mode=send_frame:deint=interlaced";

impl Film {
    /// A `-filter_complex` chain, without an output label, from [`Self::add_input`] to one eye as displayed.
    /// Its frames are in limited range, and tagged with the film's matrix.
    pub fn display_graph(&self, eye: Eye) -> String {
        self.display_graph_in(eye, self.coding.matrix)
    }

    /// [`Self::display_graph`] with the colours converted to `matrix`.
    pub fn display_graph_in(&self, eye: Eye, matrix: ColourMatrix) -> String {
        self.eye_graph(eye, (self.width as usize, self.height as usize), matrix)
    }

    /// The frame on screen at `time`, at most `max_width` pixels wide.
    pub fn frame_jpeg(&self, time: f64, eye: Eye, max_width: u32) -> Result<Vec<u8>> {
        let view = self.frame_view(time, eye, max_width)?;
        Ok(view.whole_jpeg(f32::INFINITY, 88))
    }

    pub(crate) fn frame_view(&self, time: f64, eye: Eye, max_width: u32) -> Result<EyeView> {
        let scale = (max_width as f32 / self.width as f32).min(1.0);
        let [width, height] = [self.width, self.height].map(|length| even(length as f32 * scale));
        // Times are rounded on their way here, so aim a little before the frame.
        let target = (time - 0.45 / self.rate.per_second()).max(0.0);
        let from = if self.coding.indexed { target } else { (target - RUN_UP_SECONDS).max(0.0) };
        let eye = self.eye_graph(eye, (width, height), self.coding.matrix);
        let graph = format!("{eye},trim=start={:.6}", target - from);
        let mut command = ffmpeg::command();
        self.add_input(&mut command, from);
        command.args(["-filter_complex", &graph]).args(ffmpeg::fps_mode("passthrough"));
        command.args("-an -frames:v 1 -pix_fmt yuv420p -f rawvideo -".split(' '));
        let running = Running::start(&mut command, &self.path, Settings::default().stall_seconds)?;
        let failure = |why| Error::Decode { path: self.path.clone(), why };
        let planes = running.collect()?.map_err(failure)?;
        if planes.len() != Picture::bytes(width, height) {
            return Err(failure(format!("it has no frame at {time:.3} s")));
        }
        Ok(EyeView::whole(Picture::new(width, height, planes, None).with_matrix(self.coding.matrix)))
    }

    /// One view for each eye of a frame that holds both, and is stored at this size.
    pub(crate) fn views(&self, frame: Picture, (width, height): (usize, usize)) -> Vec<EyeView> {
        let picture = Arc::new(frame.with_matrix(self.coding.matrix));
        let eyes = [Eye::Left, Eye::Right].into_iter().take(1 + usize::from(self.layout.is_stereo()));
        eyes.map(|eye| self.share_of(eye).scaled(width as f32, height as f32))
            .map(|stored| EyeView::new(Arc::clone(&picture), stored, self.width as f32, self.height as f32))
            .collect()
    }

    fn eye_graph(&self, eye: Eye, size: (usize, usize), matrix: ColourMatrix) -> String {
        let (source, coding) = self.source(eye);
        let crop = match self.layout.packing {
            Packing::SideBySide | Packing::TopBottom => {
                let Rect { x, y, width, height } = self.share_of(eye);
                format!("crop=iw*{width}:ih*{height}:iw*{x}:ih*{y},")
            }
            _ => String::new(),
        };
        format!("{source}{DEINTERLACE},{crop}{}", to_sdr(coding, size, matrix, "bicubic"))
    }

    /// The start of a filter chain on the stream that holds an eye.
    pub(super) fn source(&self, eye: Eye) -> (String, &Coding) {
        let stream = self.coding.stream;
        let (label, coding) = match (self.layout.packing, self.coding.right.as_deref()) {
            (Packing::TwoFiles, Some(right)) if eye == Eye::Right => (format!("1:{}", right.stream), right),
            (Packing::Multiview, _) => {
                (format!("0:{stream}:vidx:{}", u8::from(self.is_second(eye))), &self.coding)
            }
            _ => (format!("0:{stream}"), &self.coding),
        };
        // From FFmpeg 7.1 the scaler refuses tags that are zero, reserved or merely rare.
        let matrix = if coding.hdr.is_some() { ColourMatrix::Bt2020 } else { coding.matrix };
        (format!("[{label}]{},", tags(matrix)), coding)
    }

    /// Where an eye lies in a frame that holds both, in fractions. Separate streams are put side by side.
    pub fn share_of(&self, eye: Eye) -> Rect {
        let whole = Rect { x: 0.0, y: 0.0, width: 1.0, height: 1.0 };
        let offset = |second: bool| if second { 0.5 } else { 0.0 };
        match self.layout.packing {
            Packing::Flat => whole,
            Packing::SideBySide => Rect { x: offset(self.is_second(eye)), width: 0.5, ..whole },
            Packing::TopBottom => Rect { y: offset(self.is_second(eye)), height: 0.5, ..whole },
            Packing::TwoFiles | Packing::Multiview => {
                Rect { x: offset(eye == Eye::Right), width: 0.5, ..whole }
            }
        }
    }

    fn is_second(&self, eye: Eye) -> bool {
        (eye == Eye::Right) != self.layout.right_first
    }
}

/// A filter that tags frames as SDR in `matrix`, or with the matrix that they have if it is unknown.
fn tags(matrix: ColourMatrix) -> String {
    let primaries = if matrix == ColourMatrix::Bt2020 { "bt2020" } else { "bt709" };
    let name = if matrix == ColourMatrix::Unknown { "auto" } else { matrix.name() };
    format!("setparams=color_primaries={primaries}:color_trc=bt709:colorspace={name}")
}

/// Filters that give square pixels of the given size in `matrix`, with HDR tone-mapped.
///
/// The curve is a look-up table because `zscale` is missing from many builds, and far slower.
pub(super) fn to_sdr(
    coding: &Coding,
    (width, height): (usize, usize),
    matrix: ColourMatrix,
    scaler: &str,
) -> String {
    let scale = format!("scale={width}:{height}:flags={scaler}");
    let nits = match coding.hdr.as_deref() {
        None if matrix == coding.matrix || matrix == ColourMatrix::Unknown => {
            return format!("{scale}:out_range=tv,setsar=1");
        }
        None => {
            let (from, to) = (coding.matrix.scale_name(), matrix.scale_name());
            return format!(
                "{scale}:in_color_matrix={from}:out_color_matrix={to}:out_range=tv,{},setsar=1",
                tags(matrix)
            );
        }
        Some("smpte2084") => {
            "st(0,pow(min(val/maxval,1),1/78.84375));10000*pow(max(ld(0)-0.8359375,0)/(18.8515625-18.6875*ld(0)),6.277395)"
        }
        Some(_hlg) => {
            "st(0,val/maxval);\
             1000*pow(if(lt(ld(0),0.5),ld(0)*ld(0)/3,(exp((ld(0)-0.55991073)/0.17883277)+0.28466892)/12),1.2)"
        }
    };
    // Linear up to half of reference white (203 nits), then a shoulder that never quite reaches 1.
    let curve = format!("'st(1,({nits})/203);maxval*pow(if(lt(ld(1),0.5),ld(1),1-0.25/ld(1)),1/2.4)'");
    // Part of the way from BT.2020 to BT.709 primaries: the matrix is meant for linear light.
    let gamut = "rr=1.5:rg=-0.45:rb=-0.05:gr=-0.11:gg=1.12:gb=-0.01:br=-0.02:bg=-0.09:bb=1.11";
    let matrix = if matrix == ColourMatrix::Unknown { ColourMatrix::Bt601 } else { matrix };
    format!(
        "{scale}:in_color_matrix=bt2020,format=gbrp10le,lutrgb=r={curve}:g={curve}:b={curve},\
         colorchannelmixer={gamut},scale=out_color_matrix={}:out_range=tv,format=yuv420p,{},setsar=1",
        matrix.scale_name(),
        tags(matrix),
    )
}
