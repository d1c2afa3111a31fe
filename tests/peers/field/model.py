"""Stands in for the APIs of Anthropic, OpenAI and Google. It calls a tool and repeats the result.

Like those APIs, it refuses a request for the sake of one name that they would not take.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from rig import Json, Reply, Request

TOOL_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
PROPERTY_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
SCHEMA_KEYS = ("input_schema", "parameters", "parametersJsonSchema")


@dataclass
class Tool:
    name: str
    properties: list[str]
    namespace: str | None


def declared(tools: list[Json], namespace: str | None = None) -> Iterator[Tool]:
    for tool in tools:
        if "functionDeclarations" in tool:
            yield from declared(tool["functionDeclarations"])
        elif tool.get("type") == "namespace":
            yield from declared(tool["tools"], tool["name"])
        elif "name" in tool:
            schema: Json = next((tool[key] for key in SCHEMA_KEYS if tool.get(key)), {})
            yield Tool(tool["name"], list(schema.get("properties", {})), namespace)


def results(body: Json) -> list[Json]:
    """What tools have answered in the conversation so far, in any of the three shapes."""
    turns = [turn for key in ("messages", "input", "contents") for turn in body.get(key, [])]
    lists = [turn.get("content") or turn.get("parts") for turn in turns]
    parts = turns + [part for parts in lists if isinstance(parts, list) for part in parts]
    kinds = ("tool_result", "function_call_output")
    return [part for part in parts if part.get("type") in kinds or "functionResponse" in part]


class Model:
    def __init__(self, wanted: str, arguments: Json) -> None:
        self.wanted, self.arguments = wanted, arguments
        self.offered: list[Tool] = []
        self.refused: list[str] = []

    def answer(self, request: Request) -> Reply:
        path = request.path.partition("?")[0]
        shapes = {"/messages": anthropic, "/responses": openai, "GenerateContent": google}
        shape = next((shapes[end] for end in shapes if path.endswith(end)), None)
        if not shape:
            return 404, "application/json", "{}"
        body = json.loads(request.body)
        tools = list(declared(body.get("tools", [])))
        self.offered += tools
        for tool in tools:
            if not TOOL_NAME.fullmatch(tool.name):
                self.refused.append(tool.name)
            self.refused += [name for name in tool.properties if not PROPERTY_NAME.fullmatch(name)]
        if self.refused:
            error = {"error": {"message": f"bad names: {self.refused}"}}
            return 400, "application/json", json.dumps(error)
        heard = results(body)
        called = next((tool for tool in tools if tool.name.endswith(self.wanted)), None)
        return shape(body, None if heard else called, self.arguments, json.dumps(heard))


def stream(*events: Json) -> Reply:
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return 200, "text/event-stream", text


def anthropic(body: Json, tool: Tool | None, arguments: Json, text: str) -> Reply:
    block: Json = {"type": "text", "text": ""}
    delta, reason = {"type": "text_delta", "text": text}, "end_turn"
    if tool:
        block = {"type": "tool_use", "id": "toolu_1", "name": tool.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        reason = "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{reason}", "type": "message", "role": "assistant", "content": []}
    return stream(
        {"type": "message_start", "message": {**message, "model": body["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    )


def openai(body: Json, tool: Tool | None, arguments: Json, text: str) -> Reply:
    content = [{"type": "output_text", "text": text, "annotations": []}]
    item: Json = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
    if tool:
        item = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": tool.name}
        item |= {"arguments": json.dumps(arguments), "namespace": tool.namespace}
    item["status"] = "completed"
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"]}
    response |= {"status": "completed", "output": [item]}
    if not body.get("stream"):
        return 200, "application/json", json.dumps(response)
    return stream(
        {"type": "response.created", "response": {"id": response["id"]}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    )


def google(_: Json, tool: Tool | None, arguments: Json, text: str) -> Reply:
    part = {"functionCall": {"name": tool.name, "args": arguments}} if tool else {"text": text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return 200, "text/event-stream", f"data: {json.dumps({'candidates': [candidate]})}\n\n"
