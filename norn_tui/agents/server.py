"""What the MCP server answers, apart from its transport: tools, prompts, resources and hook events."""

import asyncio
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

import norn_tui
from norn_tui.agents import hook, reading_tools, writing_tools
from norn_tui.agents.events import HookEvent
from norn_tui.agents.roots import ProjectFinder
from norn_tui.agents.tool import Tool
from norn_tui.api import Norn
from norn_tui.core.agent_text.prompts import INSTRUCTIONS, WRAP_UP
from norn_tui.core.agent_text.quoting import detail
from norn_tui.core.clients.conversation import Caller, Conversation, call_key
from norn_tui.core.clients.table import HOOK_TOOL, client_name, dialect_of
from norn_tui.core.errors import NornError
from norn_tui.core.model.memory import Rights
from norn_tui.core.text import one_line
from norn_tui.features.browsing.stats import sent
from norn_tui.features.chats import chats
from norn_tui.session import new_conversation

_TOOLS = {tool.__name__.lower(): tool for tool in (*writing_tools.TOOLS, *reading_tools.TOOLS)}
_PROMPTS = {
    "seed": "Fill the memory from what the repository knows",
    "tidy": "Check the memories that are in doubt, and correct them",
    "wrap-up": "Save what this conversation has taught, and hand off",
}
_BRIEFING, _MEMORY = "norn://briefing", "norn://memory/"
_PLAIN = "text/plain"
_MOST_LISTED = 100  # Clients fetch all resources as they start, and hand the list to a model that asks.
_NO_PROJECT = (
    "Norn cannot tell which project this is: the client started it in {}. Only global memories are in reach."
    " The user can name the project with `norn connect` or NORN_PROJECT."
)
_CALLS_AT_ONCE = 32
Request = ServerRequestContext[Any, Any]
Question = types.InputRequiredResult
T = TypeVar("T")


def build(folder: Path | None, client: str = "") -> Server[Any]:
    """Make the server. Calls run under the rights of `client`, by default the one that connects."""
    handlers = _Handlers(folder, client)
    server = Server(
        "norn",
        version=norn_tui.__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_resource_templates,
        on_read_resource=handlers.read_resource,
    )
    server.middleware.clear()  # By default, it traces each call for OpenTelemetry.
    return server


