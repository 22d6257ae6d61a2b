"""Real OpenCode."""

import json

from tests.agents.agent import Agent
from tests.agents.chat_completions import ChatCompletions

_SWITCHED_OFF = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH", "SHARE")


class OpenCode(Agent):
    part = "opencode"
    dialect = ChatCompletions(shell="bash")

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"gpt-5.2": {"limit": {"context": 128000, "output": 8000}}},
        }
        config = {"provider": {"scripted": provider}, "model": "scripted/gpt-5.2", "permission": "allow"}
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF}
        # It installs a package for plugins when it starts, and goes on without if it cannot.
        self.env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "npm_config_registry": self.model.url}

    def arguments(self, prompt, *flags):
        return ["run", *flags, *prompt.split()]  # it puts quotes around an argument that holds spaces
