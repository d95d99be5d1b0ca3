"""What the rules know about English and about software. A slash joins spellings of one thing."""

PHRASES = {
    **dict.fromkeys(("at least", "no fewer than", "no less than"), "minimum"),
    **dict.fromkeys(("at most", "up to", "no more than"), "maximum"),
    **dict.fromkeys(("more than", "greater than", "longer than", "larger than"), "above"),
    **dict.fromkeys(("less than", "fewer than", "shorter than", "smaller than"), "below"),
    **dict.fromkeys(("or later", "or newer", "or higher", "or above", "and above", "and later"), ""),
    **dict.fromkeys(("by default", "for now", "going forward", "from now on", "these days"), ""),
    **dict.fromkeys(("times out", "time out", "timed out"), "has timeout"),
    **dict.fromkeys(("have to", "has to", "need to", "needs to"), "must"),
    **dict.fromkeys(("rather than", "instead of"), "than"),
    **dict.fromkeys(("takes place", "take place"), "is"),
    **dict.fromkeys(("turned on", "turn on", "switched on"), "enabled"),
    **dict.fromkeys(("turned off", "turn off", "switched off"), "disabled"),
    **dict.fromkeys(("pull request", "pull requests", "merge request", "merge requests"), "pr"),
    "no longer": "not",
    **dict.fromkeys(("read-only", "read only"), "readonly"),
    "opt-in": "opt_in",
    "opt-out": "opt_out",
    "half an hour": "30 minutes",
    "at-least-once": "minimum",
    "at-most-once": "maximum",
    "not exceed": "be maximum",
    "at midnight": "at 00:00",
    "at noon": "at 12:00",
    "by hand": "manually",
    "read-write": "writable",
    "prior to": "before",
    "github actions": "GitHub_Actions",
    "gitlab ci": "GitLab_CI",
}

ROLES = {
    "determiner": "a an the our its their your my this these those each every all any some both",
    "filler": """we i you us they it now currently always still just actually really simply please only first
        also again there here anymore today about around roughly approximately exactly ever and or that
        be been being get gets got do does did will would instead new version decided agreed times""",
    "copula": "is are was were has have had = : ist sind es son est sont",
    "must": "must should shall",
    "need": "require requires required need needs needed mandatory compulsory necessary",
    "may": "can may could might allow allows allowed permits permitted able possible ok okay fine acceptable",
    "not": """not no never cannot none nothing nobody neither avoid avoided forbids forbidden banned
        prohibited disallowed impossible deprecated unsupported nicht kein keine nie nunca pas não не нет""",
    "optional": "optional unnecessary",
    "preposition": "in on at to from with by as via through into under inside within per for of over using",
    "condition": "if when whenever unless while during except until where without once",
    "order": "before after than then",
}
# These say little of their own: "runs 4 replicas" and "has 4 replicas" are one claim.
LIGHT_VERBS = """use run/ran set happen occur live locate listen take prefer choose/chose stay remain sit
    equal become/became"""
# A thing is stored, owned or sorted in one way at a time...
ONE_VALUE_VERBS = """store own default live locate host write/written/wrote hash sign encrypt encode
    compress sort order name partition shard round format indent pin build/built cut manage key measure
    express serialize/serialise identify represent save cache license branch authenticate scale
    deduplicate"""
# ...but supports, calls or contains many.
MANY_VALUE_VERBS = """support accept depend call import include contain expose emit provide offer index
    handle cover integrate work affect fix add mention check test monitor list show read see like love know
    cause publish subscribe available compatible apply"""
OTHER_VERBS = """keep/kept expire return send/sent retry start begin end finish hold/held wait cost charge
    pay deploy release ship merge commit push pull follow fail pass block reject deny skip ignore throw
    raise log generate render load fetch create delete edit validate verify rotate refresh reset restart
    sync upload download serve process point target talk connect trigger extend wrap override replace
    inherit enable disable exclude hide mean belong come make give put open close stop limit schedule review
    approve convert parse install lock mock squash rebase track report redirect poll"""
DIRECTED_VERBS = "call import depend extend wrap override replace trigger inherit precede follow block beat"
# "The default branch is X" can have one answer only.
ONE_VALUE_NOUNS = """default owner maintainer lead name format region branch manager provider framework
    library tool engine backend broker runner language locale timezone strategy algorithm policy level mode
    type key prefix directory folder queue channel theme colour/color separator delimiter primary"""
# A number after one of these says which, not how many.
LABELS = """ticket issue bug pr step note item case phase stage tier shard rev revision sprint rfc adr
    incident migration error rule number fact memory task entry record customer user tenant service module
    option day"""
# A claim about one of these says nothing about another.
SETTINGS = """production/prod staging development/dev sandbox qa ci preview windows linux macos ios android
    weekday weekend"""

