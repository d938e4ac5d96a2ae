import pytest

from avspot.core.errors import AvspotError
from avspot.pipeline.media.find import find_media


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_recordings_are_told_from_strays(tmp_path):
    media = touch(tmp_path, "A.MP4", "deep/er/b.wav")
    strays = touch(tmp_path, "._A.MP4", "A.txt", "Thumbs.db", "list.m3u8")
    touch(tmp_path, ".git/c.mp4", "@eaDir/A.MP4/preview.mp4", "results/cut.mp4")
    found = find_media([tmp_path, tmp_path / "deep", media[0]], exclude=[tmp_path / "results"])
    assert (found.media, found.others) == (media, strays)


def test_a_named_file_may_have_any_suffix_but_a_label_file_s(tmp_path):
    found = find_media(named := touch(tmp_path, "capture.bin", "capture.txt"))
    assert (found.media, found.others) == (named[:1], named[1:])


def test_links_are_followed_once(tmp_path):
    inside, _ = touch(tmp_path, "archive/z/a.wav", "elsewhere/b.wav")
    for link, target in {"z/loop": ".", "alias.wav": "z/a.wav", "more": "../elsewhere", "self": "self"}.items():
        (tmp_path / "archive" / link).symlink_to(tmp_path / "archive" / target)
    assert find_media(tmp_path / "archive").media == [tmp_path / "archive/more/b.wav", inside]


def test_a_missing_path_is_an_error(tmp_path):
    with pytest.raises(AvspotError, match="typo does not exist"):
        find_media(tmp_path / "typo")
