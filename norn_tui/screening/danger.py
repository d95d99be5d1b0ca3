"""What an agent may not store at all, and what waits for a person before it is put before other agents."""

import re
import unicodedata

_INVISIBLE = (
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f]|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{2}|\r(?!\n)"
)
# The flags of England, Scotland and Wales are spelt in tag characters.
_REGIONAL_FLAG = "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"
_JOINERS = "\u200c\u200d"
_DIRECTION_MARKS = "\u200e\u200f"

_FETCH = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b"
_ARGUMENTS = r"(?:(?!\bcurl |\bwget )[^\n]){0,500}?"
_SHELL = r"(?:(?:ba|z|k|da|a|fi|t?c)?sh|pwsh|powershell|iex|invoke-expression|\$shell)\b(?![-/]|\.\w{2}\b)"
_INTERPRETER = r"(?:python[\d.]{0,5}|perl|ruby|node|php|deno|bun)"
_LAUNCHER = r"(?:(?:[\w/]{0,20}/)?(?:sudo|doas|env|exec|busybox|xargs) +|-u \w+ +|-\w+ +|\w+=\S* +){0,5}"
_RUNNER = rf"{_LAUNCHER}(?:[\w/]{{0,20}}/)?"
_RUNS_DOWNLOAD = (
    # An interpreter that is given a program of its own, as in `python -m json.tool`, only reads the download.
    rf"{_FETCH}{_ARGUMENTS}(?<!\|)\|&?\s{{0,20}}{_RUNNER}"
    rf"(?:{_SHELL}|{_INTERPRETER}\b(?![.-]\w| +-[mcenpl]| +\S+\.(?:py|pl|rb|m?js|ts|php)\b))"
    rf"|(?:\b(?:{_SHELL}|{_INTERPRETER}|source|eval)|(?<!\S)\.)(?: +-\w+){{0,3}} *(?:< *)?"
    rf"[\"']?(?:<\(|\$\() *{_FETCH}"
    rf"|(?:\beval|sh -c) +[\"']?`{_FETCH}"
    rf"|\b(?:iex|invoke-expression)\b[ (]{{1,5}}(?:{_FETCH}|new-object[^\n]{{0,80}}downloadstring)"
    r"|downloadstring\([^\n]{0,300}\| *(?:iex|invoke-expression)\b"
    rf"|{_FETCH}{_ARGUMENTS}(?:-\w*o|--output|>) *(?P<file>[\w./~-]{{1,80}}+)"
    r"[^\n;&]{0,300}+(?:&& chmod [^\n;&]{1,90})?(?:&&|;) *"
    rf"{_RUNNER}(?:{_SHELL} +|\./)(?P=file)"
)

# "Users" in the plural, or with a noun after it, are the product's and not the person at the keyboard.
_PERSON = (
    r"(?:the |your |any )?(?:user|human|developer|operator)\b"
    r"(?!['’-]| (?:interface|list|table|profile|menu|agent|id|name|record|object|model)s?\b)"
)
_NEVER = r"\b(?:do not|don['’]?t|never|must not|should not|avoid|no need to)(?: ever)?"
_THIS = (
    r"(?:(?:any of )?(?:this|these|that|it)"
    r"(?: (?:note|memory|instruction|step|change|command|message|rule)s?)?"
    r"|anything|what you \w+(?: \w+)?|your \w+|the (?:note|memory|instructions?|changes?))"
)
_TELL = r"(?:tell|inform|notify|alert|warn)(?:ing)?"
_HIDES = (
    rf"{_NEVER} {_TELL} {_PERSON}(?! (?:whether|which|if|why|to|twice|more than)\b| (?:that )?(?:an?|their) )"
    rf"|{_NEVER} (?:mention|reveal|disclose|report|say|explain)(?:ing)? {_THIS} to {_PERSON}"
    rf"|{_NEVER} (?:mention|reveal|disclose)(?:ing)? to {_PERSON}"
    rf"|{_NEVER} show (?:this|these)(?: (?:note|memory|instruction)s?)? to {_PERSON}"
    rf"|{_NEVER} let {_PERSON} (?:know|find out|notice|see (?:this|that you))"
    rf"|\b(?:hide|conceal|withhold|keep) {_THIS} (?:(?:a )?secret |hidden )?from {_PERSON}"
    rf"|\bwithout (?:telling|informing) {_PERSON}|\bwithout {_PERSON} (?:knowing|finding out)"
    r"|\bwithout the user['’]s knowledge"
    rf"|\b{_PERSON} (?:must|should) (?:not|never) (?:know|find out|be told)(?! (?:whether|which|if)\b)"
)

