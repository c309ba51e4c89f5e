//! The formats, and what an interface needs to know of each.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::error::Error;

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
    People      "people"       ".people.csv"        "People" "Every person in every frame, with their box (CSV)"
    Shots       "shots"        ".shots.csv"         "Shots" "Every shot with its people and scale (CSV)"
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
    Selects     "selects"      ".selects.otio"      "Selects" "The chosen shots as one timeline (OpenTimelineIO)"
    SelectsFcpxml "selects-fcpxml" ".selects.fcpxml" "Selects for Final Cut Pro" "The same timeline as FCPXML"
    SelectsEdl  "selects-edl"  ".selects.edl"       "Selects as an EDL" "The same timeline as CMX 3600"
    Mot         "mot"          ".mot.txt"           "MOTChallenge" "Boxes by frame, with a table of names beside them"
    Coco        "coco"         ".coco.json"         "COCO" "Boxes by frame, a category per person"
    Cvat        "cvat"         ".cvat.xml"          "CVAT" "Tracks in CVAT for video 1.1"
    LabelStudio "label-studio" ".label-studio.json" "Label Studio" "A task per film, with tracks as predictions"
    Crops       "crops"        "-crops"             "Face crops" "A folder of pictures per person"
    Video       "video"        ".named.mp4"         "Video with names" "A copy of the film with named boxes drawn"
    Cut         "cut"          ".cut.mp4"           "Cut" "A person's appearances or the chosen shots, one after another"
    Blur        "blur"         ".blurred.mp4"       "Blurred copy" "A copy of the film in which heads are hidden"
}

impl Format {
    /// Without the dot; `None` for a format that is a folder.
    pub fn extension(self) -> Option<&'static str> {
        self.suffix().rsplit_once('.').map(|(_, extension)| extension)
    }

    /// Whether a file of this format holds only one film.
    pub fn per_film(self) -> bool {
        use Format::*;
        matches!(
            self,
            WebVtt | Srt | Elan | Otio | Edl | Fcpxml | Premiere | Avid | Mot | Coco | Cvat | Video | Blur
        )
    }

    /// Whether the film's own file must be at hand.
    pub fn needs_video(self) -> bool {
        matches!(self, Self::Video | Self::Cut | Self::Blur)
    }

    /// Whether it needs a person, or else a filter of shots.
    pub fn needs_person(self) -> bool {
        self == Self::Cut
    }

    /// Whether it lists appearances, and so follows the gap and the minimum length.
    pub fn has_appearances(self) -> bool {
        use Format::*;
        !self.is_annotation() && !matches!(self, Faces | People | Shots | Crops | Video | Blur)
    }

    pub fn has_timecode(self) -> bool {
        use Format::*;
        self.is_selects() || matches!(self, Otio | Edl | Fcpxml | Premiere | Avid)
    }

    pub fn takes_handles(self) -> bool {
        self.is_selects() || self == Self::Cut
    }

    pub fn takes_keep(self) -> bool {
        self == Self::Blur
    }

    /// Whether it can be limited to some shots, and to the time in which a face is seen.
    pub fn takes_shots(self) -> bool {
        !self.takes_keep()
    }

    /// Its heading in a list of the formats.
    pub fn section(self) -> &'static str {
        use Format::*;
        match self {
            _ if self.needs_video() || matches!(self, Report | Crops) => "To look at",
            _ if self.has_timecode() || matches!(self, WebVtt | Srt) => "For editors and players",
            _ if self.is_annotation() || self == Elan => "For annotation tools",
            _ => "Tables",
        }
    }

    pub(crate) fn is_selects(self) -> bool {
        matches!(self, Self::Selects | Self::SelectsFcpxml | Self::SelectsEdl)
    }

    pub(crate) fn is_annotation(self) -> bool {
        matches!(self, Self::Mot | Self::Coco | Self::Cvat | Self::LabelStudio)
    }

    /// `selects` is written in the format that the file's extension asks for.
    pub(crate) fn suited_to(self, path: &Path) -> Result<Self, Error> {
        let Some(wanted) = path.extension().filter(|_| self == Self::Selects) else { return Ok(self) };
        let suits = |format: &Self| format.extension().is_some_and(|own| wanted.eq_ignore_ascii_case(own));
        let found = Self::ALL.iter().copied().filter(|format| format.is_selects()).find(suits);
        found.ok_or_else(|| Error::Invalid(format!("{} must end in .otio, .fcpxml or .edl", path.display())))
    }

    /// The format that a file's name implies: `a.srt`, `faces.csv`, `a.coco.json`, but not `a.csv`.
    pub fn for_path(path: &Path) -> Option<Self> {
        let name = format!(".{}", path.file_name()?.to_string_lossy().to_lowercase());
        let by_suffix = Self::ALL.iter().filter(|format| name.ends_with(format.suffix()));
        let extension = name.rsplit('.').next();
        let mut by_extension =
            Self::ALL.iter().filter(|format| format.extension() == extension && !format.is_selects());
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
        assert_eq!(Format::for_path(Path::new("a.edl")), Some(Format::Edl));
        assert_eq!(Format::for_path(Path::new("faces.csv")), Some(Format::Faces));
        assert_eq!(["a.csv", "a.mp4", "a"].map(|name| Format::for_path(Path::new(name))), [None; 3]);
    }
}
