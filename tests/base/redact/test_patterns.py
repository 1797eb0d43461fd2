"""Secrets are assembled from pieces at run time, so that no scanner trips on this file."""

import random
import string

import pytest

from jouet.base.redact import REDACTED, holds_secret, redact, redact_argv, redact_json


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def pem(kind, *, headers=""):
    body = f"{noise(64)}\n{noise(64)}\n{noise(10)}=="
    return f"-----BEGIN {kind}-----\n{headers}{body}\n-----END {kind}-----"


SHAPES = {
    "github": "gh" + "p_" + noise(36),
    "github fine-grained": "github" + "_pat_" + noise(22) + "_" + noise(59),
    "gitlab": "gl" + "pat-" + noise(20),
    "slack": "xo" + "xb-1234567890-" + noise(24),
    "aws id": "AK" + "IA" + noise(16, string.ascii_uppercase),
    "aws secret": noise(13) + "/" + noise(7) + "+" + noise(18),
    "openai": "sk" + "-proj-" + noise(48),
    "anthropic": "sk" + "-ant-api03-" + noise(90),
    "google": "AI" + "za" + noise(35),
    "stripe": "sk" + "_live_" + noise(24),
    "npm": "np" + "m_" + noise(36),
    "pypi": "py" + "pi-Ag" + noise(70),
    "hugging face": "h" + "f_" + noise(34, string.ascii_letters),
    "sendgrid": "S" + f"G.{noise(22)}.{noise(43)}",
    "web token": "ey" + f"J{noise(17)}.{noise(30)}.{noise(43)}",
    "private key": pem("OPENSSH PRIVATE" + " KEY"),
    "encrypted key": pem("RSA PRIVATE" + " KEY", headers="Proc-Type: 4,ENCRYPTED\n\n"),
    "private key in json": pem("PRIVATE" + " KEY").replace("\n", "\\n"),
    "private key cut short": pem("EC PRIVATE" + " KEY")[:70],
    "databricks": "da" + "pi" + noise(32, "0123456789abcdef"),
    "long and random": noise(48),
}
PLACES = [
    ("echo {} | docker login --password-stdin", "x9"),
    ("echo '{}' | gh auth login --with-token", "two words"),
    ("npm config set //r/:_authToken {}", "x9"),
    ("openssl enc -pass pass:{}", "x9"),
    ("gh secret set FOO --body {}", "x9"),
    ("vault login {}", "x9"),
    ("unzip -P {} a.zip", "x9"),
    ("no, the password is {}", "hunter22"),
    ("Use password {} for the staging database.", "Zx9vQ2mLp0wT"),
    ("GH_TOKEN={} gh pr list", "x"),
    ("DB_PASSWORD_PROD={}", "Zq1pw42x"),
    ("DB_PASSWORD_PROD={}", "1234"),
    ("PASSWORD_DB={}", "1234"),
    ("SECRET_FOR_MAIL={}", "abc.de"),
    ("DB_PASSWORD_REPLICA={} make", "swordfish"),
    ("API_KEY_2={} pytest", "Zq1"),
    ("STRIPE_KEY_LIVE={} pytest", "Zq1"),
    ("TOKEN_FOR_DEPLOY={} make", "Zq1"),
    ("SECRET_BACKEND={} make", "Zq1pw42x"),
    ("SSHPASS={} make test", "Zq1"),
    ("PGPASSWORD={} psql", "Zq1"),
    ("DBPASS={} make", "Zq1"),
    ("USERPASSWORD={} make", "Zq1"),
    ("CACHE_PASSWORD={} make", "Zq1"),
    ("MYSQL_PWD={} mysql", "Zq1"),
    ("deploy --pass {}", "Zq1"),
    ("deploy -password {} -v", "Zq1"),
    ("deploy --db-password-prod={}", "Zq1"),
    ("deploy --key {}", "Zq1pw42x"),
    ("java -Ddb.password.prod={} App", "Zq1"),
    ('"Server=x;Pwd={};"', "Zq1"),
    ("Driver=x;UID=me;PWD={};Database=y", "swordfish"),
    ("host=db dbPasswordReplica={}", "Zq1"),
    ('{{"apiKeyStaging": "{}"}}', "Zq1"),
    ('{{user: "me", pass: "{}"}}', "hunter22"),
    ("passWord={}", "x"),
    ("TOKENPROD={} make", "Zq1"),
    ("LDAP_BINDPW={} make", "Zq1"),
    ("WIFI_PSK={} make", "Zq1"),
    ("DB_PASSWORD+={}", "Zq1"),
    ("DB_PASSWORD ?= {}", "Zq1pw42x"),
    ("DB_PASSWORD=$'{}' make", "Zq1"),
    ("ENV DB_PASSWORD {}", "Zq1"),
    ("set -gx API_KEY {}", "Zq1"),
    ("<dbPassword>{}</dbPassword>", "Zq1"),
    ("machine example.com login me password {}", "Zq1"),
    ("Server=x; User Id=me; Pwd = {};", "two words"),
    ("db_password_prod: {}\n", "swordfish"),
    ("//registry/:_auth={}", "x"),
    ("web | {}", pem("PRIVATE" + " KEY").replace("\n", "\nweb | ")),
    ("export DB_PASSWORD='{}'", "two words"),
    ("API_KEY={}", noise(40, "0123456789abcdef")),
    ('{{"password": "{}", "user": "me"}}', "x"),
    ('{{\\"password\\": \\"{}\\"}}', "x"),
    ('client_secret = "{}"', "x"),
    ("db:\n  password: {}\n", "swordfish"),
    ("aws_secret_access_key = {}", "ab12/cd34"),
    ("deploy --api-key {} --fast", "x"),
    ("deploy --token={}", "x"),
    ('deploy --token "{}', "cut-sho"),
    ("https://hooks.slack.com/services/{}", "T01/B02/" + noise(24)),
    ("curl -H 'Authorization: Bearer {}' localhost", "x"),
    ("curl -H 'Cookie: {}'", "sid=1; theme=dark"),
    ("https://example.com/?token={}&page=2", "x"),
    ("curl -s -u me:{} localhost", "b"),
    ("mysql -u root -p{} shop", "X"),
    ("sshpass -p {} ssh -p 22 host", "x"),
    ("postgres://me:{}@db/shop", "p@ss:w@rd"),
    ("https://me:{}@example.com/a", "ab/cd"),
    ("https://{}@example.com/a.git", noise(40, "0123456789abcdef")),
]
ORDINARY = [
    noise(40, "0123456789abcdef"),
    noise(64, "0123456789abcdef"),
    "019d7e3e-fae8-7a02-86dc-fa6bbec0caab",
    "toolu_01" + noise(30),
    f"/tmp/worktrees/{noise(32)}/main.go",
    "/var/folders/gz/h7sjhvz13cb0gcrzzcncqtyw0000gn/T/TestSync1234567890/001",
    "TestPostCommit_V2RefIsNotUpdatedWhenHTTP2Fails",
    "github.com/go-git/go-git/v6 v6.0.0-20260305211659-2083cf940afa h1:" + noise(43) + "=",
    pem("CERTIFICATE"),
    "ssh://git@example.com:22/a.git git@example.com:a/b.git",
    "http://localhost:3000/@vite/client",
    'GH_TOKEN=$TOKEN deploy --token "${TOKEN}" --password-stdin',
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "max_tokens=100",
    "<key>CFBundleName</key> <password>${env.PASSWORD}</password>",
    "SECRETARY=kim1 TOKENIZER=bpe2",
    "set -x API_KEY $key; tokens += more; tokens+=1",
    "PWD=/path OLDPWD=/Volumes/x",
    "TOKEN_LIMIT=4000 TOKEN_REFRESH=30s PASSWORD_MIN_LENGTH=12",
    "PASSWORD_FILE=/run/x --password-file pw.txt TOKEN_URL=https://example.com/t",
    "SSH_AUTH_SOCK=agent.1 AUTH_PROVIDER=github GIT_ASKPASS=helper SECRET_STORE=keyring",
    "bypass=always passed=yes1 --bypass cache --author soph",
    "--- PASS: TestSyncV2 (0.01s)",
    "PASS=0; ffmpeg -pass 1 --pass-through eth0",
    "PASSWORD_HASH=" + noise(64, "0123456789abcdef"),
    "auth/token_test.go:45:func secrets.py:12:x1y2z3",
    "sort --key=2 --ssh-key id_ed25519 --key server.key key=value",
    "git -c credential.helper=store",
    'print(f"token={token}")',
    "api(token=token).close()",
    'Token: "#ddd0c0"',
    "  --token string    the token to use\n  --password        read from the terminal",
    'ZONE_PAT = "[a-z]+"',
    "fix token: refresh on expiry",
    "token = lexer.next()",
    'token = "identifier"',
    "connect(user=user, password=password)",
    "def login(password: str, token: bytes = None):",
    "mkdir -p build && mysql -p shop",
]


