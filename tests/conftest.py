import pytest
from hypothesis import settings
from rig.desktop import VirtualDesktop

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def desktop(tmp_path):
    """Yield a virtual display. Without Xvfb, which `make test` installs, the test fails."""
    with VirtualDesktop(tmp_path / "home") as desktop:
        yield desktop
