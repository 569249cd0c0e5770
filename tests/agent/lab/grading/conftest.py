import shutil

import pytest

from tests.support.submissions import minimal_solution


@pytest.fixture(scope="package")
def minimal(_isolated_session, tmp_path_factory):
    """The second solution's folder, and the URL at which it is running."""
    folder = tmp_path_factory.mktemp("minimal") / "solução"
    with minimal_solution(folder) as url:
        yield folder, url


@pytest.fixture
def work(minimal, tmp_path):
    """A copy of it to change."""
    return shutil.copytree(minimal[0], tmp_path / "entrega")
