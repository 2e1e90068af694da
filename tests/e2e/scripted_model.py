"""A model that follows a script, on loopback. It speaks the API of each client."""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Step:
    """One reply: a call of `tool`, or with no tool the final answer in `input`."""

    tool: str | None
    input: object
    tokens: int = 10  # the context size to report; a large one provokes compaction


def say(text):
    return Step(None, text)


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.replies = [], [], 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def next_step(self, request):
        self.replies += 1
        if "input" not in request and not request.get("tools"):  # a client asking for a title
            return say("done")
        self.requests.append(request)
        return self.script.pop(0) if self.script else say("done")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        stream = _STREAMS.get(re.split("[/:]", self.path.partition("?")[0])[-1])
        if not stream:
            self.send_error(404)
            return
        events = stream(self.server.next_step(request), f"{self.server.replies:04}", request.get("model"))
        body = "".join(
            f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n"
            if kind
            else f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
            for kind, data in events
        )
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _messages(step, serial, model):
    usage = {"input_tokens": step.tokens, "output_tokens": 1}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model}
    yield "message_start", {"message": message | {"content": [], "usage": usage}}
    if step.tool:
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.input}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": "tool_use" if step.tool else "end_turn"}, "usage": usage}
    yield "message_stop", {}


def _responses(step, serial, _model):
    if step.tool:
        item = {
            "type": "custom_tool_call",
            "call_id": f"call_{serial}",
            "name": step.tool,
            "input": step.input,
        }
    else:
        content = [{"type": "output_text", "text": step.input}]
        item = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content}
    usage = {"input_tokens": step.tokens, "output_tokens": 1, "total_tokens": step.tokens + 1}
    yield "response.created", {"response": {"id": f"resp_{serial}"}}
    yield "response.output_item.done", {"output_index": 0, "item": item}
    yield "response.completed", {"response": {"id": f"resp_{serial}", "usage": usage}}


def _completions(step, serial, model):
    function = {"name": step.tool, "arguments": json.dumps(step.input)}
    call = {"index": 0, "id": f"call_{serial}", "type": "function", "function": function}
    delta = {"role": "assistant"} | ({"tool_calls": [call]} if step.tool else {"content": step.input})
    chunk = {"id": f"chat_{serial}", "object": "chat.completion.chunk", "created": 1, "model": model}
    usage = {"prompt_tokens": step.tokens, "completion_tokens": 1, "total_tokens": step.tokens + 1}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if step.tool else "stop"}
    yield None, chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield None, chunk | {"choices": [end], "usage": usage}
    yield None, "[DONE]"


def _contents(step, _serial, _model):
    part = {"functionCall": {"name": step.tool, "args": step.input}} if step.tool else {"text": step.input}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield None, {"candidates": [candidate], "usageMetadata": {"promptTokenCount": step.tokens}}


_STREAMS = {
    "messages": _messages,
    "responses": _responses,
    "completions": _completions,
    "streamGenerateContent": _contents,
}
