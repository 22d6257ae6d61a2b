"""The Chat Completions API, which Hermes and OpenCode speak."""

import json

from tests.agents.model import Dialect


class ChatCompletions(Dialect):
    def __init__(self, shell):
        self._shell = shell

    def serves(self, path):
        return path.endswith("/v1/chat/completions")

    def answer(self, request, step, tokens, number):
        fresh, output, cached, _ = tokens
        usage = {
            "prompt_tokens": fresh + cached,
            "prompt_tokens_details": {"cached_tokens": cached},
            "completion_tokens": output,
            "completion_tokens_details": {"reasoning_tokens": min(5, output)},
            "total_tokens": fresh + cached + output,
        } | step.usage
        tool, args = (self._shell, {"command": step.command}) if step.command else (step.tool, step.args)
        message = {"role": "assistant", "content": step.text or None}
        if tool:
            function = {"name": tool, "arguments": json.dumps(args)}
            message["tool_calls"] = [
                {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
            ]
        reply = {"id": f"chat_{number}", "created": 1, "model": request["model"]}
        ending = {"index": 0, "finish_reason": "tool_calls" if tool else "stop"}
        if not request.get("stream"):
            return reply | {"choices": [ending | {"message": message}], "usage": usage}
        return [
            reply | {"choices": [{"index": 0, "delta": message}]},
            reply | {"choices": [ending | {"delta": {}}]},
            reply | {"choices": [], "usage": usage},
            "[DONE]",
        ]
