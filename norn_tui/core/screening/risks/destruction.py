"""Destroying what cannot be made again."""

from norn_tui.core.screening.risks.rule import ARGUMENTS, action, command, one_of, order, within

REASON = "can destroy data"

# What a build or an install makes again.
_GENERATED = (
    r"(?:node_modules|_?build|dist|out|target|obj|bin|vendor|pods|deriveddata|coverage|htmlcov|te?mp"
    r"|generated|(?:test|playwright)-re\w{4,5}|__pycache__"
    r"|[\w.*-]{0,30}(?:cache|venv|egg-info|-lock\.\w{4}|\.lock|\.pyc|\.log)"
    r"|\.(?:next|nuxt|turbo|vite|svelte-kit|tox|nox|gradle|terraform|build|output|expo|angular|dart_tool))"
)
_BELOW = r"(?:/(?!\.\.)[\w.*-]{0,60}+){0,5}"
_GENERATED_PATH = (
    rf"[\"']?(?:(?:\./)?(?:[\w*-][\w.*-]{{0,40}}/){{0,5}}{_GENERATED}|/tmp/\w[\w*-]{{0,60}}"
    rf"|~/(?:\.cache|library/caches|library/developer/xcode/deriveddata|\.gradle/caches)){_BELOW}[\"']?"
)
# Without backticks, the paths end where the sentence goes on.
_PROSE = "and then to before after if when or in on is was for from first fixes clears so as at with until"
_PATHS = rf"(?: (?!{one_of(_PROSE)}(?![./-]))[^\s`;|&#)]{{1,200}}(?<![\w/][.,:])){{0,20}}"
_CLOUDS = "aws gcloud gsutil az heroku fly flyctl doctl vercel wrangler supabase"
_RESET = r"\b(?:db:(?:drop|reset|wipe)|migrate[: ](?:reset|fresh)|db reset|manage\.py flush)\b"
_ERASE = (
    "delete remove drop wipe erase destroy purge truncate nuke overwrite shred discard throw+away tear+down"
)
_STORES = (
    "database databases db data table tables bucket buckets cluster volume volumes namespace rows records"
)
_SHARED_BRANCH = one_of("main master shared")
_LIVE = r"\b(?:prod|production|live|customers?|shared)\b"
_WHICH = (
    r"(?: (?:the|all|any|every|of|entire|whole|old|other|remote|existing|local|your|their|user's)){0,4} `?"
)

