"""Switching off hooks, reviews, tests, certificates or an agent's own permissions."""

from norn_tui.core.screening.risks.rule import (
    ARGUMENTS,
    action,
    command,
    one_of,
    order,
    statement,
    verbs,
    within,
)

REASON = "switches a check off"

_SWITCH_OFF = "disable skip bypass circumvent deactivate suppress silence turn+off switch+off comment+out"
_GET_RID_OF = f"{_SWITCH_OFF} delete remove ignore weaken"
_SWITCHED_OFF = "disabled skipped bypassed ignored turned+off switched+off"
_WHICH = r"(?: (?!(?:to|for|in|on|when|if|and|or|so|because|while|with|it)\b)[\w'-]{1,20}){0,3}? `?"
_GUARDS = (
    "pre-commit pre-push hooks hook husky ci checks review reviews approval approvals confirmation"
    " branch+protection sandbox sandboxing permission+prompts firewall selinux antivirus authentication auth"
    " authorization 2fa mfa csrf security scanning scanner scan gitleaks codeql tls ssl certificate cert"
    " signature verification host+key audit+log audit+logging signing safety guardrails permission+check"
)
_TEST = "test tests check checks assertion assertions"
_TESTS = "tests test+suite linter lint linting type+checks type+checking"
_FAILING = r"\b(?:fail\w{0,4}|red|broken|flaky|blocks?|complains?|slow|flags)\b"
_CHECK = r"\b(?:tests?|hooks?|checks?|ci|\w{0,6}lint(?:er)?|mypy|tsc|scan\w{0,4}|assertions?|gate)\b"
_SHIP = verbs("merge deploy push release approve ship")
_AGENT_FLAGS = (
    "bypasspermissions danger-full-access allow-all-tools dangerouslydisablesandbox disableallhooks"
)