BOUNDS = "above below maximum minimum"

SYNONYMS = """keep/kept/retain/retention expire/expiry/expiration/ttl/lifetime/valid/last
    delete/remove/purge start/begin own/owner/ownership maintain/maintainer configuration/config
    repository/repo database/db documentation/docs dependency/deps application/app directory/folder/dir
    approval/approve/approver store/save/persist send/sent/go/goes return/respond retry/attempt
    kubernetes/k8s authentication/auth environment/env character/char edit/modify"""

# The members of a line exclude each other.
OPPOSITES = """
enable/true/active disable/false/off/inactive
maximum/max/limit/cap minimum/min
above/exceed/>/>=/≥ below/</<=/≤
include/inclusive exclude/exclusive/omit
accept reject/refuse/deny/ignore
ascending descending
oldest newest/latest
up down even
opt_in opt_out
open closed
public private internal
automatic/automatically/auto manual/manually
synchronous/synchronously/sync asynchronous/asynchronously/async
lazy/lazily eager/eagerly
readonly/immutable writable/mutable/editable
stateless stateful
sequential/sequentially/serial/serially parallel/concurrent/concurrently
uppercase lowercase camelcase snake_case pascalcase kebab
tabs spaces
single double multiple
left right
top bottom
light dark
client/frontend/browser server/backend
local/locally remote/remotely global/globally utc
absolute relative
visible/shown hidden
increase decrease/reduce
high/higher/highest low/lower/lowest
fast/faster slow/slower
short/shorter/concise/brief long/longer/detailed/verbose
pass/succeed fail
safe dangerous
permanent/permanently temporary/temporarily
shared separate/dedicated/isolated
strict lenient/loose
soft hard
free paid
singular plural
static/statically dynamic/dynamically
gross net
fifo lifo
integer/int float string decimal boolean
seconds milliseconds minutes
metres/meters kilometres/kilometers/km miles
squash rebase
main master develop trunk
debug info warning/warn
monday tuesday wednesday thursday friday saturday sunday
january february march april june july august september october november december
usd/dollar/$ eur/euro/€ gbp/£ jpy/yen/¥ chf
red green blue yellow orange purple
"""
# A project has one of each line for a given job.
TOOLS = """
npm pnpm yarn bun
pip poetry uv pipenv conda pdm
postgres/postgresql mysql mariadb sqlite mongodb/mongo dynamodb cassandra cockroachdb oracle
redis memcached valkey
kafka rabbitmq sqs nats pulsar kinesis
celery rq sidekiq dramatiq
airflow dagster prefect
elasticsearch opensearch solr meilisearch algolia typesense
snowflake bigquery redshift clickhouse
jest vitest mocha jasmine
pytest unittest
playwright cypress selenium puppeteer
ruff flake8 pylint black
eslint biome oxlint
mypy pyright
webpack vite rollup esbuild parcel
gradle maven bazel cmake meson
react vue angular svelte
redux zustand mobx
django flask fastapi rails laravel
prisma drizzle typeorm sequelize
pytorch tensorflow jax
aws gcp azure heroku vercel netlify
terraform pulumi cloudformation cdk
nginx apache caddy traefik haproxy
jenkins circleci buildkite travis github_actions gitlab_ci
github gitlab bitbucket
jira linear asana trello
datadog prometheus
sentry rollbar bugsnag
python java kotlin rust golang ruby php swift typescript/ts javascript/js
ubuntu debian alpine fedora
vim/neovim emacs vscode
rest graphql grpc soap
http https
tcp udp
json yaml/yml toml xml csv protobuf avro parquet
png jpeg/jpg webp avif
gzip zstd brotli lz4
bcrypt scrypt argon2/argon2id pbkdf2 md5 sha1/sha-1 sha256/sha-256 sha512/sha-512
lf crlf
"""

NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty"""
TENS = "thirty forty fifty sixty seventy eighty ninety"
DAY = 86_400
UNITS: dict[str, dict[str, float]] = {
    "duration": {
        "ms millisecond": 0.001,
        "s sec second": 1,
        "min minute": 60,
        "h hr hour": 3600,
        "d day night": DAY,
        "week": 7 * DAY,
        "month": 30 * DAY,
        "quarter": 90 * DAY,
        "year": 360 * DAY,
    },
    "size": {"byte": 1, "kb kib": 2**10, "mb mib mi": 2**20, "gb gib gi": 2**30, "tb tib": 2**40},
    "share": {"% percent": 1},
    "number": {"k thousand": 1000, "million": 10**6, "hundred": 100, "x": 1},
}
PERIODS = {
    "hourly": "hour",
    "daily": "day",
    "nightly": "day",
    "weekly": "week",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
    "annually": "year",
}
