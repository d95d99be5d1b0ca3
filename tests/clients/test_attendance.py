"""The question before stopping: asked at a client's terminal UI, and never in a script's run."""

import shutil
import subprocess
import time

import pytest
from drivers import DRIVERS, connect, converse

QUESTION = "Norn asks once"


def much_work(client):
    return [client.shell(f"echo step {number}") for number in range(15)]


def type_at_its_ui(client, prompt, script, *, until):
    """Start the client on a terminal, and return the model's requests once the last has the text `until`."""
    if not (program := shutil.which("tmux")):
        pytest.skip("This needs tmux.")
    machine = client.machine
    machine.model.follow(script)
    command = {
        "claude-code": ["claude", prompt, "--allowedTools", "Bash"],
        "codex": ["codex", "--no-daemon", prompt],
    }
    answers = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["made-up"]}}
    machine.put_json(".claude.json", answers)
    tmux = [program, "-S", machine.home / "tmux"]
    subprocess.run([*tmux, "new", "-d", *command[client.name]], env=machine.env, cwd=machine.project)
    deadline = time.monotonic() + 60
    while until not in "".join(machine.model.requests[-1:]) and time.monotonic() < deadline:
        time.sleep(0.2)
    print(
        subprocess.run([*tmux, "capture-pane", "-p"], capture_output=True, text=True).stdout
    )  # For a failure.
    subprocess.run([*tmux, "kill-server"], env=machine.env)
    return machine.model.requests


@pytest.mark.parametrize("client", DRIVERS, indirect=True)
def test_a_scripts_last_message_is_its_answer(client):
    connect(client)
    requests = converse(client, "Audit", much_work(client), "THE-ANSWER")
    assert "THE-ANSWER" in client.output and len(requests) == 16 and QUESTION not in requests[-1]


@pytest.mark.parametrize("client", ["claude-code", "codex"], indirect=True)
def test_with_a_person_there_the_agent_is_asked_after_much_work(client):
    connect(client)
    requests = type_at_its_ui(client, "Tidy up", much_work(client), until=QUESTION)
    assert QUESTION in requests[-1] and "step 14" in requests[-1]


@pytest.mark.parametrize("client", ["codex"], indirect=True)
def test_a_script_that_resumes_a_persons_session_is_not_asked(client):
    connect(client)
    type_at_its_ui(client, "Hello", [client.shell("echo earlierword")], until="earlierword")
    client.machine.model.follow(much_work(client))
    client.machine.run("codex", "exec", "resume", "--last", "Audit")
    last = client.machine.model.requests[-1]
    assert "earlierword" in last and "step 14" in last and QUESTION not in last
