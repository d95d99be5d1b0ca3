"""What the MCP server answers, apart from its transport: tools, prompts, resources and hook events."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import norn_tui
from norn_tui.agent_text.prompts import WRAP_UP
from norn_tui.agent_text.quoting import detail
from norn_tui.agents import hook
from norn_tui.agents import reading_tools as reading
from norn_tui.agents import writing_tools as writing
from norn_tui.agents.events import HookEvent
from norn_tui.agents.roots import ProjectFinder
from norn_tui.agents.tool import Tool
from norn_tui.api import Norn
from norn_tui.clients.conversation import Caller, call_key
from norn_tui.clients.table import HOOK_TOOL, client_name, dialect_of
from norn_tui.errors import InputError, NornError, NotFoundError
from norn_tui.operations import access
from norn_tui.session import new_conversation
from norn_tui.text import one_line

Json = dict[str, Any]
TOOLS: dict[str, type[Tool]] = {
    tool.name: tool
    for tool in (
        *(writing.Remember, reading.Recall, reading.Get, reading.List, writing.Update, writing.Forget),
        *(writing.Feedback, reading.Context, writing.Handoff, reading.Chats, writing.Access),
        *(reading.Symbol, reading.Verify),
    )
}
COMPLETE: Json = {"resultType": "complete"}  # The 2026-07-28 protocol adds these to results.
NOT_CACHED: Json = {"ttlMs": 0, "cacheScope": "private"}
_EXTRAS = ("chats", "access")  # Always callable, but listed only where they are in use.
_PROMPTS = {
    "seed": "Fill the memory from what the repository knows",
    "tidy": "Check the memories that are in doubt, and correct them",
    "wrap-up": "Save what this conversation has taught, and hand off",
}
_PLAIN = {"mimeType": "text/plain"}
_BRIEFING = {"uri": "norn://briefing", "name": "briefing", "description": "What to know before starting"}
_MEMORY = "norn://memory/"
_TEMPLATE = {"uriTemplate": _MEMORY + "{id}", "name": "memory", "description": "A memory, by its id"}
_MOST_LISTED = 100  # Clients fetch all resources as they start, and hand the list to a model that asks.
_NO_PROJECT = (
    "Norn cannot tell which project this is: the client started it in {}. Only global memories are in reach."
    " The user can name the project with `norn connect` or NORN_PROJECT."
)
_UNKNOWN = Caller()
_NO_SUCH_METHOD, _INVALID_PARAMS, _INTERNAL_ERROR = -32601, -32602, -32603


class ProtocolError(Exception):
    """A request has failed. The failure of a tool is no such error, but a reply that the model reads."""

    def __init__(self, message: str, code: int = _INVALID_PARAMS, **more: object) -> None:
        self.fields: Json = {"code": code, "message": one_line(message, 1000), **more}


class RootsRequiredError(Exception):
    """The reply must be a question for the client's roots. The client then repeats its request."""


class Request(NamedTuple):
    params: Json
    client: str  # As it has announced itself.
    ask_roots: Callable[[], Json] = dict  # Returns the client's answer to `roots/list`, if it gives one.


