"""`norn serve --http`, on a server that each test starts."""

import json
import os
import subprocess
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client
from support import NORN

from norn_tui.core import paths
from norn_tui.features.access import set_limits


class Served:
    def __init__(self, url, token_file):
        self.url, self.port, self.token_file = url, urlsplit(url).port, Path(token_file)
        self.authorization = {"Authorization": f"Bearer {self.token_file.read_text()}"}

    def post(self, tool, headers=None, **arguments):
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments},
        }
        usual = {"Content-Type": "application/json", "Accept": "application/json"} | self.authorization
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request("POST", "/mcp", json.dumps(call), usual | (headers or {}))
        with connection.getresponse() as response:
            return response.status, response.read().decode()


@pytest.fixture
def served(repo):
    command = [*NORN, "serve", "--http", "--port", "0"]
    with subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Served(
                server.stdout.readline().split()[-1], server.stdout.readline().split(" in ", 1)[1].strip()
            )
        finally:
            server.terminate()


def test_one_post_is_a_call_if_token_host_and_origin_are_right(repo, served):
    refused = [
        (401, {"Authorization": ""}),
        (401, {"Authorization": "Bearer wröng"}),
        (421, {"Host": "example.com"}),
        (403, {"Origin": "http://example.com"}),
        (403, {"Origin": "http://localhost:1"}),
    ]
    for status, headers in refused:
        assert served.post("remember", headers, content="Let in.")[0] == status
    assert "Created" in served.post("remember", content="From a script.")[1]
    repo.norn.run(set_limits, "http", {"write": False})
    assert "only read" in served.post("remember", content="Again.")[1]
    assert [(each.content, each.agent) for each in repo.norn.list()] == [("From a script.", "http")]
    assert os.name == "nt" or served.token_file.stat().st_mode & 0o777 == 0o600
    assert "cannot be used" in repo.cli("serve", "--http", "--port", served.port, status=1).stderr


@pytest.mark.anyio
async def test_the_official_client_connects_in_both_eras(repo, served, connect):
    repo.remember("Deploy from main.")
    for mode in ("legacy", "auto"):
        async with httpx2.AsyncClient(headers=served.authorization, trust_env=False) as http:
            transport = streamable_http_client(served.url, http_client=http)
            async with connect("any name", transport, mode=mode) as call:
                assert "Deploy from main." in await call("recall", query="deploy")
                assert "Rights of http" in await call("access")


@pytest.mark.skipif(os.name == "nt", reason="file modes")
def test_a_token_that_others_may_read_is_refused(repo):
    (token := paths.data_dir() / "http-token").write_text("t" * 40)
    token.chmod(0o644)
    assert "Other users" in repo.cli("serve", "--http", "--port", "0", status=1, timeout=60).stderr