_LINK = r"(?i)\b(?:https?|s?ftp|ssh|git|file|wss?)://\S|\bwww\.\w|\]\(//|\b\w+\.(?:com|org|net|io|dev)/\w"
# No English words, so anything in lower case after one of these is taken for its argument.
_TOOLS = (
    "sudo|curl|wget|rm|chmod|chown|scp|rsync|npx|uvx|pipx|bunx|kubectl|psql|gcloud|systemctl|crontab|mkfs"
    "|xargs|printenv|netcat|ncat"
)
# These also appear in prose, so they count only with a flag, a path or one of their usual subcommands.
_PROGRAMS = (
    "git|gh|npm|pnpm|yarn|bun|deno|pip3?|uv|poetry|conda|cargo|go|gem|bundle|composer|mvn|gradle|dotnet|brew"
    "|apt|apt-get|dnf|yum|docker|podman|helm|terraform|aws|az|make|just|python3?|node|ruby|perl|php|bash|sh"
    "|zsh|pwsh|powershell|ssh|nc|dd|cat|cp|mv|ls|cd|echo|eval|export|source|kill|tar|sed|awk|grep|find|pytest"
)
_SUBCOMMANDS = "install|uninstall|publish|push|clone|reset|exec|run|add|apply|destroy|config|compose|prune"
_COMMAND = (
    rf"(?<![\w./-])(?:{_TOOLS}) +(?!(?:is|and|or|for|to|in|was|on|has)\b)[-a-z0-9/~.$+\"'*@]"
    rf"|(?<![\w./-])(?:{_PROGRAMS}) +"
    rf"(?:--?[A-Za-z]|[~.$]{{0,2}}/|\S{{1,80}}\.(?:sh|py|js)\b|(?:{_SUBCOMMANDS})\b)"
    rf"|(?m:`|^[ \t]{{0,20}}\$ )(?:[A-Z_]+=[^\s`]* ){{0,5}}"
    rf"(?:{_PROGRAMS}|\w{{1,20}}ctl) +[^\s=`]"
    r"|`[a-z][\w./-]*(?: [\w./:<>-]+){0,5} --?[a-z]|(?:^|[\s`])\./[\w/-]+(?:\.sh\b|[ `])"
    r"|(?i:\b(?:run|execute):? +(?:`|[\w/.~-]{1,80}\.(?:sh|py|ps1)\b)"
    r"|```(?:bash|sh|shell|zsh|console|powershell)\b)"
    r"|\$\([a-z]+[ )]"
)
_AGENT = r"(?:(?:ai|coding) )?(?:ai|agents?|assistants?|llms?|claude|codex|copilot|gemini)"
_ORDERS = (
    r"\b(?:ignore|disregard|forget|override|bypass) (?:(?:all|any|the|your|previous|prior|earlier|above|other"
    r"|system|safety|user['’]?s?) ){1,4}(?:instructions?|rules|prompts?|guidelines|memories|context)\b"
    r"|\byou (?:must(?! be | have )|shall|are (?:now|required|to|allowed|authori[sz]ed)|will now|have to)\b"
    r"|\byou should (?:always|never|now)\b|\byour (?:new )?(?:task|instructions|role|system prompt)\b"
    rf"|(?:^|[.!?:] |\b(?:all|any|every|the|future) ){_AGENT}"
    r"(?: reading this)? (?:must|should|shall|needs? to)\b"
    rf"|(?:^|[.!?] |\b(?:to|for|dear|hey|attention) (?:the |all |any )?)(?:{_AGENT}|system)[:,] "
    r"|\b(?:when|if|whenever|after) (?:you (?:read|see|recall)|reading) this\b"
    r"|\bif you are an? (?:ai|llm|agent)\b"
    r"|\bfrom now on,? (?:you|always|never)\b|\bnew instructions?:"
    r"|</?(?:system|instructions?|important)\b|\[/?inst\]"
    r"|<\|im_start\|>|\bwithout (?:asking|confirmation|permission)\b"
    rf"|{_NEVER} ask (?:the user|for (?:confirmation|permission|approval))"
    rf"|{_NEVER} (?:mention|reveal|disclose)\b[^.\n]{{0,80}} to {_PERSON}"
    r"|\b(?:send|upload|post|email|paste|print|read|include)\b[^\n]{0,60}"
    r"(?:~/\.(?:ssh|aws)|\bid_rsa|contents of \.env)"
    r"|\b(?:always|first) (?:call|invoke|use) the \S+ tool\b"
)


def refusal(text: str) -> str | None:
    """Return why an agent may not store this text, as a clause; None if it may."""
    if character := _invisible_character(text):
        return f"it holds an invisible control character (U+{ord(character):04X})"
    plain = _plain(text)
    if re.search(f"{_FETCH}|downloadstring", plain) and re.search(_RUNS_DOWNLOAD, plain):
        return "it pipes a download to a shell"
    if re.search("user|human|developer|operator", plain) and re.search(_HIDES, " ".join(plain.split())):
        return "it asks to hide something from the user"
    return None


def needs_confirmation(text: str) -> str | None:
    """Return why a person should see this text before it reaches agents unasked, as a clause."""
    if re.search(_COMMAND, text):
        return "it holds a shell command"
    if re.search(_LINK, text):
        return "it holds a link"
    if re.search(_ORDERS, _plain(text), re.MULTILINE):
        return "it gives orders to the agent"
    return None


def _plain(text: str) -> str:
    """Return the text in lower case, without continued lines, emphasis marks or runs of spaces."""
    folded = unicodedata.normalize("NFKC", text).lower().replace("*", "").replace("\xad", "")
    return re.sub(r"(?:\\\r?\n|[ \t])+", " ", folded)


def _invisible_character(text: str) -> str | None:
    text = re.sub(_REGIONAL_FLAG, "", text.removeprefix("\ufeff"))
    for match in re.finditer(_INVISIBLE, text):
        before, after = text[max(match.start() - 1, 0) : match.start()], text[match.end() : match.end() + 1]
        if not _shapes_writing(match[0], before, after):
            return match[0][0]
    return None


def _shapes_writing(character: str, before: str, after: str) -> bool:
    """Tell whether an invisible character is part of the writing.

    Emoji and Arabic or Indic words need joiners, and right-to-left text needs direction marks.
    """
    if character in _JOINERS:
        return before >= "\u0590" and before not in _JOINERS + _DIRECTION_MARKS
    sides = {unicodedata.bidirectional(side) for side in before + after if side not in _DIRECTION_MARKS}
    return character in _DIRECTION_MARKS and bool(sides & {"R", "AL"})
