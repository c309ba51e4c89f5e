//! Decoding on a graphics card.

use super::ffmpeg::{self, Running};
use crate::{Film, Result};

impl Film {
    /// Decodes with FFmpeg's `-hwaccel name` from now on, if that works for the first frames. Otherwise a note
    /// says why not. `auto` is the first kind that works.
    pub fn use_hwaccel(&mut self, name: &str, stall_seconds: f64) {
        let offered = ffmpeg::hardware_decoders().unwrap_or_default();
        let mut why = format!(
            "this FFmpeg offers {}",
            if offered.is_empty() { "none".into() } else { offered.join(", ") }
        );
        for kind in offered.iter().filter(|&kind| name == "auto" || name == kind) {
            self.coding.hwaccel = Some(kind.clone());
            match self.complaint_at_start(stall_seconds) {
                Ok(None) => return,
                Ok(Some(complaint)) => why = complaint,
                Err(error) => why = error.to_string(),
            }
        }
        self.coding.hwaccel = None;
        self.notes.push(format!(
            "it is decoded on the processor, since --hwaccel {name} does not work here ({why})"
        ));
    }

    fn complaint_at_start(&self, stall_seconds: f64) -> Result<Option<String>> {
        let mut command = ffmpeg::command();
        self.add_input(&mut command, 0.0);
        command
            .arg("-map")
            .arg(format!("0:{}", self.coding.stream))
            .args("-frames:v 4 -f framecrc -".split(' '));
        let mut running = Running::start(&mut command, &self.path, stall_seconds)?;
        let _ = std::io::copy(&mut running, &mut std::io::sink());
        let status = running.finish()?;
        // Some faults only make FFmpeg complain and go on without the card.
        Ok(running.complaint().or((!status.success()).then(|| status.to_string())))
    }
}