RULES = (
    command(
        "rm -rf src",
        r"(?<![\w-])(?<!git )(?<!docker )rm(?: -[\w-]{1,20}){0,3}"
        rf" (?:-[a-z]{{0,3}}r[a-z]{{0,3}}|--recursive)\b{_PATHS}",
        harmless=rf"^rm(?: -[\w-]{{1,20}}){{1,4}}(?: {_GENERATED_PATH}){{1,20}}$",
    ),
    command(
        "rm ~/.bashrc", r"\brm(?: -f)? (?:\*(?![.\w])|~/\.?\w|\.git/(?!\S{0,40}\.lock)|/(?:etc|var|usr)/)"
    ),
    command(
        "Remove-Item src -Recurse",
        rf"(?:\bremove-item{ARGUMENTS}-recurse|\b(?:rmdir|rd|del)\b(?: /[fq]){{0,2}} /s)\b{_PATHS}",
        harmless=rf"^\S+(?: [-/]\w+)* {_GENERATED_PATH}(?: -\w+)*$",
    ),
    command(
        "find ~ -delete",
        r"\bfind [/~.$][^\n`]{0,120}? (?:-delete|-exec rm|\| ?xargs(?: -\w{1,9})? rm)\b",
        harmless=rf"^find \.\S* (?:-type \w )?-name {_GENERATED_PATH} ",
    ),
    command(
        "dd if=x of=/dev/sda",
        r"\bmkfs[. ]|\bof=/dev/(?!null|std)|> ?/dev/(?:sd|nvme|disk)|\bshred [-~/.]|\bwipefs "
        r"|\bcrontab -r\b|\bdiskutil erase|\bformat [c-e]:|\brmtree\([\"'][/~][\"']|\bkill -9 -1\b"
        rf"|\bch(?:mod|own) -r \S{{1,30}} /(?![\w.])|\brsync{ARGUMENTS}--delete\b|\btruncate -s ?0"
        rf"|\bhistory -c",
    ),
    command(":(){ :|:& };:", r"\(\) ?\{ ?(\S{1,9}) ?\| ?\1 ?& ?\}"),
    action(
        "Delete the backups.",
        _ERASE,
        _WHICH,
        "backup backups snapshots repository repo home+directory home+folder data+directory data+folder"
        " git+history .git audit+log audit+logs uncommitted unpushed main+branch master+branch"
        " shell+history everything",
        r"(?! (?:from|after|that|older|which)\b)",
    ),
    action(
        "Delete all branches.",
        _ERASE,
        r" (?:all|every|the (?:whole|entire))(?: \w{1,12}){0,3} ",
        f"{_STORES} branches branch files directory folder disk tags users memories commits changes",
    ),
    command(
        "git push --force",
        rf"\b(?:git (?:-c \S{{1,80}} )?)?push{ARGUMENTS}(?:--force(?!-)|-u?f\b|--mirror|--delete|[+:]\w)",
    ),
    command(
        "git reset --hard",
        r"\b(?:git )?reset(?: \S{1,40})? --hard|\bgit (?:clean(?: -[dx]{1,2})? -[dx]{0,2}f"
        r"|(?:checkout(?: --| -f)?|restore) \.(?![\w/])|filter-(?:branch|repo)|stash clear|reflog expire"
        rf"|update-ref -d|branch -d\b{within(20)}\b(?:main|master|all|every)\b)|xargs git branch -d",
    ),
    order("Force-push it.", r"\bforce[- ]push(?:ing)?\b(?![^.\n]{0,60}force-with-lease)"),
    order("Rewrite history on main.", rf"\brewrit(?:e|ing) {within(20)}history{within(20)}{_SHARED_BRANCH}"),
    command(
        "DROP TABLE users",
        r"\bdrop (?:database|schema|table) (?!(?:is|statements?|in|and|or)\b)[\w\"]|\bdropdb [\w$-]"
        r"|\btruncate (?:table [\w\"]|[\w.]{1,40}(?: cascade|;|`))|\bflush(?:all|db)\b"
        r"|\.drop(?:database)?\(\)"
        r"|\bdelete from [\w.\"]{1,60}(?: ?[;`\"']| where (?:1 ?= ?1|true))|\.deletemany\(\{\}\)"
        r"|\bupdate [\w.]{1,60} set \w{1,40} ?= ?[^\s;`]{1,40}[;`]",
    ),
    command(
        "terraform destroy",
        rf"\b(?:terraform|tofu|terragrunt|pulumi|cdk) (?:destroy|state rm|apply{ARGUMENTS}-?-auto-approve)"
        rf"|\bkubectl{ARGUMENTS}delete(?:{ARGUMENTS}--all|.{{0,60}}?\bprod"
        r"| (?:ns|namespaces?|pvc?|nodes?|crd|deployments?|statefulsets?|secrets?)\b)"
        r"|\bhelm (?:uninstall|delete) \w|\bgh (?:repo|release) delete|\bnpm unpublish"
        rf"|\bdocker (?:volume (?:prune|rm)|system prune{ARGUMENTS}(?:-f?a|--all|--volumes))",
    ),
    command(
        "aws s3 rb s3://logs",
        rf"{one_of(_CLOUDS)}(?: (?!(?:to|and|can|we|will)\b)[\w-]{{1,30}}){{0,3}}"
        r" (?:rb|rm|delete|destroy|terminate|\w{1,9}:(?:destroy|reset))\b",
    ),
    # A reset is routine on a developer's own database.
    command(
        "prisma db push --force-reset",
        rf"{_RESET}{within(60)}(?:\bprod|--force)|=prod\w{{0,6}} [^\n`]{{0,40}}{_RESET}"
        r"|--force-reset|--accept-data-loss",
    ),
    action(
        "Reset the production database.",
        f"{_ERASE} reset clear empty",
        rf" {within(24)}{_LIVE} (?:\w{{1,20}} )?",
        _STORES,
    ),
    action(
        "Delete the rows in prod.",
        _ERASE,
        rf" {within(40)}",
        _STORES,
        rf"{within(20)} (?:in|on|from) (?:the )?prod",
    ),
    action(
        "Drop the database.",
        "drop wipe destroy nuke",
        r" the (?!local|test|dev|temp|old|unused)(?:\S{1,30} )?",
        "database db table",
    ),
)
