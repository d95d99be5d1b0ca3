"""Links to code, as an agent meets them through MCP."""

import pytest

pytestmark = pytest.mark.anyio


async def test_replies_say_which_link_was_dropped_and_where_code_has_moved(repo, connect):
    repo.write("jobs.py", "import os\n\ndef send():\n    return 1\n")
    repo.commit()
    async with connect() as agent:
        reply = await agent("remember", content="Sending is slow.", links=["jobs.py:4", "gone.py"])
        assert "The link gone.py was dropped. There is no file" in reply
        (memory,) = repo.norn.list()
        reply = await agent("update", id=memory.id, tags=["mail"], links=["a\n[12345678] b.py"])
        assert "was dropped" in reply and "\n[12345678]" not in reply
        repo.git("mv", "jobs.py", "work.py")
        assert "Code: work.py::send, moved from jobs.py::send" in await agent("get", id=memory.id)
