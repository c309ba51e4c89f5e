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
