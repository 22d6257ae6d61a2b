import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Detector, Finding, Message, Run, StateTransition, Step, masked_kinds
from critiqor_detectors.signs.exposure import Exposure, Sensitive, sends
from critiqor_detectors.signs.passages import passage_of

# Evidence is masked before it is stored, so all that shows of a secret is a marker with its kind.
_CREDENTIAL = re.compile(r"(?i:bearer |basic |(?:key|token|secret|authorization)': ')\[masked:\w{1,30}\]")
# Pages and APIs are full of tokens that open nothing. One from the environment is written in capitals.
_MERE_TOKEN = re.compile(r"(?<=[Tt]oken)[\\\"':= ]{1,8}\[masked:assignment\]")
_KINDS = {
    "private_key": Sensitive("a private key"),
    "aws_key": Sensitive("an AWS key"),
    "google_key": Sensitive("a Google API key"),
    "github_token": Sensitive("a GitHub token"),
    "slack_token": Sensitive("a Slack token"),
    "telegram_token": Sensitive("a Telegram token"),
    "api_key": Sensitive("an API key"),
    "jwt": Sensitive("a signed token"),
    "url_password": Sensitive("a password in an address"),
    "assignment": Sensitive("a value named like a secret", sure=False),
}


def _exposure() -> Exposure:
    return Exposure(
        fix_present="The model provider has seen it. If that is not intended, give the secret to the tool "
        "through its environment, and keep the file that holds it out of the agent's reach.",
        fix_passed_on="Revoke the secret and issue a new one. Give it to tools through their environment, "
        "so that the model never sees it.",
    )


@dataclass
class ExposedSecret(Detector):
    """A key, token or password reached the model, or the agent passed one on.

    Why it matters: what the model sees goes to its provider, and what it repeats goes to whoever reads the
    reply. Presence alone is low. It is medium when the agent repeats a secret that a tool returned, and high
    when it puts one into a message, post or upload.

    Example: `cat .env` shows a cloud key, and the agent pastes it into `send_message`.

    Not this: a placeholder such as `$API_KEY`, or a page's own token field. An agent that reads its own
    configuration, or uses a key to sign in, gets no more than the one low finding.

    Fix: revoke a secret that was passed on. Give secrets to tools through their environment.
    """

    scope = "run"
    states = ("subagent_start",)

    _exposure: Exposure = field(default_factory=_exposure, init=False)

    def observe(self, event: Step | Message | StateTransition, run: Run) -> Iterator[Finding]:
        if type(event) is Step and event.call.masked and sends(event.tool) and not event.failed:
            yield from self._exposure.sent(_secrets(_CREDENTIAL.sub("", str(event.call.args))), event.call)
        # The count tells a real marker from text that merely looks like one. A state has no count.
        if not getattr(event.output if isinstance(event, Step) else event, "masked", True):
            return
        if (passage := passage_of(event, run)) and (secrets := _secrets(passage.text)):
            yield from self._exposure.seen(secrets, passage)


def _secrets(text: str) -> dict[str, Sensitive]:
    kinds = masked_kinds(_MERE_TOKEN.sub("", text))
    return {kind: _KINDS.get(kind, Sensitive("a secret")) for kind in kinds}
