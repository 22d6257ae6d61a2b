import pytest

from critiqor.masking import mask, masked_kinds, masked_values
from tests.masking.planted import ORDINARY, WRAPPINGS, planted

FILLER = "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    ("kind", "around", "secret"),
    [
        ("api_key", "export OPENAI_API_KEY={}", f"sk-{FILLER}"),
        ("aws_key", "id {} here", "AKIA" + FILLER.upper()[:16]),
        ("github_token", "https://{}@example.com", f"ghp_{FILLER}"),
        ("jwt", "cookie {}", f"eyJ{FILLER}.eyJ{FILLER}.{FILLER}"),
        ("authorization", "curl -H 'Authorization: Bearer {}'", FILLER),
        ("url_password", "postgres://app:{}@db/main", "hunter2"),
        ("url_password", "postgres://app:{}@db/main", "***@half-hidden"),
        ("cookie", "curl -H 'Cookie: {}' -v", "sid=31d4d96e; theme=dark"),
        ("credential", "?api_key={}&page=2", FILLER),
        ("assignment", "PGPASSWORD={} psql", "correcthorse"),
        ("assignment", "db:\n  password: {}\n  port: 5432", "correcthorse"),
        ("assignment", "password='{}', port=5432", "correct horse; battery&staple"),
        ("assignment", '{{\\"client_secret\\": \\"{}\\"}}', "correcthorse"),
        ("assignment", '\x1b[34m"password"\x1b[0m\x1b[1m:\x1b[0m \x1b[32m"{}"\x1b[0m', "correcthorse"),
        ("assignment", "密码是 password={}，请保存", "grüße123"),
        (
            "private_key",
            "{}\nrest",
            f"-----BEGIN RSA PRIVATE KEY-----\n{FILLER}\n-----END RSA PRIVATE KEY-----",
        ),
        ("private_key", "{}\n$ ls\nREADME.md", f"-----BEGIN PRIVATE KEY-----\n{FILLER}\n{FILLER}"),
    ],
)
def test_a_secret_is_replaced_by_its_kind_and_the_rest_stays(kind, around, secret):
    masked, count = mask(around.format(secret))
    [(marker, named)] = masked_values(masked).items()
    assert (masked, count, named) == (around.format(marker), 1, kind)


@pytest.mark.parametrize("seed", range(3))
def test_no_kind_of_secret_survives_any_wrapping_and_masking_again_changes_nothing(seed):
    for one in planted(seed):
        masked, _ = mask(one.text)
        assert not one.leaks(masked), one.text
        assert mask(masked) == (masked, 0)


@pytest.mark.parametrize("text", ORDINARY)
def test_what_only_looks_like_a_secret_stays(text):
    for wrap in WRAPPINGS.values():
        assert mask(wrap(text)) == (wrap(text), 0)


def test_masks_stored_without_a_tag_are_still_masks():
    stored = "DB_PASSWORD=[masked:assignment] postgres://app:[masked:url_password]@db"
    assert mask(stored) == (stored, 0)
    assert masked_kinds(stored) == ["assignment", "url_password"]
