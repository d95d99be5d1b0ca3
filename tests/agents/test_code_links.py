"""Links to code, as an agent meets them through MCP."""

import re

import pytest

from norn_tui.features.briefing.reminders import remind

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


CODE = "def send():\n    return 1\n\n\nclass Queue:\n    def pop(self):\n        return 2\n"


async def test_alike_notes_on_different_code_are_no_correction_of_each_other(repo, connect):
    repo.write("jobs.py", CODE)
    async with connect() as agent:

        def save(seconds, link):
            return agent("remember", content=f"The timeout here is {seconds} seconds.", links=[link])

        assert "Code: jobs.py::send" in await save(30, "jobs.py::send")
        assert (await save(60, "jobs.py::Queue")).count("[") == 1
        assert not re.search("conflict|newer", await agent("recall", query="timeout"))
        reply = await save(90, "jobs.py::Queue.pop")
        assert "60 seconds" in reply and "30 seconds" not in reply


def test_a_reminder_has_the_lines_in_hand_and_the_narrowest_link_first(repo):
    repo.write("src/jobs.py", CODE)
    for link in ("src/jobs.py::Queue.pop", "src/jobs.py::send", "src/jobs.py::Queue", "src/jobs.py", "src"):
        repo.remember(f"A long text on {link.replace('/', ' ')}", title=f"On {link}", links=[link])

    def given(place):
        items = repo.norn.run(remind, "", [place]).sections.popitem()[1]
        return [(item.memory.links[0].removeprefix("src/jobs.py"), item.is_title) for item in items]

    assert given("src/jobs.py:1-2") == [("::send", False), ("", False), ("src", False)]
    assert given("src/jobs.py:7") == [("::Queue.pop", False), ("::Queue", False), ("", False), ("src", True)]
    assert len(given("src/jobs.py")) == 5


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"offset": 5, "limit": 3}),
        ("Read", {"offset": 5}),
        ("view", {"view_range": [6, -1]}),
        ("read_file", {"start_line": 6, "end_line": 7}),
        ("Edit", {"old_string": "return 3", "new_string": "return 2"}),
        ("Edit", {"old_string": "take(", "new_string": "pop("}),
        ("Bash", {"command": "nl -ba jobs.py | sed -n '5,7p'"}),
    ],
)
def test_a_hook_knows_the_lines_in_hand(repo, hook, tool, arguments):
    repo.write("jobs.py", CODE)
    repo.remember("Sending is slow.", links=["jobs.py::send"])
    repo.remember("Popping blocks.", links=["jobs.py::Queue.pop"])
    told = hook("PostToolUse", tool_name=tool, tool_input={"file_path": "jobs.py"} | arguments)
    assert "Popping" in told and "Sending" not in told
    told = hook("PostToolUse", tool_name="Read", tool_input={"file_path": "jobs.py", "limit": 2})
    assert "Sending" in told and "Popping" not in told


@pytest.mark.parametrize("edit", [{"tool_name": "Edit"}, {"tool_name": "Bash"}])
async def test_an_agent_is_warned_of_others_changes_but_not_of_its_own(repo, connect, hook, edit):
    repo.write("jobs.py", CODE)
    repo.remember("Sending is slow.", links=["jobs.py::send"])
    popping = repo.remember("Popping blocks.", links=["jobs.py::Queue.pop"])
    repo.write("jobs.py", CODE.replace("1", "10"))
    repo.commit()
    repo.write("jobs.py", CODE.replace("1", "10").replace("2", "20"))
    told = hook("PostToolUse", **edit, tool_input={"file_path": "jobs.py", "command": "./fix"})
    told += hook("PostToolUse", tool_name="Read", tool_input={"file_path": "jobs.py"})
    assert re.findall(r"code-changed\) > (\w+)", told) == ["Sending"] and "Popping" in told
    async with connect("gemini") as agent:
        call = {"tool_name": "mcp_norn_get", "tool_input": {"id": popping}}
        assert "code-changed" in await agent("get", id=popping)
        hook("AfterTool", "--client", "gemini", tool_name="replace", tool_input={"file_path": "jobs.py"})
        hook("BeforeTool", "--client", "gemini", **call)
        assert "code-changed" not in await agent("get", id=popping)
