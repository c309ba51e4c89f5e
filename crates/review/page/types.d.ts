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

/** A track as it was shown. An edit sends it back, so that it meets that face and replaces nothing unseen. */
interface Shown {
  id: number;
  /** Changes with each answer on the track. */
  version: number;
  /** The frame of its best face. */
  frame: number;
  /** The moment that the user chose in place of that frame. */
  time?: number;
}

interface Track extends Shown {
  film: number;
  start: number;
  end: number;
  faceless: boolean;
  person: number | null;
  ignored: boolean;
  confirmed: boolean;
  doubtful: boolean;
  confidence: number;
}

/** A track with the times of its pictured faces, best first, and its head and body in its still. */
interface Setting extends Track {
  faces: number[];
  still: Sighting;
  whole: Rect;
}

interface Path extends Track {
  /** Of the face where it is seen, and else of the head. */
  sightings: Sighting[];
  body: Sighting[];
  faceSpans: [start: number, end: number][];
  /** The people that it was said not to be. */
  rejected: number[];
}

interface Person {
  id: number;
  name: string;
  note: string;
  identifier: string;
  attributes: Record<string, string>;
  seconds: number;
  tracks: number;
  doubtful: number;
  /** The track whose face stands for the person. */
  cover: number | null;
}

/** Unnamed tracks that look like one person. The track on its card stands for it. */
interface Group extends Shown {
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
  /** The shots on either side of someone without a face. */
  neighbours: { title: string; time: number; track: Setting | null }[];
  seconds: number;
  worthwhile: boolean;
}

interface Conflict {
  kind: "twice" | "two_names" | "named_apart" | "named_alike" | "disputed";
  people: number[];
  tracks: Setting[];
  /** The tracks' boxes in a frame that they share, if that is the conflict. */
  together: Sighting[];
  /** What an imported project said, as the edit that would say the same. */
  theirs: { id: number; kind: "confirm" | "reject" | "ignore" | "same" | "different" } | null;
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
  takesKeep: boolean;
  takesHandles: boolean;
}

interface Shot {
  film: number;
  start: number;
  end: number;
  scale: string | null;
  people: number[];
  /** The track whose still shows the shot. */
  track: number | null;
}

interface AuditFrame {
  film: number;
  time: number;
  predicted: number[];
  boxes: { track: Track; head: Sighting }[];
}

interface Audit {
  drawn: number;
  checked: number;
  /** How many frames are drawn by default. */
  usual: number;
  next: AuditFrame | null;
  estimates: { film: number; person: number; measured: number; seconds: number; low: number; high: number }[];
}

/** What the user changed, by "name", "note", "identifier" or an attribute. */
type Details = Record<string, { was: string; now: string }>;

type Edit =
  | { kind: "name"; tracks: Shown[]; name: string }
  | { kind: "confirm" | "reject" | "unreject"; tracks: Shown[]; person: number }
  | {
      kind: "ignore" | "ignore_groups" | "restore" | "clear" | "same" | "different" | "skip";
      tracks: Shown[];
    }
  | { kind: "split_track"; track: number; time: number }
  | { kind: "split_group"; tracks: Shown[]; rest: number[] }
  | { kind: "dismiss"; answers: number[] }
  | { kind: "merge"; into: number; people: number[]; tracks: Shown[] }
  | {
      kind: "describe";
      person: number;
      details: Details;
      heir?: { person: number; keep_both: boolean };
    }
  | { kind: "remove"; person: number }
  | { kind: "draw"; film: number; time: number; rect: Rect; name: string };

/** One of the page's screens. */
interface View {
  element: HTMLElement;
  /**
   * Shows the project as it is now. A change that is not the user's `own` moves nothing that they are
   * working on; the view then returns true, and shows it at their next act.
   */
  refresh(own: boolean): boolean | void | Promise<boolean | void>;
  /** What each key does, by `KeyboardEvent.key` in lower case. Those with `alt+` work in a field too. */
  keys?: Record<string, () => unknown>;
  /** The keys that act again while they are held. */
  repeating?: string[];
  /** Takes the letters that are typed outside a field. While it is empty, the arrows are the view's. */
  field?: HTMLInputElement;
}