class Server:
    def __init__(self, folder: Path | None, *, is_shared: bool = False) -> None:
        """Prepare to serve one conversation or, with `is_shared`, any number of scripts."""
        self._finder = ProjectFinder(folder)
        self._is_shared = is_shared
        self._conversation = "" if is_shared else new_conversation()
        self._installed = _installation()
        self._methods: dict[str, Callable[[Request], Json]] = {
            "tools/list": self._list_tools,
            "tools/call": self._call_tool,
            "prompts/list": lambda _: {
                "prompts": [{"name": n, "description": d} for n, d in _PROMPTS.items()]
            },
            "prompts/get": self._get_prompt,
            "resources/list": self._list_resources,
            "resources/templates/list": lambda _: {"resourceTemplates": [_TEMPLATE | _PLAIN]},
            "resources/read": self._read_resource,
        }

    def answer(self, method: str, request: Request) -> Json:
        """Return a request's result, or raise `ProtocolError`."""
        if method not in self._methods:
            raise ProtocolError("Method not found", _NO_SUCH_METHOD)
        try:
            return self._methods[method](request)
        except NornError as error:
            raise ProtocolError(str(error)) from None
        except RootsRequiredError:
            raise
        except Exception:
            logging.exception("%s has failed", method)
            raise ProtocolError(
                "Norn has failed. If it goes on, restart the client.", _INTERNAL_ERROR
            ) from None

    def _list_tools(self, request: Request) -> Json:
        in_use: set[str] = set()
        with suppress(NornError):  # The first call reports it.
            in_use = self._norn(request).run(access.extras_in_use)
        return {
            "tools": [
                tool.described() for name, tool in TOOLS.items() if name in in_use or name not in _EXTRAS
            ]
        }

    def _call_tool(self, request: Request) -> Json:
        """Reply with text only: given structured content too, some clients hide the text from the model."""
        name, arguments = str(request.params.get("name")), part(request.params, "arguments")
        try:
            is_event = name == HOOK_TOOL and not self._is_shared
            text, failed = (
                self._answer_event(request) if is_event else self._run(name, arguments, request),
                False,
            )
        except NornError as error:
            text, failed = one_line(str(error), 1000), True
        return {"content": [{"type": "text", "text": text}], "isError": failed}

    def _run(self, name: str, arguments: Json, request: Request) -> str:
        if name not in TOOLS:
            raise InputError(f"There is no tool {one_line(name, 40)!r}.", f"Use: {', '.join(TOOLS)}.")
        tool, caller = TOOLS[name].called_with(arguments), _caller(name, arguments, request)
        if not caller.folder:
            self._finder.learn_roots(request.ask_roots)
        norn = self._norn(request, tool.agent_id or "", caller)
        text = tool.run(norn)
        if self._is_shared or norn.project:
            return text
        return f"{text}\n{_NO_PROJECT.format(detail(str(self._finder.folder())))}"

    def _answer_event(self, request: Request) -> str:
        """Return what `norn hook` would print, and save starting it. This tool is never listed."""
        fields, thread = part(request.params, "arguments"), part(request.params, "_meta").get("threadId")
        if thread and thread != fields.get("session_id"):  # Codex's id of a subagent.
            fields["agent_id"] = thread
        try:
            self._require_same_installation()
            event = HookEvent(fields, client_name(request.client))
            reply = hook.Answerer(event, self._finder.folder(event.folder), self._finder.open).answer()
        except Exception as error:  # noqa: BLE001 - a hook never gets in the agent's way
            hook.report(error)
            return ""
        return json.dumps(reply, ensure_ascii=False) if reply else ""

    def _get_prompt(self, request: Request) -> Json:
        if (name := str(request.params.get("name"))) not in _PROMPTS:
            raise InputError("There is no such prompt.", f"Use: {', '.join(_PROMPTS)}.")
        self._finder.learn_roots(request.ask_roots)
        content = {"type": "text", "text": _prompt(name, self._norn(request))}
        return {"description": _PROMPTS[name], "messages": [{"role": "user", "content": content}]}

    def _list_resources(self, request: Request) -> Json:
        """List the briefing and the newest memories, without those that a person has yet to confirm."""
        self._finder.learn_roots(request.ask_roots)
        listed = [_BRIEFING]
        with suppress(NornError):  # A client would take it for a broken server. The first call reports it.
            for memory in self._norn(request).list(limit=_MOST_LISTED):
                if "unconfirmed" not in memory.flags:
                    listed.append({"uri": _MEMORY + memory.short_id, "name": detail(memory.title)})
        return {"resources": [each | _PLAIN for each in listed]}

    def _read_resource(self, request: Request) -> Json:
        if (uri := str(request.params.get("uri"))) == _BRIEFING["uri"]:
            tool: Tool = reading.Context()
        elif uri.startswith(_MEMORY):
            tool = reading.Get.called_with({"id": uri.removeprefix(_MEMORY)})
        else:
            raise NotFoundError("There is no such resource.", f"Use {_BRIEFING['uri']} or {_MEMORY}{{id}}.")
        self._finder.learn_roots(request.ask_roots)
        return {"contents": [{"uri": uri, "text": tool.run(self._norn(request))} | _PLAIN]}

    def _norn(self, request: Request, agent: str = "", caller: Caller = _UNKNOWN) -> Norn:
        self._require_same_installation()
        norn = self._finder.open(self._finder.folder(Path(caller.folder) if caller.folder else None))
        return norn.as_client(request.client, agent, self._conversation, caller.model)

    def _require_same_installation(self) -> None:
        """Refuse to go on after an upgrade: modules load at their first use, so two versions would mix."""
        if _installation() != self._installed:
            raise NornError(
                "Norn was upgraded or removed while this server ran, so the call did nothing.",
                "Ask the user to restart the client, or its server `norn`.",
            )


def part(holder: Json, key: str) -> Json:
    """Return the object under a key of a client's message; an empty one for anything else."""
    return value if isinstance(value := holder.get(key), dict) else {}


def _installation() -> tuple[int, int] | None:
    with suppress(OSError):
        status = Path(norn_tui.__file__).stat()
        return status.st_ino, status.st_mtime_ns
    return None


def _caller(tool: str, arguments: Json, request: Request) -> Caller:
    """Return where the calling agent works, and its model, as far as its client has told."""
    meta, client = part(request.params, "_meta"), client_name(request.client)
    if turn := part(meta, "x-codex-turn-metadata"):
        return Caller(str(next(iter(turn.get("workspaces") or ()), "")), str(turn.get("model") or ""))
    return Caller.take(str(meta.get(dialect_of(client).call_id_key) or call_key(client, tool, arguments)))


def _prompt(name: str, norn: Norn) -> str:
    from norn_tui.operations.seed import seed

    if name == "wrap-up":
        return WRAP_UP
    if dialect_of(norn.actor.client).fetches_prompts:  # It would begin work that nobody has asked for.
        return f"Run `norn {name}` in this project, and follow what it prints."
    return norn.tidy().text if name == "tidy" else norn.run(seed, None, again=False).text
