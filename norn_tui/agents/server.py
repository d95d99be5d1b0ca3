"""The MCP server, apart from its transport."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from pydantic import ValidationError

from norn_tui import __version__
from norn_tui.agent_text.instructions import INSTRUCTIONS
from norn_tui.agent_text.quoting import detail
from norn_tui.agents import resources
from norn_tui.agents.code_tools import CODE_TOOLS
from norn_tui.agents.prompts import PROMPTS
from norn_tui.agents.reading_tools import Get, List, Recall
from norn_tui.agents.roots import ProjectFinder
from norn_tui.agents.served_hook import answer_event
from norn_tui.agents.session_tools import SESSION_TOOLS
from norn_tui.agents.tool import Tool
from norn_tui.agents.writing_tools import Feedback, Forget, Remember, Update
from norn_tui.api import Norn
from norn_tui.clients.callers import Caller, call_key
from norn_tui.clients.table import HOOK_TOOL, client_name
from norn_tui.errors import NornError
from norn_tui.session import new_conversation
from norn_tui.text import one_line

TOOLS: tuple[type[Tool], ...] = (
    Remember,
    Recall,
    Get,
    List,
    Update,
    Forget,
    Feedback,
    *SESSION_TOOLS,
    *CODE_TOOLS,
)

_EXTRAS = ("chats", "access")  # Always callable, but listed only where they are in use.
_NO_PROJECT = (
    "Norn cannot tell which project this is: the client started it in {}. Only global memories are in reach."
    " The user can name the project with `norn connect` or NORN_PROJECT."
)
_UNKNOWN = Caller()
_CALLS_AT_ONCE = 32
Context = ServerRequestContext[Any, Any]
T = TypeVar("T")
Question = types.InputRequiredResult


def build(folder: Path | None, client: str = "") -> Server[Any]:
    """Make the server. Calls run under the rights of `client`, by default the one that connects."""
    handlers = _Handlers(folder, client)
    return Server(
        "norn",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_resource_templates,
        on_read_resource=handlers.read_resource,
    )


class _Handlers:
    def __init__(self, folder: Path | None, client: str) -> None:
        self._finder = ProjectFinder(folder)
        self._client = client
        self._conversation = "" if client else new_conversation()
        self._tools = {tool.name: tool for tool in TOOLS}
        # A thread keeps its databases open. AnyIO's own end after 10 idle seconds: between most two calls.
        self._threads = ThreadPoolExecutor(_CALLS_AT_ONCE)

    async def list_tools(self, context: Context, _: object) -> types.ListToolsResult:
        in_use: set[str] = set()
        with suppress(NornError):  # The first call reports it.
            in_use = await self._in_thread(lambda: self._norn(context).extras_in_use())
        return types.ListToolsResult(
            tools=[each for each in _described() if each.name in in_use or each.name not in _EXTRAS]
        )

    async def call_tool(
        self, context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult | Question:
        if call.name == HOOK_TOOL and not self._client:
            return _reply(await self._in_thread(self._answer_hook, context, call.arguments or {}))
        if call.name not in self._tools:
            return _reply(
                f"There is no tool {one_line(call.name, 40)!r}. Use: {', '.join(self._tools)}.", failed=True
            )
        try:
            tool = self._tools[call.name].called_with(call.arguments or {})
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            return _reply(one_line(f"Bad arguments. {'; '.join(faults)}.", 500), failed=True)
        caller = self._caller(context, call)
        if not caller.folder and (question := await self._finder.learn_roots(context, call.input_responses)):
            return question
        try:
            return _reply(await self._in_thread(self._run, context, tool, caller))
        except NornError as error:
            return _reply(one_line(str(error), 1000), failed=True)

    async def list_prompts(self, *_: object) -> types.ListPromptsResult:
        listed = [types.Prompt(name=name, description=prompt.description) for name, prompt in PROMPTS.items()]
        return types.ListPromptsResult(prompts=listed)

    async def get_prompt(
        self, context: Context, asked: types.GetPromptRequestParams
    ) -> types.GetPromptResult | Question:
        if (prompt := PROMPTS.get(asked.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no such prompt. Use: {', '.join(PROMPTS)}.")
        if question := await self._finder.learn_roots(context, asked.input_responses):
            return question
        text = await self._with_norn(context, prompt.text)
        message = types.PromptMessage(role="user", content=types.TextContent(text=text))
        return types.GetPromptResult(description=prompt.description, messages=[message])

    async def list_resources(self, context: Context, _: object) -> types.ListResourcesResult:
        await self._finder.learn_roots(context, None)  # A list cannot answer with a question.
        with suppress(MCPError):  # A client would take it for a broken server. The first call reports it.
            return types.ListResourcesResult(resources=await self._with_norn(context, resources.listed))
        return types.ListResourcesResult(resources=[resources.BRIEFING])

    async def list_resource_templates(self, *_: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[resources.TEMPLATE])

    async def read_resource(
        self, context: Context, asked: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | Question:
        if question := await self._finder.learn_roots(context, asked.input_responses):
            return question
        text = await self._with_norn(context, lambda norn: resources.read(norn, asked.uri))
        contents = types.TextResourceContents(uri=asked.uri, mime_type="text/plain", text=text)
        return types.ReadResourceResult(contents=[contents])

    def _run(self, context: Context, tool: Tool, caller: Caller) -> str:
        norn = self._norn(context, tool.agent_id or "", caller)
        text = tool.run(norn)
        if self._client or norn.project:
            return text
        return f"{text}\n{_NO_PROJECT.format(detail(str(self._finder.folder())))}"

    def _answer_hook(self, context: Context, arguments: dict[str, Any]) -> str:
        """Answer a hook event. As with the hook's process, a fault never gets in the agent's way."""
        thread = _meta(context).get("threadId", "")
        try:
            return answer_event(arguments, thread, client_name(self._name(context)), self._finder)
        except Exception as error:  # noqa: BLE001
            print(one_line(f"norn hook: {error}", 1000), file=sys.stderr, flush=True)
            return ""

    def _caller(self, context: Context, call: types.CallToolRequestParams) -> Caller:
        """Return where the calling agent works, and its model, as far as its client has told."""
        meta = _meta(context)
        if isinstance(turn := meta.get("x-codex-turn-metadata"), dict):
            return Caller(str(next(iter(turn.get("workspaces") or ()), "")), str(turn.get("model") or ""))
        client, call_id = client_name(self._name(context)), str(meta.get("claudecode/toolUseId", ""))
        return Caller.take(call_key(client, call_id, call.name, call.arguments or {}))

    async def _with_norn(self, context: Context, work: Callable[[Norn], T]) -> T:
        try:
            return await self._in_thread(lambda: work(self._norn(context)))
        except NornError as error:
            raise MCPError(types.INVALID_PARAMS, one_line(str(error), 1000)) from None

    async def _in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    def _norn(self, context: Context, agent: str = "", caller: Caller = _UNKNOWN) -> Norn:
        norn = self._finder.open(self._finder.folder(Path(caller.folder) if caller.folder else None))
        return norn.as_client(self._name(context), agent, self._conversation, caller.model)

    def _name(self, context: Context) -> str:
        connected = context.session.client_params
        return self._client or (connected.client_info.name if connected else "")


@cache
def _described() -> list[types.Tool]:
    return [
        types.Tool(
            name=tool.name,
            description=" ".join((tool.__doc__ or "").split()),
            input_schema=tool.input_schema(),
            annotations=tool.hints,
            _meta=tool.meta,
        )
        for tool in TOOLS
    ]


def _meta(context: Context) -> dict[str, Any]:
    return dict(context.meta or {})


def _reply(text: str, *, failed: bool = False) -> types.CallToolResult:
    """Make a reply of text only: given structured content too, some clients hide the text from the model."""
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)
