-- A track is a person, who may have a face and a body. Without face spans, the face is seen throughout.
ALTER TABLE tracks ADD COLUMN face_spans BLOB;
ALTER TABLE tracks ADD COLUMN body BLOB NOT NULL DEFAULT x'';
ALTER TABLE tracks ADD COLUMN depicted INTEGER NOT NULL DEFAULT 0;

-- The views of a track besides its faces: 1 is clothes, 2 hair and 3 the camera's set-up.
CREATE TABLE observations (
    track INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE,
    cue INTEGER NOT NULL,
    frame INTEGER NOT NULL,
    quality REAL NOT NULL,
    vector BLOB NOT NULL
);
CREATE INDEX observations_by_track ON observations (track);

DELETE FROM cache;

-- Two films may share a fingerprint, which samples the file. The digest covers all of it.
CREATE TABLE new_films (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    fingerprint TEXT NOT NULL,
    path BLOB NOT NULL,
    right_path BLOB,
    -- The project's folder when the paths were stored, to follow a move of both.
    home BLOB NOT NULL,
    digest TEXT,
    -- The file's size and time of change when it was last compared.
    stamp TEXT,
    -- A reserve is no film: it holds another file of that film, with its scan. That file is either being
    -- scanned, or changes places with the film's whenever `edit` is undone or redone.
    reserve_of INTEGER REFERENCES films ON DELETE CASCADE,
    edit INTEGER REFERENCES edits ON DELETE CASCADE
);
INSERT INTO new_films (id, fingerprint, path, right_path, home)
    SELECT id, fingerprint, path, right_path, home FROM films;
-- The number of a forgotten film is still not used again.
DELETE FROM sqlite_sequence WHERE name = 'new_films';
UPDATE sqlite_sequence SET name = 'new_films' WHERE name = 'films';
DROP TABLE films;
ALTER TABLE new_films RENAME TO films;
CREATE INDEX films_by_fingerprint ON films (fingerprint);
CREATE INDEX reserves_by_film ON films (reserve_of) WHERE reserve_of IS NOT NULL;
CREATE INDEX reserves_by_edit ON films (edit) WHERE edit IS NOT NULL;
