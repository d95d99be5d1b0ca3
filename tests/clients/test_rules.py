"""Rules in each client: after an edit, before a command, and with a Norn that fails."""

import re

import pytest
from drivers import DRIVERS, connect, converse
from machine import NORN

WAYS = [(name, "project") for name in DRIVERS] + [("codex", "user"), ("claude-code", "plugin")]
# The options with which a client prints what it would show the user.
SHOWS_A_LINE = {"claude-code": ["--output-format", "stream-json", "--verbose"], "gemini": []}


@pytest.mark.parametrize(("client", "how"), WAYS, indirect=["client"])
def test_an_edit_brings_its_rule_and_a_command_is_stopped_once(client, how):
    machine = client.machine
    for word, trigger in (("EDITED", "os.rename("), ("SCRIPTED", "alter table"), ("STOPPED", "$ sh ship.sh")):
        machine.norn("remember", f"Never do that ({word}).", "--title", "No", "--rule", "--trigger", trigger)
    (machine.project / "ship.sh").write_text("echo shipped >> shipped.log\n")
    (machine.project / "make.sh").write_text("printf 'ALTER %s t' TABLE > change.sql\n")
    connect(client, how)
    requests = converse(
        client,
        "Hello",
        client.write(machine.project / "src/move.py", "import os\nos.rename(a, b)\n"),
        client.shell("sh make.sh"),
        client.shell("sh ship.sh"),
        client.shell("sh ship.sh"),
        options=SHOWS_A_LINE.get(client.name, []),
    )
    counts = [[request.count(word) for word in ("EDITED", "SCRIPTED", "STOPPED")] for request in requests]
    assert counts == [[1, 1, 1], [2, 1, 1], [2, 2, 1], [2, 2, 2], [2, 2, 2]]
    assert "src/move.py:2" in requests[1] and "change.sql:1" in requests[2]
    assert (machine.project / "shipped.log").read_text() == "shipped\n"
    if client.name in SHOWS_A_LINE:
        assert re.search("(?s)Norn told the agent of the rule.*Norn stopped a command", client.output)


@pytest.mark.parametrize("client", list(DRIVERS), indirect=True)
def test_a_failing_norn_denies_no_command(client):
    machine = client.machine
    connect(client)
    (program := machine.bin / "norn").unlink()
    fails = 'case "$event" in *PreToolUse*|*BeforeTool*) echo Broken >&2; exit 2;; esac'
    program.write_text(f'#!/bin/sh\n[ "$1" = hook ] || exec {NORN} "$@"\nevent=$(cat)\n{fails}\n')
    program.chmod(0o700)
    converse(client, "Hello", client.shell("touch ran.log"))
    assert (machine.project / "ran.log").exists()
