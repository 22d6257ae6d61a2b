import hashlib

from critiqor.events import ErrorEvent, Message, ToolCallEvent, ToolOutputEvent
from critiqor.masking import LONGEST_TEXT, mask, masked_kinds, protect
from critiqor.runs.normalizer import event_line

KEY = f"sk-{'a1B2c3D4e5' * 4}"


def test_arguments_are_masked_at_any_depth_in_a_copy():
    call = ToolCallEvent(tool="login", args={"users": [{"password": "correcthorse", "note": KEY}]})
    safe = protect(call)
    [user] = safe.args["users"]
    assert (masked_kinds(user["password"]), user["note"]) == (["assignment"], mask(KEY)[0])
    assert (safe.masked, call.args["users"][0]["note"]) == (2, KEY)
    assert protect(safe) is safe
    assert protect(ErrorEvent(message=f"Bad key {KEY}")).message == f"Bad key {mask(KEY)[0]}"


def test_a_command_that_the_model_gave_as_a_tools_name_is_masked_too():
    assert masked_kinds(protect(ToolCallEvent(tool=f"login {KEY}")).tool) == ["api_key"]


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


def test_a_name_gives_its_whole_value_away_and_a_word_of_a_command_the_next():
    args = {
        "DB_PASS": 'two "odd"\nlines',
        "headers": {"Authorization": "opensesame", "Cookie": "a=b; c=d"},
        "command": ["mysql", "-u", "root", "-pswordfish", "--password", "swordfish"],
    }
    stored = event_line(protect(ToolCallEvent(tool="t", args=args))).decode()
    assert [word for word in ("odd", "lines", "opensesame", "c=d", "swordfish") if word in stored] == []
    assert "root" in stored


def test_arguments_that_only_sound_secret_stay():
    call = ToolCallEvent(tool="t", args={"page_token": "Zm9vYmFy12", "key": "Escape", "api_key": "$API_KEY"})
    assert protect(call) is call


def test_the_hash_of_a_cut_text_does_not_confirm_a_guess_at_its_secret():
    texts = [f"{' ' * LONGEST_TEXT}DB_PASS={guess}{' ' * LONGEST_TEXT}" for guess in ("hunter2", "hunter3")]
    one, other = (protect(ToolOutputEvent(text=text)).sha256 for text in texts)
    assert one not in (other, hashlib.sha256(texts[0].encode()).hexdigest())
