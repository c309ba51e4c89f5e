import pytest
from PIL import Image

from scanning import naming_score


@pytest.mark.parametrize("engine", ["neural", "classic"])
def test_portraits_name_alike_at_any_quarter_turn_without_exif(castlist, demo, tmp_path, engine):
    turned = tmp_path / "turned"
    turned.mkdir()
    for turns, name in enumerate(demo.cast):
        Image.open(demo.portraits / f"{name}.png").rotate(90 * turns, expand=True).save(
            turned / f"{name}.png"
        )
    scores = []
    for folder in (demo.portraits, turned):
        project = tmp_path / f"{folder.name}.castlist"
        castlist("scan", demo.flat, "--project", project, "--engine", engine, "--portraits", folder)
        scores.append(naming_score(castlist, project, demo.truth))
    assert scores[0] == scores[1]
    assert scores[1].right > 0.5
