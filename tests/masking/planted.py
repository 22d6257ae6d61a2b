"""Made-up secrets of each kind, in the wrappings that tools put around them."""

import json
import random
import string
from typing import NamedTuple

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
BASE64 = ALNUM + "+/"
PIECE = 7


class Planted(NamedTuple):
    text: str
    secret: str

    def leaks(self, stored):
        """Whether any piece of the secret is left, and not only the whole."""
        lines = self.secret.split("\n")
        starts = ((line, at) for line in lines for at in (*range(0, len(line) - PIECE, PIECE), -PIECE))
        return any(line[at:][:PIECE] in stored for line, at in starts)


SHAPES = [
    *((prefix, ALNUM, 36) for prefix in ("ghp_", "github_pat_", "sk-", "sk-ant-api03-", "sk-proj-", "xai-")),
    *((prefix, ALNUM, 36) for prefix in ("sk_live_", "whsec_", "hf_", "npm_", "gsk_", "r8_", "lin_api_")),
    *(
        (prefix, ALNUM, 36)
        for prefix in ("glpat-", "pypi-Ag", "xoxb-1-", "ya29.", "GOCSPX-", "hvs.", "ATATT3")
    ),
    *((prefix, HEX, 32) for prefix in ("shpat_", "dop_v1_", "dapi", "SK", "key-", "PMAK-", "sntrys_")),
    ("AKIA", string.ascii_uppercase + "234567", 16),
    ("AIza", ALNUM, 35),
    ("123456789:AA", ALNUM, 33),
    ("SG.abcdefghijklmnopqrstuv.", ALNUM, 43),
    ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", ALNUM, 43),
    ("https://hooks.slack.com/services/T0000000/B0000000/", ALNUM, 24),
]
SETTINGS = [
    *(f"{name}=@" for name in ("DB_PASS", "SECRET_KEY_BASE", "OPENAI_KEY", "API_KEY_PROD", "MYSQL_PWD")),
    *(f"{name}=@" for name in ("BACKEND_TOKEN", "CACHE_PASSWORD", "GPG_PASSPHRASE", "S3_SECRET")),
    *('{"openai_key": "@"}', "define('DB_PASSWORD', '@');"),
    *("export PGPASSWORD=@", "POSTGRES_PASSWORD: @", "  password: @", "db.password=@", "client_secret = @"),
    *('{"apiKey": "@"}', "os.environ['AUTH_TOKEN'] = '@'", "<password>@</password>", "X-Api-Key: @"),
    *("Server=db;Pwd=@;Database=shop", "https://example.com/?access_token=@&page=2"),
    *("mysql -u root -p@ shop", "mysqldump -p'@' shop", "sshpass -p @ ssh box", "redis-cli -a @ ping"),
    *("curl -s -u admin:@ https://example.com", "curl https://example.com --user 'admin:@'"),
    *("psql --password @", "deploy --api-key=@", "docker login -u me -p @", "machine m login me password @"),
    *("Cookie: theme=dark; session=@", "< set-cookie: sid=@; Path=/", "curl -b 'sid=@' https://example.com"),
    *("Authorization: Basic @", "curl -H 'Authorization: Bearer @'", "CREATE USER me IDENTIFIED BY '@';"),
]
IN_ADDRESSES = ["{}", "%40{}", "{}/{}", "{}@{}", "{}#{}"]
QUOTED = ["{}&{}", "{};{}", "{} {}", "${}", "{},{})"]
WRAPPINGS = {
    "plain": lambda text: text,
    "numbered": lambda text: "\n".join(f"{n:>6}→{line}" for n, line in enumerate(text.split("\n"), 1)),
    "compose": lambda text: "\n".join(f"web-1  | {line}" for line in text.split("\n")),
    "grep": lambda text: "\n".join(f"deploy/prod.env-{n}-{line}" for n, line in enumerate(text.split("\n"))),
    "diff": lambda text: "\n".join(f"-{line}" for line in text.split("\n")),
    "coloured": lambda text: "\n".join(f"\x1b[1;32m{line}\x1b[0m" for line in text.split("\n")),
    "windows": lambda text: f"Loaded\n{text}\nDone".replace("\n", "\r\n"),
    "json": lambda text: json.dumps({"stdout": f"Loaded\n{text}\nDone"}),
    "coloured json": lambda text: json.dumps(f"\x1b[31m{text}\x1b[m"),
    "chinese": lambda text: f"配置如下：\n{text}\n请检查 😀",
}
ORDINARY = [
    *("api_key=settings.API_KEY", "token = tokens[0]", "connect(user=user, password=password)"),
    *("password = read_password()", "if token==expected_token:", "login(password=new_password, retries=3)"),
    *("Enter your password: carefully", 'typed = input("password: ") + other("x")', "password: SecretStr"),
    *("next_page_token=abc123456", "max_tokens=100000", "eos_token = '<|endoftext|>'", "token = 'keyword'"),
    *("API_KEY=$OPENAI_API_KEY", 'API_KEY="YOUR_API_KEY_123"', "token: ${{ secrets.GITHUB_TOKEN }}"),
    *("SECRET_KEY = os.environ['SECRET_KEY']", "const apiKey = process.env.API_KEY;", "API_KEY=sk-..."),
    *("SECRET_KEY_FILE=/run/secrets/key", "PRIMARY_KEY=customer_id", "PWD=/home/ann/shop", "BYPASS=enabled"),
    '{"sessionKey": "3f2b8c1e-9d4a-4b7e-8a61-5c0de2f7a913", "nextPageToken": "CAUQAA9fb2"}',
    *("a task-oriented-approach-to-everything", "sk-learn-compatible-estimators-only", "--- PASS: TestCart"),
    *("http://localhost:8080/users/@me", "https://example.com:443/find?mail=ann@example.com"),
    *("postgres://app:${DB_PASSWORD}@db/shop", "git+ssh://git@example.com:org/repo.git@main"),
    *("mysql -u root -p shop", "mkdir -p build/output", "docker run -u 1000:1000 -p 8080:80 shop"),
    *(
        "--password PASSWORD  the password to use",
        "use the --token option",
        "sorted(rows, key=itemgetter(1))",
    ),
    *('START = b"-----BEGIN RSA PRIVATE KEY-----"\nEND = b"-----END RSA PRIVATE KEY-----"',),
]


