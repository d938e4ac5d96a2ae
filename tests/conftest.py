import pytest
from hypothesis import settings

import avspot
from tests.shows import write_show

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests share one feature cache, apart from the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AVSPOT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """A folder of three recordings, show0.mp4 to show2.mp4, labelled as `tests.shows.spans_of` says. Read only."""
    folder = tmp_path_factory.mktemp("labelled")
    for number in range(3):
        write_show(folder / f"show{number}.mp4", number)
    return folder


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    """A fourth recording, with its label file beside it. Read only."""
    return write_show(tmp_path_factory.mktemp("unseen") / "show3.mp4", 3)


@pytest.fixture(scope="session")
def detector_file(labelled, tmp_path_factory):
    """The default recipe, trained on `labelled`."""
    path = tmp_path_factory.mktemp("detector") / "show.avspot"
    avspot.train(labelled, path)
    return path
