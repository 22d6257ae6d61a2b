"""Real Hermes Agent."""

import json

from tests.agents.agent import Agent
from tests.agents.chat_completions import ChatCompletions


class Hermes(Agent):
    part = "hermes"
    dialect = ChatCompletions(shell="terminal")

    def configure(self):
        model = {"provider": "custom", "default": "gpt-5.2", "api_key": "dummy", "context_length": 128000}
        config = {
            "model": model | {"base_url": f"{self.model.url}/v1", "api_mode": "chat_completions"},
            "model_catalog": {"enabled": False},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "approvals": {"mode": "off"},
        }
        (self.home / ".hermes").mkdir(exist_ok=True)
        (self.home / ".hermes/config.yaml").write_text(json.dumps(config))

    def arguments(self, prompt, *flags):
        return ["chat", "-Q", "-t", "terminal,file,delegation,todo", *flags, "-q", prompt]
