-- Blobs of numbers are little-endian; see blob.rs.

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE films (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    fingerprint TEXT NOT NULL UNIQUE,
    path BLOB NOT NULL,
    right_path BLOB,
    -- The project's folder when the paths were stored, to follow a move of both.
    home BLOB NOT NULL
);
CREATE INDEX films_by_path ON films (path);

-- A film shows its oldest scan. A rescan is a second one, and deletes the first when it is complete.
CREATE TABLE scans (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    film INTEGER NOT NULL REFERENCES films ON DELETE CASCADE,
    probe TEXT NOT NULL,
    recipe TEXT NOT NULL,
    space TEXT NOT NULL,
    frames INTEGER NOT NULL DEFAULT 0,
    end_time REAL NOT NULL DEFAULT 0,
    missing TEXT NOT NULL DEFAULT '[]',
    complete INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX scans_by_film ON scans (film);
CREATE INDEX scans_by_right_eye ON scans (json_extract(recipe, '$.right'));

CREATE TABLE segments (
    scan INTEGER NOT NULL REFERENCES scans ON DELETE CASCADE,
    first_frame INTEGER NOT NULL,
    times BLOB NOT NULL,
    cuts BLOB NOT NULL
);
CREATE INDEX segments_by_scan ON segments (scan, first_frame);

CREATE TABLE tracks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scan INTEGER NOT NULL REFERENCES scans ON DELETE CASCADE,
    first_frame INTEGER NOT NULL,
    last_frame INTEGER NOT NULL,
    start_time REAL NOT NULL,
    end_time REAL NOT NULL,
    sightings BLOB NOT NULL,
    faces BLOB NOT NULL
);
CREATE INDEX tracks_by_scan ON tracks (scan);

-- One vector for each view of each face, in the faces' order.
CREATE TABLE features (track INTEGER PRIMARY KEY REFERENCES tracks ON DELETE CASCADE, vectors BLOB NOT NULL);

CREATE TABLE thumbnails (
    track INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    jpeg BLOB NOT NULL,
    UNIQUE (track, slot)
);

CREATE TABLE stills (
    scan INTEGER NOT NULL REFERENCES scans ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    jpeg BLOB NOT NULL,
    UNIQUE (scan, frame)
);

-- Faces that the user supplied: portraits and drawn boxes. Only a portrait has a photograph.
CREATE TABLE samples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo_path BLOB,
    photo_fingerprint TEXT,
    photo_name TEXT,
    jpeg BLOB NOT NULL
);

CREATE TABLE sample_features (
    sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
    space TEXT NOT NULL,
    quality REAL NOT NULL,
    vector BLOB NOT NULL,
    UNIQUE (sample, space)
);

-- An edit adds some facts and removes others. Undoing it only sets its flag.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    description TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX undone_edits ON edits (id) WHERE undone;

CREATE TABLE facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    added_by INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    removed_by INTEGER REFERENCES edits ON DELETE SET NULL
);
CREATE INDEX facts_by_adder ON facts (added_by);
CREATE INDEX facts_by_remover ON facts (removed_by) WHERE removed_by IS NOT NULL;

-- Results that are slow to work out again. Any row may be deleted at any time.
CREATE TABLE cache (key TEXT PRIMARY KEY, value BLOB NOT NULL);
