import pytest
from support import Repo
from tui.driving import using

from norn_tui.features.sharing.follow import follow

pytestmark = pytest.mark.anyio


async def test_a_followed_note_is_marked_read_only_and_reviewed_when_its_override_is_outdated(repo, tmp_path):
    source = Repo.create(tmp_path / "handbook")
    utc = source.remember("Log in UTC.")
    source.remember("Money is in cents.")
    source.share()
    repo.norn.run(follow, str(source.root), ())
    async with using(repo.root) as user:
        assert "handbook" in user.line_with("Log in UTC.")
        await user.press("e")
        assert user.app.screen is user.main and "Propose the change" in user.said
    repo.remember("Log in Oslo time.", replaces=utc)
    repo.share()
    source.norn.edit(utc, "Log in TAI.")
    source.share()
    repo.norn.run(follow, str(source.root), ())
    async with using(repo.root) as user:
        await user.press("2")
        assert "The source now says" in user.screen and "Log in TAI." in user.screen
        await user.press("d")
    assert repo.texts() == ["Log in TAI.", "Money is in cents."]