def planted(seed):
    """Every kind in every wrapping, each with a secret of its own."""
    chance = random.Random(seed)
    return [Planted(wrap(text), secret) for wrap in WRAPPINGS.values() for text, secret in _each_kind(chance)]


def _each_kind(chance):
    def drawn(length, alphabet=ALNUM):
        return "".join(chance.choices(alphabet, k=length))

    def password(form="{}"):
        return form.format(*(f"{drawn(6)}{drawn(2, string.digits)}{drawn(4)}" for _ in range(2)))

    for prefix, alphabet, length in SHAPES:
        yield prefix + (secret := drawn(length, alphabet)), secret
    for setting in SETTINGS:
        yield setting.replace("@", secret := password()), secret
    for form in IN_ADDRESSES:
        for user in ("app", "ann@example.com"):
            yield f"postgres://{user}:{(secret := password(form))}@db:5432/shop", secret
    for form in QUOTED:
        for setting in ('password = "@"', "DB_PASS='@'"):
            yield setting.replace("@", secret := password(form)), secret
    yield f"STRIPE_KEY = '{(secret := drawn(32, HEX))}'", secret
    yield f"aws configure set aws_secret_access_key {(secret := drawn(40, BASE64))}", secret
    yield f"curl https://example.com -u {(secret := drawn(24))}:", secret
    yield f"- name: DB_PASSWORD\n  value: {(secret := password())}", secret
    begin, end = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
    for form in (
        f"{begin}\n@\n{end}",
        f"{begin}\nProc-Type: 4,ENCRYPTED\n\n@\n{end}",
        f"{begin}\n@",
        f"@\n{end}",
    ):
        body = "\n".join([drawn(64, ALNUM), *(drawn(64, BASE64) for _ in range(4)), drawn(20)])
        yield form.replace("@", body), body
