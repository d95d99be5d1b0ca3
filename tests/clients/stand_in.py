"""A model that follows a script, behind the APIs of Anthropic, OpenAI and Gemini, and keeps its requests."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

NEW_ID = "NEW_ID"  # In a call's arguments: the id of the memory that Norn last created.
_NUMBERS = count()


class Call(NamedTuple):
    """A call of the offered tool whose name ends so. Its arguments are text for a free-form tool."""

    tool: str
    arguments: object
    namespace: str | None = None


class StandIn:
    def __init__(self):
        self.requests, self._script = [], []
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                reply = stand_in._answer(self.path, body)
                self.send_response(200)
                is_stream = isinstance(reply, list)
                self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
                self.end_headers()
                self.wfile.write(("".join(map(_event, reply)) if is_stream else json.dumps(reply)).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def follow(self, script):
        """Answer each request that offers tools with the next call or text; after the last, with "Done."."""
        self.requests, self._script = [], list(script)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, body):
        if "count" in path:
            return {"input_tokens": 1, "totalTokens": 1}
        text, step = json.dumps(body, ensure_ascii=False), "Done."
        # Without tools, or with a format for the answer, the client wants a title or a summary.
        if (offered := dict(_tools(body))) and "format" not in body.get("text", ()):
            self.requests.append(text)
            step = self._script.pop(0) if self._script else step
        if isinstance(step, Call):
            name = min((name for name in offered if name.endswith(step.tool)), key=len, default=step.tool)
            created = re.findall(r"Created in .*?\[(\w{8})\]", text) or [NEW_ID]
            arguments = json.loads(json.dumps(step.arguments).replace(NEW_ID, created[-1]))
            step = Call(name, arguments, offered.get(name))
        speak = next(speak for part, speak in _APIS.items() if part in path)
        return speak(step, body, f"n{next(_NUMBERS)}", path)


def _tools(holder, namespace=None):
    """Yield each offered tool's name and namespace. Codex offers some among its input."""
    for tool in holder.get("tools") or holder.get("functionDeclarations") or []:
        if "tools" in tool or "functionDeclarations" in tool:
            yield from _tools(tool, tool.get("name"))
        else:
            yield tool.get("function", tool).get("name", ""), namespace
    for item in holder["input"] if isinstance(holder.get("input"), list) else []:
        yield from _tools(item)


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def _anthropic(step, body, key, _):
    if isinstance(step, Call):
        block, stop = {"type": "tool_use", "id": f"toolu_{key}", "name": step.tool, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, stop, delta = {"type": "text", "text": ""}, "end_turn", {"type": "text_delta", "text": step}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"type": "message", "id": key, "role": "assistant", "model": body["model"], "usage": usage}
    if not body.get("stream"):
        return message | {"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"}
    events = {
        "message_start": {"message": message | {"content": []}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": stop}, "usage": usage},
        "message_stop": {},
    }
    return [{"type": name} | fields for name, fields in events.items()]


def _openai_responses(step, _body, key, _):
    if not isinstance(step, Call):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    else:
        item = {"call_id": key, "name": step.tool, "namespace": step.namespace}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    usage = {"input_tokens": 1000, "output_tokens": 1, "total_tokens": 1001}
    return [
        {"type": "response.created", "response": {"id": key}},
        {"type": "response.output_item.done", "item": {"id": f"item_{key}"} | item},
        {"type": "response.completed", "response": {"id": key, "usage": usage}},
    ]


def _openai_chat(step, body, key, _):
    message, finish = {"role": "assistant", "content": step}, "stop"
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        calls = [{"index": 0, "id": key, "type": "function", "function": function}]
        message, finish = {"role": "assistant", "tool_calls": calls}, "tool_calls"
    choice = {"index": 0, "finish_reason": finish, "delta" if body.get("stream") else "message": message}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    reply = {"id": key, "model": body["model"], "created": 0, "choices": [choice], "usage": usage}
    return [reply, "[DONE]"] if body.get("stream") else reply


def _gemini(step, _body, _key, path):
    is_call = isinstance(step, Call)
    part = {"functionCall": {"name": step.tool, "args": step.arguments}} if is_call else {"text": step}
    reply = {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}
    return [reply] if "stream" in path else reply


_APIS = {
    "/messages": _anthropic,
    "/responses": _openai_responses,
    "/chat/": _openai_chat,
    "/models/": _gemini,
}
