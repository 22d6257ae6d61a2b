import pytest
from hypothesis import given
from hypothesis import strategies as st

from critiqor.events import ErrorEvent, Message, ToolCallEvent, ToolOutputEvent
from critiqor.masking import LONGEST_TEXT, mask, masked_kinds, protect
from critiqor.runs.normalizer import event_line

FILLER = "a1B2c3D4e5" * 4
KEY = f"sk-{FILLER}"
SECRETS = [
    ("api_key", "export OPENAI_API_KEY={}", KEY),
    ("aws_key", "id {} here", "AKIA" + FILLER.upper()[:16]),
    ("github_token", "https://{}@example.com", f"ghp_{FILLER}"),
    ("jwt", "cookie {}", f"eyJ{FILLER}.eyJ{FILLER}.{FILLER}"),
    ("authorization", "curl -H 'Authorization: Bearer {}'", FILLER),
    ("url_password", "postgres://app:{}@db/main", "hunter2"),
    ("assignment", "PGPASSWORD={} psql", "correcthorse"),
    ("assignment", '{{\\"client_secret\\": \\"{}\\"}}', "correcthorse"),
    ("private_key", "{}\nrest", f"-----BEGIN RSA PRIVATE KEY-----\n{FILLER}\n-----END RSA PRIVATE KEY-----"),
]


@pytest.mark.parametrize(("kind", "around", "secret"), SECRETS)
def test_a_secret_is_replaced_by_its_kind_and_the_rest_stays(kind, around, secret):
    masked, count = mask(around.format(secret))
    assert (masked, count, masked_kinds(masked)) == (around.format(f"[masked:{kind}]"), 1, [kind])


@pytest.mark.parametrize(
    "text",
    [
        "password = read_password()",
        "if token==expected_token:",
        "Enter your password: carefully",
        "next_page_token=abc123456",
        "API_KEY=$OPENAI_API_KEY",
        "a task-oriented-approach-to-everything",
        "http://localhost:8080/users/@me",
    ],
)
def test_what_only_looks_like_a_secret_stays(text):
    assert mask(text) == (text, 0)


@given(st.lists(st.sampled_from([around.format(secret) for _, around, secret in SECRETS]) | st.text()))
def test_masking_twice_changes_nothing_more(parts):
    once, _ = mask(" ".join(parts))
    assert mask(once) == (once, 0)


def test_arguments_are_masked_at_any_depth_in_a_copy():
    call = ToolCallEvent(tool="login", args={"users": [{"password": "correcthorse", "note": KEY}]})
    safe = protect(call)
    assert safe.args == {"users": [{"password": "[masked:assignment]", "note": "[masked:api_key]"}]}
    assert (safe.masked, call.args["users"][0]["note"]) == (2, KEY)
    assert protect(safe) is safe
    assert protect(ErrorEvent(message=f"Bad key {KEY}")).message == "Bad key [masked:api_key]"


def test_a_long_text_keeps_both_ends_its_size_and_a_hash_of_the_whole():
    def output(middle):
        return protect(ToolOutputEvent(text=f"start{' ' * LONGEST_TEXT}{middle}{' ' * LONGEST_TEXT}end"))

    one, other = output("1"), output("2")
    assert one.text == other.text
    assert (one.text[:5], one.text[-3:], one.size) == ("start", "end", 2 * LONGEST_TEXT + 9)
    assert len(one.text) <= LONGEST_TEXT
    assert one.sha256 != other.sha256


def test_a_secret_that_straddles_the_cut_leaves_no_part_behind():
    text = " " * (LONGEST_TEXT // 2 - 15) + KEY + " " * LONGEST_TEXT
    assert "a1B2" not in protect(Message(role="user", text=text)).text


def test_arguments_of_any_width_or_depth_are_bounded():
    deep = []
    for _ in range(5000):
        deep = [deep]
    for args in (deep, ["word"] * 10**6):
        safe = protect(ToolCallEvent(tool="t", args=args))
        assert safe.sha256
        assert len(event_line(safe)) < 5 * LONGEST_TEXT


def test_a_placeholder_from_a_manual_is_no_secret():
    text = 'API_KEY="YOUR_API_KEY_123"'
    assert protect(ToolOutputEvent(text=text)).text == text
