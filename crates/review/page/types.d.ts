// What the server sends and takes. Times are seconds; boxes are fractions of the picture.

interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Sighting {
  time: number;
  rect: Rect;
  /** The right eye only where the left does not see the face. */
  eye: "left" | "right";
}

interface Track {
  id: number;
  film: number;
  start: number;
  end: number;
  person: number | null;
  ignored: boolean;
  confirmed: boolean;
  doubtful: boolean;
  confidence: number;
}

/** A track with the times of its pictured faces, best first, and its box in its still. */
interface Setting extends Track {
  faces: number[];
  still: Sighting;
}

interface Path extends Track {
  sightings: Sighting[];
}

interface Person {
  id: number;
  name: string;
  note: string;
  identifier: string;
  seconds: number;
  tracks: number;
  doubtful: number;
  /** The track whose face stands for the person. */
  cover: number | null;
}

/** Unnamed tracks that look like one person. Any of its tracks identifies it. */
interface Group {
  cover: number;
  seconds: number;
}

interface Film {
  id: number;
  name: string;
  width: number;
  height: number;
  duration: number;
  rate: number;
  stereo: boolean;
}

interface Question {
  kind: "who" | "is" | "same";
  track: Setting;
  other: Setting | null;
  person: number | null;
  /** Tracks to compare with: the rest of the group, or the person asked about. */
  alike: number[];
  seconds: number;
  worthwhile: boolean;
}

interface Conflict {
  kind: "twice" | "two_names" | "named_apart" | "named_alike";
  people: number[];
  tracks: Setting[];
  /** The tracks' boxes in a frame that they share, if that is the conflict. */
  together: Sighting[];
}

interface LostAnswer {
  id: number;
  at: { film: number; time: number };
  said: string;
  person: number | null;
}

interface Step {
  id: number;
  description: string;
}

interface State {
  project: string;
  /** Grows with every change. */
  revision: number;
  /** Grows when a track's pictures may have changed. */
  generation: number;
  films: Film[];
  /** Longest on screen first. */
  people: Person[];
  /** Of all faces that are not ignored. */
  seconds: { named: number; all: number };
  tracks: number;
  /** The question to ask, then the likely next one. */
  questions: Question[];
  conflicts: number;
  undo: Step | null;
  redo: Step | null;
}

interface Format {
  id: string;
  title: string;
  description: string;
  section: string;
  needsPerson: boolean;
}

type Edit =
  | { kind: "name"; tracks: number[]; name: string }
  | { kind: "confirm" | "reject"; tracks: number[]; person: number }
  | { kind: "ignore" | "restore" | "clear" | "same" | "different"; tracks: number[] }
  | { kind: "skip"; track: number }
  | { kind: "split_track"; track: number; time: number }
  | { kind: "split_group"; tracks: number[]; rest: number[] }
  | { kind: "ignore_groups"; groups: number[] }
  | { kind: "dismiss"; answers: number[] }
  | { kind: "merge"; into: number; people: number[]; groups: number[] }
  | { kind: "describe"; person: number; name?: string; note?: string; identifier?: string }
  | { kind: "remove"; person: number }
  | { kind: "draw"; film: number; time: number; rect: Rect; name: string };

/** One of the page's screens. */
interface View {
  element: HTMLElement;
  /** Shows the project as it is now. */
  refresh(): void | Promise<void>;
  /** What each key does, by `KeyboardEvent.key` in lower case. With Alt, a letter works in a field too. */
  keys?: Record<string, () => unknown>;
}
