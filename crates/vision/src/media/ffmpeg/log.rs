//! FFmpeg's error messages, as of the moment at which they are asked for.

use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

/// A line of our own in the pipe. When the reader reaches it, it has seen everything written before.
const QUESTION: &str = "\0";

pub(super) struct Log(Mutex<(PipeWriter, Receiver<String>)>);

impl Log {
    /// Also returns where FFmpeg is to write. `file_prefix` is taken off its messages.
    pub fn new(file_prefix: String) -> io::Result<(Self, PipeWriter)> {
        let ((messages, writer), (answer, answers)) = (io::pipe()?, channel());
        thread::spawn(move || {
            // The first, which tends to hold the cause, and the latest.
            let mut complaints: Vec<String> = Vec::new();
            for line in BufReader::new(messages).split(b'\n').map_while(io::Result::ok) {
                let line = String::from_utf8_lossy(&line);
                if line == QUESTION {
                    let _ = answer.send(complaints.join("; "));
                } else if let Some(message) = plain_message(&line, &file_prefix) {
                    complaints.truncate(1);
                    complaints.push(message.into());
                    complaints.dedup();
                }
            }
        });
        Ok((Self(Mutex::new((writer.try_clone()?, answers))), writer))
    }

    pub fn complaint(&self) -> Option<String> {
        let (pipe, answers) = &mut *self.0.lock().expect("no panic under the lock");
        // One write, so that none of FFmpeg's falls inside it.
        pipe.write_all(format!("\n{QUESTION}\n").as_bytes()).ok()?;
        answers.recv().ok().filter(|complaints| !complaints.is_empty())
    }
}

/// A log line without its `[h264 @ 0x…]`, of which it may have several, or its file name.
fn plain_message<'a>(line: &'a str, file_prefix: &str) -> Option<&'a str> {
    let mut message = line;
    while message.starts_with('[') {
        message = message.split_once("] ")?.1;
    }
    let message = message.trim().trim_start_matches(file_prefix);
    (!message.is_empty() && !message.starts_with("Last message repeated")).then_some(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_counts_as_soon_as_it_is_written() {
        let (log, mut ffmpeg) = Log::new("file:a.mp4: ".into()).unwrap();
        assert_eq!(log.complaint(), None);
        writeln!(ffmpeg, "file:a.mp4: cause").unwrap();
        for number in 0..200 {
            writeln!(ffmpeg, "[h264 @ 0x1] fault {number}").unwrap();
            assert_eq!(log.complaint(), Some(format!("cause; fault {number}")));
        }
    }
}