class _Handlers:
    def __init__(self, folder: Path | None, client: str) -> None:
        self._finder = ProjectFinder(folder)
        self._client = client
        self._conversation = "" if client else new_conversation()
        self._installed = _installation()
        # A thread keeps its databases open. AnyIO's own end after 10 idle seconds: between most two calls.
        self._threads = ThreadPoolExecutor(_CALLS_AT_ONCE)

    async def list_tools(self, request: Request, _: object) -> types.ListToolsResult:
        """List `chats` and `access` only where they are in use. They can always be called."""

        def unused(norn: Norn) -> dict[str, bool]:
            return {"chats": not norn.run(chats.are_readable), "access": norn.actor.rights == Rights()}

        hidden = {"chats": True, "access": True}
        with suppress(MCPError):  # The first call reports it.
            hidden = await self._with_norn(request, unused)
        listed = [tool.described() for name, tool in _TOOLS.items() if not hidden.get(name)]
        text = INSTRUCTIONS + "".join(
            tool.model_dump_json(by_alias=True, exclude_none=True) for tool in listed
        )
        with suppress(MCPError):
            await self._with_norn(request, lambda norn: sent(norn.session(), "tool lists", text))
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        self, request: Request, call: types.CallToolRequestParams
    ) -> types.CallToolResult | Question:
        if call.name == HOOK_TOOL and not self._client:
            return _reply(await self._in_thread(self._answer_event, request, call.arguments or {}))
        if call.name not in _TOOLS:
            advice = f"Use: {', '.join(_TOOLS)}."
            return _reply(f"There is no tool {one_line(call.name, 40)!r}. {advice}", failed=True)
        caller, answers = self._caller(request, call), call.input_responses
        if not caller.folder and (question := await self._finder.learn_roots(request, answers)):
            return question
        try:
            tool = _TOOLS[call.name].called_with(call.arguments or {})
            return _reply(await self._in_thread(self._run, request, tool, caller))
        except NornError as error:
            return _reply(one_line(str(error), 1000), failed=True)

    async def list_prompts(self, *_: object) -> types.ListPromptsResult:
        listed = [types.Prompt(name=name, description=about) for name, about in _PROMPTS.items()]
        return types.ListPromptsResult(prompts=listed)

    async def get_prompt(
        self, request: Request, asked: types.GetPromptRequestParams
    ) -> types.GetPromptResult | Question:
        if asked.name not in _PROMPTS:
            raise MCPError(types.INVALID_PARAMS, f"There is no such prompt. Use: {', '.join(_PROMPTS)}.")
        if question := await self._finder.learn_roots(request, asked.input_responses):
            return question
        text = await self._with_norn(request, lambda norn: _reply_of(norn, partial(_prompt, asked.name)))
        message = types.PromptMessage(role="user", content=types.TextContent(text=text))
        return types.GetPromptResult(description=_PROMPTS[asked.name], messages=[message])

    async def list_resources(self, request: Request, _: object) -> types.ListResourcesResult:
        """List the briefing and the newest memories, without those that a person has yet to confirm."""
        await self._finder.learn_roots(request, None)  # A list cannot answer with a question.
        names = {_BRIEFING: "briefing"}
        with suppress(MCPError):  # A client would take it for a broken server. The first call reports it.
            for memory in await self._with_norn(request, lambda norn: norn.list(limit=_MOST_LISTED)):
                if "unconfirmed" not in memory.flags:
                    names[_MEMORY + memory.short_id] = detail(memory.title)
        listed = [types.Resource(uri=uri, name=name, mime_type=_PLAIN) for uri, name in names.items()]
        return types.ListResourcesResult(resources=listed)

    async def list_resource_templates(self, *_: object) -> types.ListResourceTemplatesResult:
        template = types.ResourceTemplate(uri_template=_MEMORY + "{id}", name="memory", mime_type=_PLAIN)
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def read_resource(
        self, request: Request, asked: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | Question:
        if asked.uri == _BRIEFING:
            tool: Tool = reading_tools.Context()
        elif asked.uri.startswith(_MEMORY):
            tool = reading_tools.Get.called_with({"id": asked.uri.removeprefix(_MEMORY)})
        else:
            raise MCPError(types.INVALID_PARAMS, f"No such resource. Use {_BRIEFING} or {_MEMORY}ID.")
        if question := await self._finder.learn_roots(request, asked.input_responses):
            return question
        text = await self._with_norn(request, lambda norn: _reply_of(norn, tool.run))
        contents = types.TextResourceContents(uri=asked.uri, mime_type=_PLAIN, text=text)
        return types.ReadResourceResult(contents=[contents])

    def _run(self, request: Request, tool: Tool, caller: Caller) -> str:
        norn = self._norn(request, caller, tool.agent_id or "")
        text = _reply_of(norn, tool.run)
        if self._client or (norn.last_session or norn.session()).project:
            return text
        return f"{text}\n{_NO_PROJECT.format(detail(str(self._finder.folder())))}"

    def _answer_event(self, request: Request, fields: dict[str, Any]) -> str:
        """Return what `norn hook` would print, and save starting it. This tool is never listed."""
        thread = dict(request.meta or {}).get("threadId")
        if thread and thread != fields.get("session_id"):  # Codex's id of a subagent.
            fields["agent_id"] = thread
        try:
            self._require_same_installation()
            event = HookEvent(fields, client_name(self._name(request)))
            reply = hook.Answerer(event, self._finder.folder(event.folder), self._finder.open).answer()
        except Exception as error:  # noqa: BLE001 - a hook never gets in the agent's way
            hook.report(error)
            return ""
        return json.dumps(reply, ensure_ascii=False) if reply else ""

    def _caller(self, request: Request, call: types.CallToolRequestParams) -> Caller:
        """Return where the calling agent works, and its model, as far as its client has told."""
        meta, client = dict(request.meta or {}), client_name(self._name(request))
        if isinstance(turn := meta.get("x-codex-turn-metadata"), dict):
            folder = next(iter(turn.get("workspaces") or ()), "")
            return Caller(str(folder), str(turn.get("model") or ""), f"{client} {meta.get('threadId')} ")
        call_id = meta.get(dialect_of(client).call_id_key)
        return Caller.take(str(call_id or call_key(client, call.name, call.arguments or {})))

    async def _with_norn(self, request: Request, work: Callable[[Norn], T]) -> T:
        try:
            return await self._in_thread(lambda: work(self._norn(request, Caller())))
        except NornError as error:
            raise MCPError(types.INVALID_PARAMS, one_line(str(error), 1000)) from None

    async def _in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    def _norn(self, request: Request, caller: Caller, agent: str = "") -> Norn:
        self._require_same_installation()
        norn = self._finder.open(self._finder.folder(Path(caller.folder) if caller.folder else None))
        told = Conversation(caller.conversation).told if caller.conversation else ()
        return norn.as_client(self._name(request), agent, self._conversation, caller.model, told=told)

    def _name(self, request: Request) -> str:
        connected = request.session.client_params
        return self._client or (connected.client_info.name if connected else "")

    def _require_same_installation(self) -> None:
        """Refuse to go on after an upgrade: modules load at their first use, so two versions would mix."""
        if _installation() != self._installed:
            raise NornError(
                "Norn was upgraded or removed while this server ran, so the call did nothing.",
                "Ask the user to restart the client, or its server `norn`.",
            )


def _reply_of(norn: Norn, work: Callable[[Norn], str]) -> str:
    text = work(norn)
    return sent(norn.last_session or norn.session(), "tool replies", text)


def _installation() -> tuple[int, int] | None:
    with suppress(OSError):
        status = Path(norn_tui.__file__).stat()
        return status.st_ino, status.st_mtime_ns
    return None


def _reply(text: str, *, failed: bool = False) -> types.CallToolResult:
    """Make a reply of text only: given structured content too, some clients hide the text from the model."""
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


def _prompt(name: str, norn: Norn) -> str:
    from norn_tui.features.upkeep.seed import seed

    if name == "wrap-up":
        return WRAP_UP
    if dialect_of(norn.actor.client).fetches_prompts:  # It would begin work that nobody has asked for.
        return f"Run `norn {name}` in this project, and follow what it prints."
    return norn.tidy().text if name == "tidy" else norn.run(seed, None, again=False).text