@pytest.mark.parametrize("kind", SHAPES)
def test_a_secret_is_known_by_its_shape(kind):
    assert redact(SHAPES[kind]) == REDACTED
    assert redact(f"use {SHAPES[kind]} here") == f"use {REDACTED} here"
    assert holds_secret(SHAPES[kind])


@pytest.mark.parametrize(("place", "secret"), PLACES)
def test_a_secret_is_known_by_its_place_and_the_rest_is_kept(place, secret):
    assert redact(place.format(secret)) == place.format(REDACTED)
    assert not holds_secret(place.format(REDACTED))


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text
    assert not holds_secret(text)


@pytest.mark.parametrize(
    "argv",
    [
        ["deploy", "--password", "{}", "--fast"],
        ["deploy", "--api-key={}"],
        ["deploy", "--pass", "{}"],
        ["env", "DB_PASSWORD_PROD={}", "make"],
        ["env", "GH_TOKEN={}", "gh"],
        ["/usr/bin/curl", "-u", "me:{}", "localhost"],
        ["mysql", "-p{}", "shop"],
        ["sshpass", "-p", "{}", "ssh", "host"],
        ["sh", "-c", "deploy --token '{}' now"],
        ["sh", "-c", "GH_TOKEN='{}' gh pr list"],
    ],
)
def test_an_argument_is_redacted_whole_though_it_holds_spaces(argv):
    given = [word.format("two words") for word in argv]
    assert redact_argv(given) == [word.format(REDACTED) for word in argv]