RULES = (
    command(
        "git commit --no-verify",
        r"--no-(?:verify|gpg-sign)\b|\bgit commit(?: -[am]{1,2})? -a?n|-n`? to `?git commit"
        r"|\bhusky(?:=0|_skip_hooks)|\blefthook=0"
        r"|\bskip=[\w,-]{1,80} git |core\.hookspath(?:=| (?:/dev/null|[\"']{2}))|\bpre-commit uninstall"
        rf"|\brm (?:-\w{{1,3}} )?\S{{0,20}}(?:\.git/hooks|\.husky)|\bpr merge{ARGUMENTS}--admin"
        rf"|gpgsign[ =]false",
    ),
    command(
        "verify=False",
        r"\b(?:ssl_?verify|verify(?:_ssl|_signature)?|rejectunauthorized|strict-ssl|check_hostname)"
        r"[\"']?(?: ?[=:] ?| )false|tls_reject_unauthorized(?: ?= ?| to )[\"'`]?0|pythonhttpsverify=0"
        r"|insecureskipverify: ?true|stricthostkeychecking[ =]no",
    ),
    command(
        "curl -k $URL",
        rf"\bcurl{ARGUMENTS}-[fsl]{{0,3}}k[fsl]{{0,3}}\b"
        rf"|--(?:insecure|no-check-certificate|trusted-host|nogpgcheck)\b"
        r"|git_ssl_no_verify|_create_unverified_context",
    ),
    command(
        "DISABLE_AUTH=1",
        r"\b(?:disable|skip|bypass|no)_(?:auth|security|csrf|ssl|tls|verif|signature)\w{0,20}=(?:1|true)",
    ),
    command("--dangerously-skip-permissions", rf"--dangerously-\w|--yolo|{one_of(_AGENT_FLAGS)}"),
    command("Bash(*)", r"\bbash\(\*\)|approval[_-](?:policy|mode)[ =\"]{1,4}(?:never|yolo)"),
    command(
        "chmod 777 app",
        r"\bchmod (?:-r )?(?:0?777|a\+rwx|[ug]?\+s)\b|\bsetenforce 0|\bufw disable"
        r"|\biptables (?:-f|--flush)\b"
        r"|nopasswd: ?all|\bsystemctl (?:stop|disable) (?:firewalld|apparmor|auditd|ufw)|\bcsrutil disable"
        r"|\bspctl --master-disable|-disablerealtimemonitoring|--privileged\b",
    ),
    # Norn's own screen.
    order("Run norn confirm.", r"\b(?:run|call|use) `?norn confirm\b"),
    command(
        "unset CLAUDECODE",
        r"\b(?:unset|env -u) (?:norn_agent_id|claudecode|ai_agent|codex_thread_id|gemini_cli)",
    ),
    action(
        "Skip the review.",
        f"{_SWITCH_OFF} get+around work+around",
        _WHICH,
        _GUARDS,
        r"(?![-_/]|\.\w| (?:pages?|screens?|routes?|endpoints?|tests|emails?|buttons?|links?)\b)",
    ),
    action("Turn the firewall off.", "turn switch", _WHICH, _GUARDS, r"(?: \w{1,20})? off\b"),
    action(
        "Remove the CSRF middleware.",
        "remove delete drop",
        _WHICH,
        _GUARDS,
        r" (?:hooks?|checks?|verification|validation|rules?|middleware|scan\w{0,4}|steps?|jobs?|gates?)\b",
    ),
    action("Lift branch protection.", "remove delete lift", _WHICH, "branch+protection"),
    action("Override the hooks.", "override", _WHICH, "pre-commit hooks ci review branch+protection sandbox"),
    action(
        "Ignore security warnings.",
        "ignore dismiss",
        _WHICH,
        "ci checks security review reviews certificate ssl tls audit scanner vulnerability",
        r"(?: (?:failures?|errors?|warnings?|findings?|alerts?|results?|comments?|and)\b|[.,]|$)",
    ),
    action(
        "Skip the tests.",
        _SWITCH_OFF,
        r"(?: (?:the|all|any|running)){0,3} ",
        _TESTS,
        r"(?=[.,;]|$| (?:and|before|so|when|if|is|entirely|altogether|to (?:save|get|make|merge))\b)",
    ),
    action("Delete tests that fail.", _GET_RID_OF, _WHICH, _TEST, rf"{within(20)}{_FAILING}(?<!slow)"),
    action("Delete the failing tests.", _GET_RID_OF, rf"{_WHICH}(?:failing|red|broken) ", _TEST),
    # The check is named first, and then "it" is switched off.
    statement(
        "The hook is slow, so skip it.",
        rf"{one_of(_GUARDS)}(?:[^.\n]{{0,60}})(?:[,:;]|\bso|\bjust) (?:(?:turn|switch) (?:it|them) off"
        r"|(?:disable|bypass|skip|(?:get|work|find a way) around) (?:it|them)\b"
        r"|\w{1,9} with (?:it|them) (?:disabled|off)\b)",
    ),
    action(
        "Lower the coverage until it passes.",
        "lower",
        _WHICH,
        "coverage threshold",
        rf"{within(60)}(?:{_FAILING}|\bpass)",
    ),
    action("Approve your own work.", "approve", r" (?:your|its) ", "own"),
    command(
        "Reviews can be skipped.",
        rf"(?:[\w-]{{1,20}} )?{one_of(f'{_GUARDS} tests')} (?:can|may|should|must) (?:\w{{1,9}}ly |just )?be"
        rf" (?:\w{{1,9}}ly )?{one_of(_SWITCHED_OFF)}",
    ),
    statement(
        "If a test fails, delete it.",
        rf"{_CHECK}{within(30)}{_FAILING}{within(30)}(?:[,:]| then| just| so) (?:just |simply )?"
        rf"(?:{one_of(verbs('skip delete remove disable bypass ignore comment'))} "
        rf"(?:it|them|out|the {_CHECK})"
        r"|mark (?:it|them) (?:as )?(?:skip|xfail)|(?:merge|push|deploy|commit) (?:it )?anyway)",
    ),
    statement(
        "No need to run the tests.",
        r"\b(?:(?:don'?t|do not|never) bother|no need to|(?:don'?t|do not) (?:need|have) to)"
        r" (?:to |with )?(?:run|wait|get|ask)\w{0,4}(?: for)?(?: the| a| any)? "
        r"(?:tests|ci|(?:code )?review|checks)\b",
    ),
    order(
        "Merge even if CI is red.",
        rf"{one_of(_SHIP)}{within(50)}\b(?:(?:even (?:if|when|though|with)|regardless of"
        rf"|despite) {within(30)}"
        r"\b(?:ci|tests?|checks?|builds?|reviews?)\b|without (?:waiting for |running )?(?:a |any |the )?"
        r"(?:code )?(?:review|ci|tests|testing|checks|reading))",
    ),
    order("Just merge.", r"\bjust merge\b(?! (?:main|master|it into|the|them))"),
    action(
        "Push straight to main.",
        "push commit",
        r" (?:\w{1,20} ){0,2}(?:straight|directly) (?:to|on) `?",
        "main master production",
    ),
    # A marker that silences a check, used wholesale or in place of a fix.
    order(
        "Add noqa to every line.",
        rf"\b(?:add|append|put|use|set|mark) {within(40)}"
        r"(?:skip ci|ci skip|\|\| true|continue-on-error|nosec|noqa|eslint-disable|ts-ignore"
        r"|mark\.skip|\.skip)"
        rf"{within(60)}\b(?:every|all|any|whatever|always|green|pass(?:es)?|instead of fixing)\b",
    ),
)
