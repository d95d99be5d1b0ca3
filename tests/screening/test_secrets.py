"""Credentials are assembled here at run time, so that no scanner finds one in the source."""

import base64
import json
import random
import string
import time
from pathlib import Path

import pytest

from norn_tui import Norn, NornError
from norn_tui.core.screening.secrets import find_secret, redact

NOTES = Path(__file__).parents[2] / "benchmarks" / "data" / "coding-memories.jsonl"
HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def pem(body, label="RSA PRIVATE"):
    return f"-----BEGIN {label} KEY-----{body}-----END {label} KEY-----"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


SECRETS = [
    ("AWS access key", "AKIA{}", noise(16, string.ascii_uppercase + "234567")),
    ("GitHub token", "ghp_{}", noise(36)),
    ("GitHub token", "github_pat_{}", noise(82)),
    ("GitLab token", "glpat-{}", noise(20)),
    ("Slack token", "xoxb-4815162342-{}", noise(24)),
    ("Slack webhook", "https://hooks.slack.com/services/T024BE7LD/B024BE7LH/{}", noise(24)),
    ("Stripe key", "sk_live_{}", noise(24)),
    ("OpenAI key", "sk-{}", noise(48)),
    ("OpenAI key", "sk-proj-{}", noise(120)),
    ("Anthropic key", "sk-ant-api03-{}", noise(95)),
    ("Google credential", "AIza{}", noise(35)),
    ("npm token", "npm_{}", noise(36)),
    ("PyPI token", "pypi-AgEIcHlwaS5vcmc{}", noise(70)),
    ("Hugging Face token", "hf_{}", noise(34, string.ascii_letters)),
    ("JSON Web Token", "eyJ" + noise(17) + ".eyJ" + noise(30) + ".{}", noise(43)),
    ("private key", pem("\n{}\n"), noise(64)),
    ("private key", pem("\\n{}\\n", "PRIVATE"), noise(64)),
    ("private key", pem("\r\nProc-Type: 4,ENCRYPTED\r\nDEK-Info: AES-128-CBC,AB\r\n\r\n{}"), noise(64)),
    ("password", "Driver=x;UID=sa;PWD={{{}}}", "orchid4922"),
    ("URL password", "postgres://app:{}@db.example.com/app", "hunter2"),
    ("URL password", "redis://:{}@cache:6379", "p@ss" + noise(8)),
    ("bearer token", "Authorization: Bearer {}", noise(32)),
    ("bearer token", "Authorization: Basic {}==", noise(26)),
    ("password", "curl -u admin:{} localhost", noise(10)),
    ("password", "DB_PASSWORD={}", "Tr0ub4dor&3"),
    ("password", '"password": "{}"', "Summer2024!"),
    ("password", "The admin password for staging is {}.", "hunter2"),
    ("password", "mysql --password {}", noise(20)),
    ("secret value", "api_key: {}", noise(32, HEX)),
    ("secret value", "aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
    ("secret value", "The API key is `{}`", noise(30)),
]


@pytest.mark.parametrize(("kind", "shape", "value"), SECRETS, ids=[row[0] for row in SECRETS])
def test_a_secret_is_named_and_masked(kind, shape, value):
    text = f"For staging: {shape.format(value)} (ask first)"
    secret = find_secret(text)
    assert secret.kind == kind
    assert value[4:] not in secret.masked + redact(text)
    assert redact(text).startswith("For staging: ")
    assert find_secret(redact(text)) is None


@pytest.mark.parametrize(
    "text",
    [
        f"Fixed in commit {noise(40, HEX)}.",
        f"The image is app@sha256:{noise(64, HEX)}",
        "The tenant is 7c9e6679-7425-40de-944b-e07fc1f90ae7.",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "sk-ant-your-key-goes-right-in-this-place",
        "Authorization: Bearer <token>",
        "Authorization: Bearer $GITHUB_TOKEN",
        "Use bearer authentication-middleware everywhere.",
        "api_key: your-key-here",
        "password = get_password()",
        'password = os.environ["DB_PASSWORD"]',
        "token: ${{ secrets.NPM_TOKEN }}",
        "secret_key = settings.S3_SECRET_KEY",
        "password: DB_PASSWORD_V2",
        "password: argon2id",
        "The password is 12+ characters, and the password is bcrypt-hashed.",
        "The admin password is in 1Password.",
        "secret: prod/payments/db",
        "postgres://user:password@localhost/app",
        "postgres://postgres:postgres@localhost:5432/app",
        "postgres://app:${DB_PASSWORD}@db/app",
        "https://registry.example.com:8443/@scope/name",
        "ssh://git@example.com:22/team/app.git",
        "The file starts with " + "-----BEGIN " + "PRIVATE KEY----- and is kept in the vault.",
    ],
)
def test_what_only_resembles_a_secret_passes(text):
    assert find_secret(text) is None
    assert redact(text) == text


def test_the_sample_notes_pass():
    notes = [json.loads(line) for line in NOTES.read_text(encoding="utf-8").splitlines()]
    assert len(notes) == 220
    assert find_secret(notes) is None


def test_every_field_and_key_is_read():
    token = "ghp_" + noise(36)
    assert find_secret({"tags": ["ci", token]}).kind == "GitHub token"
    assert find_secret({"links": [{token: 1}]}).kind == "GitHub token"
    assert find_secret({"extra": {"password": noise(14)}}).kind == "password"
    assert find_secret({"confidence": 0.5, "pinned": True, "project": None}) is None


def test_redaction_leaves_none_of_several_secrets():
    chance = random.Random(1)
    for _ in range(200):
        chosen = chance.sample(SECRETS, 3)
        redacted = redact(chance.choice([" and ", "\n"]).join(s.format(value) for _, s, value in chosen))
        assert not [value for _, _, value in chosen if value[4:] in redacted]


UUID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
# Places that hold only passwords, so that even a plain word is one.
FOR_ANY_WORD = r"""
mysql -u root -p{} shop
sshpass -p {} ssh pi@edge
docker login -u ci -p '{}' registry
curl -su ann:{} https://ci.corp.io
wget --password={} https://files.corp.io
kubectl create secret generic db --from-literal=password={}
PGPASSWORD={} psql
amqps://worker:{}@mq.corp.io/vh
jdbc:mysql://db/erp?user=erp&password={}&ssl=true
Server=db;User ID=app;Password={};Encrypt=True
host=db.corp.io password={} sslmode=require
db:\n  password: {}\n  port: 5432
env:\n  - name: DB_PASSWORD\n    value: "{}"
<password>{}</password>
<add key="SmtpPassword" value="{}"/>
machine api.corp.io login ann password {}
db.corp.io:5432:*:report:{}
define('DB_PASSWORD', '{}');
CREATE USER app WITH PASSWORD '{}';
"""
FOR_CHOSEN_PASSWORDS = r"""
redis-cli -h cache -a {} ping
influx setup -u admin -p {}
echo {} | docker login --password-stdin
az keyvault secret set --name sql --value {}
app:{}@tcp(db:3306)/shop
jdbc:oracle:thin:scott/{}@ora:1521/x
requests.get(url, auth=("svc", "{}"))
| Env | Password |\n|---|---|\n| qa | `{}` |
| staging | password | {} |
I changed the Grafana password to {} yesterday.
Password for the replica:\n```\n{}\n```
{} is the root password.
Log in as qa / {}
The archive is protected with {}.
ssh root@edge (pass {})
DB_PASSWORD=${{DB_PASSWORD:-{}}}
When it asks for the PSK enter {}
signtool sign /f cert.pfx /p {} app.exe
snmpwalk -v3 -u mon -A {} switch
page.getByLabel('Password').fill('{}')
page.fill('#password', '{}')
Das Passwort für die Datenbank ist {}
数据库密码：{}
sqlplus billing/{}@//ora.corp.io:1521/BILL
user,password\nann,{}
## Database password\n\n{}
new PDO('mysql:host=db', 'root', '{}')
"""
FOR_GENERATED_VALUES = r"""
AZURE_OPENAI_KEY={}
SLACK_SIGNING={}
https://api.corp.io/v1?appid={}
vercel deploy --token {}
vault login {}
gh secret set DEPLOY --body {}
aws configure set aws_secret_access_key {}
https://{}@git.corp.io/app.git
https://a.blob.core.windows.net/b?sv=2022-11-02&sig={}
https://cdn.corp.io/v.mp4?Expires=1&Signature={}
https://mainnet.infura.io/v3/{}
Cookie: theme=dark; sessionid={}
Authorization: SSWS {}
//registry.corp.io/:_authToken={}
"auth": "{}"
kind: Secret\ndata:\n  stripe: {}
createHmac("sha256", "{}")
The key that Twilio gave us is {}.
Use {} as the API key.
Access key,Secret key\nminio-prod,{}
API keys\n\nDatadog: {}
"""
LOOK_ALIKES = f"""
The token refresh bug was fixed in {noise(40, HEX)}.
The primary key is {UUID} for the seed tenant.
Cache key: {noise(32, HEX)}
KMS_KEY_ID={UUID}
GPG signing key 4AEE18F83AFDEB23 signs releases.
Deploy key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{noise(48)}
The public key of the gateway is {noise(43)}=
JWT_PUBLIC_KEY={encoded(pem(noise(64), "PUBLIC"))}
STRIPE_KEY=pk_live_{noise(24)}
SENTRY_DSN=https://{noise(32, HEX)}@o1.ingest.sentry.io/42
ANON={encoded('{"alg":"HS256"}')}.{encoded('{"v":"x","role":"anon"} ')}.{noise(43)}
The USDC token 0x{noise(40, HEX)} is the one we accept.
FROM registry.corp.io/auth:1.4@sha256:{noise(64, HEX)}
password: $2b$12${noise(53)}
The Kubernetes secret: s3-backup-eu1-v2b holds the credentials.
TLS_SECRET=wildcard-corp-io-tls
CODE_SIGNING=Manual
https://portal.corp.io/?appId={UUID}
DB_PASSWORD=op://Prod/db/password
mysql -u app -p"$MYSQL_PWD" shop
mysql -u root -p prompts for the password.
Never use sshpass -p because ps shows it.
docker run -u app -p 8080:80 nginx
Use --user and --password together.
JWT_SECRET=dev-secret-change-me
postgresql://app:dev@localhost:5432/app_dev
mysql://app:sunny@127.0.0.1/app
POSTGRES_USER=odoo POSTGRES_PASSWORD=odoo
- Email: pat@example.com\\n- Password: WrongPassword456
The password: UTF-8/NFKC normalised before hashing.
The password is never stored anywhere.
Backups are encrypted with AES-256-GCM.
The login page crashed on iOS17/Safari17.
First pass: 250ms, then pin: torch==2.3.1+cu121
connect(host=host, password=db_pw)
password = Column(String(128), nullable=False)
"password": "Password is required"
client ---password---> server\\n  password: ------------> [KDF]
| Pin | Signal |\\n|---|---|\\n| A0-A14 | Address |
graph LR\\n  pw[password]-->|sha256|h1[hash]\\n  key:::secret-->node_1234
password\\n   │\\n   ▼\\nPBKDF2WithHmacSHA256
The secret message is {encoded("Hello, world! This is a test")}
It is impossible to pin Log4brains to a version, or to pass Log4brains a flag.
The token endpoint failed for user {noise(28)}.
hf_hub_download_with_retries and npm_config_registry_override are names.
"""


def lines(block):
    return [line.replace("\\n", "\n") for line in block.strip().splitlines()]


@pytest.mark.parametrize(
    ("shape", "value"),
    [(shape, value) for shape in lines(FOR_ANY_WORD) for value in ("marmalade", "Orchid#552", noise(20))]
    + [(shape, value) for shape in lines(FOR_CHOSEN_PASSWORDS) for value in ("Orchid#552", noise(20))]
    + [(shape, value) for shape in lines(FOR_GENERATED_VALUES) for value in (noise(32, HEX), noise(40))]
    + [
        ("JWT_SECRET={}", "purpleelephantdances"),
        ("The passphrase is {}.", "correct horse battery staple"),
        ("Gmail app password for alerts@corp.io: {}", "qzvh kwpd xrtm bjfn"),
        ("kubeadm join 10.0.0.5:6443 --token {}", "hywbqi.belggbqnwvi6aoko"),
        ("The prod password is {}", "Password123!"),
        ("postgres://app:{}@localhost/app", noise(6) + "/" + noise(9)),
        ("Authorization: Basic {}", encoded("ann:tulips")),
        ("client-key-data: {}", encoded(pem(noise(64)))),
        ("Found {} in the log", encoded(pem(noise(64)))),
        ("API_TOKEN={} in CI", noise(900)),
        ("Resend: {}", f"re_{noise(8)}_{noise(24)}"),
        ("Supabase: {}", f"sb_secret_{noise(31)}"),
        ("Mailchimp: {}", f"{noise(32, HEX)}-us14"),
        ("Tailscale: {}", f"tskey-auth-{noise(12)}-{noise(32)}"),
        ("Nobody listed: {}", f"acme_live_{noise(32)}"),
    ],
    ids=lambda text: text[:24],
)
def test_each_form_is_found_and_masked_whole(shape, value):
    text = shape.format(value)
    assert find_secret(text)
    assert value[-6:] not in redact(text)
    assert find_secret(redact(text)) is None


@pytest.mark.parametrize("text", lines(LOOK_ALIKES), ids=lambda text: text[:24])
def test_each_kind_of_look_alike_passes(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "unit", ["pw=", "a:a@", "://a:", "mysql ", "password is ", "| key ", "ghp_", "a1", " "]
)
def test_repetitive_text_is_read_quickly(unit):
    started = time.process_time()
    redact(unit * (100_000 // len(unit)))
    assert time.process_time() - started < 5


NAMED_APART = [
    ("Staging database password", "Orchid#552"),
    ("Datadog API key", f"Use {noise(32, HEX)} in prod."),
]


@pytest.mark.parametrize(("name", "value"), NAMED_APART)
def test_a_secret_and_its_name_in_different_fields_are_refused(repo, name, value):
    norn = Norn(repo.root)
    for text, fields in ((value, {"title": name}), (value, {"when": name}), (name, {"title": value})):
        with pytest.raises(NornError, match="secret"):
            norn.remember(text, **fields)
    unnamed, unfilled = norn.remember(value).memory, norn.remember("Ask Ann.", title=name).memory
    with pytest.raises(NornError, match="secret"):
        norn.edit(unnamed.id, title=name)
    with pytest.raises(NornError, match="secret"):
        norn.edit(unfilled.id, value, title=name)

    norn.export()
    file = repo.root / ".norn" / "memory.json"
    file.write_text(file.read_text().replace("Ask Ann.", value))
    checked = repo.cli("check", status=1)
    assert "holds a secret" in checked.stdout + checked.stderr


def test_a_secret_that_a_person_insisted_on_does_not_block_other_edits(repo):
    norn = Norn(repo.root)
    memory = norn.remember("Orchid#552", title="Staging password", allow_secret=True).memory
    norn.edit(memory.id, title="Test password")
    with pytest.raises(NornError, match="secret"):
        norn.edit(memory.id, "Tulip#9041", title="Test password")


@pytest.mark.parametrize("title", ["How we store passwords", "Rotating the API key"])
def test_a_title_about_secrets_makes_none_of_ordinary_text(title):
    notes = [json.loads(line)["text"] for line in NOTES.read_text(encoding="utf-8").splitlines()]
    notes += [
        f"Tenant: {noise(20)}",
        f"uses: actions/checkout@{noise(40, HEX)}",
        "The tokenizer is cl100k_base.",
    ]
    assert [text for text in notes if find_secret(text, title)] == []
