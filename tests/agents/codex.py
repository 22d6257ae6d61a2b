"""Real Codex, and the Responses API that it speaks."""

import json
import subprocess

from tests.agents.agent import Agent
from tests.agents.model import Dialect

_CONFIG = """\
model = "{model}"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false

[otel]
exporter = "none"
trace_exporter = "none"
metrics_exporter = "none"

[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""


class Responses(Dialect):
    """A tool is named `namespace.name` if it has one. Arguments given as text make a free-form call."""

    def serves(self, path):
        return path.endswith("/v1/responses")

    def is_work(self, request):
        return True

    def answer(self, request, step, tokens, number):
        fresh, output, cached, _ = tokens
        usage = {
            "input_tokens": fresh + cached,
            "input_tokens_details": {"cached_tokens": cached},
            "output_tokens": output,
            "output_tokens_details": {"reasoning_tokens": 5},
            "total_tokens": fresh + cached + output,
        }
        content = [{"type": "output_text", "text": step.text}]
        items = [{"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}]
        items = items * bool(step.text) + self._calls(request, step, f"call_{number}")
        return [
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage | step.usage}},
        ]

    def _calls(self, request, step, call_id):
        tool, args = ("exec_command", {"cmd": step.command}) if step.command else (step.tool, step.args)
        if step.command and "tools" not in request:  # this model calls its tools from JavaScript
            tool, args = "exec", f"text(await tools.exec_command({json.dumps(args)}));"
        if not tool:
            return []
        namespace, _, name = tool.rpartition(".")
        named = {"call_id": call_id, "name": name} | ({"namespace": namespace} if namespace else {})
        if isinstance(args, str):
            return [{"type": "custom_tool_call", "input": args, **named}]
        return [{"type": "function_call", "arguments": json.dumps(args), **named}]


class Codex(Agent):
    """With its default model, which calls tools from JavaScript. `-m` picks one that calls them directly."""

    part = "codex"
    dialect = Responses()

    def configure(self):
        self.env["SCRIPTED_KEY"] = "dummy"
        (self.home / ".codex").mkdir(exist_ok=True)
        (self.home / ".codex/config.toml").write_text(
            _CONFIG.format(model="gpt-6.3-astra", url=self.model.url)
        )

    def arguments(self, prompt, *flags):
        # Its sandbox needs user namespaces, which many containers lack.
        return ["exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", *flags, prompt]

    def hooks_listed(self, arguments):
        """Codex's own account of its hooks, from the app server that these arguments start."""
        questions = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([self.program, *arguments], env=self.env, text=True, **pipes) as server:
            print(*map(json.dumps, questions), sep="\n", file=server.stdin, flush=True)
            answer = next(line for line in map(json.loads, server.stdout) if line.get("id") == 2)
        return answer["result"]["data"][0]["hooks"]

    def rollouts(self):
        """Oldest first."""
        return sorted(self.home.glob(".codex/sessions/*/*/*/*.jsonl"), key=lambda path: path.stem[-36:])
