//! The formats, and what an interface needs to know of each.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

macro_rules! formats {
    ($($variant:ident $id:literal $suffix:literal $title:literal $description:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Format {
            $(#[doc = $description] $variant,)*
        }

        impl Format {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in `--format`.
            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }

            /// The end of its usual file name.
            pub fn suffix(self) -> &'static str {
                match self { $(Self::$variant => $suffix,)* }
            }

            pub fn title(self) -> &'static str {
                match self { $(Self::$variant => $title,)* }
            }

            pub fn description(self) -> &'static str {
                match self { $(Self::$variant => $description,)* }
            }
        }
    };
}

formats! {
    Appearances "appearances"  ".appearances.csv"   "Appearances" "Who is on screen from when to when (CSV)"
    ScreenTime  "screen-time"  ".screen-time.csv"   "Screen time" "Seconds per person and film (CSV)"
    Together    "together"     ".together.csv"      "Who with whom" "Seconds that each pair shares (CSV)"
    Faces       "faces"        ".faces.csv"         "Faces" "Every face in every frame, with its box (CSV)"
    Json        "json"         ".json"              "Everything" "People, films, tracks, appearances and answers (JSON)"
    Report      "html"         ".html"              "Report" "One page with portraits, screen time and the timeline"
    WebVtt      "vtt"          ".cast.vtt"          "WebVTT" "Names as subtitles, for the web"
    Srt         "srt"          ".cast.srt"          "SRT" "Names as subtitles, for any player"
    Elan        "elan"         ".cast.eaf"          "ELAN" "A tier per person"
    Otio        "otio"         ".cast.otio"         "OpenTimelineIO" "The film with markers, and a track per person"
    Edl         "edl"          ".cast.edl"          "DaVinci Resolve" "Timeline markers as an EDL"
    Fcpxml      "fcpxml"       ".cast.fcpxml"       "Final Cut Pro" "The film with a keyword per person"
    Premiere    "premiere"     ".premiere.xml"      "Premiere Pro" "A sequence with markers (FCP7 XML)"
    Avid        "avid"         ".avid.txt"          "Avid Media Composer" "Markers as text"
    Mot         "mot"          ".mot.txt"           "MOTChallenge" "Boxes by frame, with a table of names beside them"
    Coco        "coco"         ".coco.json"         "COCO" "Boxes by frame, a category per person"
    Cvat        "cvat"         ".cvat.xml"          "CVAT" "Tracks in CVAT for video 1.1"
    LabelStudio "label-studio" ".label-studio.json" "Label Studio" "A task per film, with tracks as predictions"
    Crops       "crops"        "-crops"             "Face crops" "A folder of pictures per person"
    Video       "video"        ".named.mp4"         "Video with names" "A copy of the film with named boxes drawn"
    Cut         "cut"          ".cut.mp4"           "One person's cut" "A person's appearances, one after another"
}

impl Format {
    /// Without the dot; `None` for a format that is a folder.
    pub fn extension(self) -> Option<&'static str> {
        self.suffix().rsplit_once('.').map(|(_, extension)| extension)
    }

    /// Whether a file of this format holds only one film.
    pub fn per_film(self) -> bool {
        use Format::*;
        self.has_timecode() || matches!(self, WebVtt | Srt | Elan | Mot | Coco | Cvat | Video)
    }

    /// Whether the film's own file must be at hand.
    pub fn needs_video(self) -> bool {
        matches!(self, Self::Video | Self::Cut)
    }

    pub fn needs_person(self) -> bool {
        self == Self::Cut
    }

    /// Whether it lists appearances, and so follows the gap and the minimum length.
    pub fn has_appearances(self) -> bool {
        use Format::*;
        !matches!(self, Faces | Mot | Coco | Cvat | LabelStudio | Crops | Video)
    }

    pub fn has_timecode(self) -> bool {
        use Format::*;
        matches!(self, Otio | Edl | Fcpxml | Premiere | Avid)
    }

    /// The format that a file's name implies: `a.srt`, `faces.csv`, `a.coco.json`, but not `a.csv`.
    pub fn for_path(path: &Path) -> Option<Self> {
        let name = format!(".{}", path.file_name()?.to_string_lossy().to_lowercase());
        let by_suffix = Self::ALL.iter().filter(|format| name.ends_with(format.suffix()));
        let extension = name.rsplit('.').next();
        let mut by_extension = Self::ALL.iter().filter(|format| format.extension() == extension);
        let only = by_extension.next().filter(|_| by_extension.next().is_none());
        by_suffix.max_by_key(|format| format.suffix().len()).or(only).copied()
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let id = match &*text.to_lowercase().replace('_', "-") {
            "webvtt" => "vtt".into(),
            "eaf" => "elan".into(),
            "report" => "html".into(),
            id => id.to_owned(),
        };
        Self::ALL.iter().copied().find(|format| format.id() == id).ok_or_else(|| {
            let ids: Vec<_> = Self::ALL.iter().map(|format| format.id()).collect();
            format!("{text:?} is not a format: use {}", ids.join(", "))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.id())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_is_found_by_its_id_and_its_usual_name() {
        for &format in Format::ALL {
            assert_eq!(format.id().parse(), Ok(format));
            assert_eq!(Format::for_path(Path::new(&format!("film{}", format.suffix()))), Some(format));
        }
        assert_eq!(Format::for_path(Path::new("out/A.SRT")), Some(Format::Srt));
        assert_eq!(Format::for_path(Path::new("faces.csv")), Some(Format::Faces));
        assert_eq!(["a.csv", "a.mp4", "a"].map(|name| Format::for_path(Path::new(name))), [None; 3]);
    }
}
