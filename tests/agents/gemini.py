"""Real Gemini CLI, and the API that it speaks."""

import json

from tests.agents.agent import Agent
from tests.agents.model import Dialect


class GenerateContent(Dialect):
    def serves(self, path):
        return path.lower().endswith("generatecontent")

    def answer(self, request, step, tokens, number):
        fresh, output, cached, _ = tokens
        thoughts = min(5, output)
        usage = {
            "promptTokenCount": fresh + cached,
            "cachedContentTokenCount": cached,
            "candidatesTokenCount": output - thoughts,
            "thoughtsTokenCount": thoughts,
            "totalTokenCount": fresh + cached + output,
        }
        tool, args = (
            ("run_shell_command", {"command": step.command}) if step.command else (step.tool, step.args)
        )
        parts = [{"text": step.text}] * bool(step.text) + [
            {"functionCall": {"name": tool, "args": args}}
        ] * bool(tool)
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        reply = {"candidates": [candidate], "usageMetadata": usage | step.usage}
        return [reply] if self.is_work(request) else reply


class Gemini(Agent):
    part = "gemini"
    dialect = GenerateContent()

    def configure(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "dummy"}
        self.env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "model": {"disableLoopDetection": True},  # or it ends a loop before anything else can
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        (self.home / ".gemini").mkdir(exist_ok=True)
        (self.home / ".gemini/settings.json").write_text(json.dumps(settings))

    def arguments(self, prompt, *flags):
        return ["--approval-mode", "yolo", "-m", "gemini-2.5-flash", *flags, "-p", prompt]