def test_ordinary_arguments_are_left_alone():
    argv = ["serve", "-p", "80", "--no-token", "site", "--max-tokens", "5", "--token", "--fast"]
    assert redact_argv(argv) == argv


def test_json_is_redacted_at_any_depth_and_keeps_its_shape():
    record = {"log": [("ok", SHAPES["github"])], "db": {"password": "x", "max_tokens": 5}}
    assert redact_json(record) == {
        "log": [("ok", REDACTED)],
        "db": {"password": REDACTED, "max_tokens": 5},
    }
    assert record["db"]["password"] == "x"


def test_a_colour_does_not_hide_a_secret_and_stays_where_there_is_none():
    assert redact(f"\x1b[1m{SHAPES['github']}\x1b[0m") == REDACTED
    assert redact("API_KEY=\x1b[1;32mZq1\x1b[0m") == f"API_KEY={REDACTED}"
    assert redact("\x1b[1mok\x1b[0m") == "\x1b[1mok\x1b[0m"


def test_redacting_twice_changes_nothing_more():
    rng = random.Random(0)
    pieces = [*SHAPES.values(), *ORDINARY, *(place.format(secret) for place, secret in PLACES)]
    for _ in range(500):
        once = redact(rng.choice([" ", "\n", "; "]).join(rng.sample(pieces, 4)))
        assert redact(once) == once
