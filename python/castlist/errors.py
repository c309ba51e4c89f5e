"""What a project raises. Each message is one line that names the cause."""


class CastlistError(Exception):
    """The base of all these."""


class InputError(CastlistError, ValueError):
    """An argument or a table that is not valid."""


class NoFaceError(InputError):
    """A label or photograph meets no face, or does not say which of several."""


class ContradictionError(InputError):
    """Labels that cannot all be true."""


class NameTakenError(InputError):
    """A rename to a name that someone else has. `Project.merge` makes the two one."""


class NotFoundError(CastlistError, LookupError):
    """The project has no such film or person."""


class FileError(CastlistError, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or folder does not exist."""


class ProjectError(CastlistError):
    """The file is not a project, is damaged, or cannot be written, as on a full disk."""


class NewerProjectError(ProjectError):
    """A later version of castlist wrote the project. It has been left untouched."""


class VideoError(CastlistError):
    """A video or photograph cannot be decoded, or FFmpeg is missing."""


class ModelError(CastlistError):
    """A model cannot be had, has the wrong hash, or cannot be run."""


class ClusterError(CastlistError):
    """A cluster cannot be reached, or a film failed on it."""


class CastlistWarning(UserWarning):
    """The work was done, but not quite as asked: a damaged film, a portrait that was left out."""
