"""Finding, in what a failed command printed, the lines that say what went wrong."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_EXIT_STATUS = re.compile(
    r"(?i)^\W*(?:error: )?(?:command |process )?(?:failed |exit(?:ed)? )"
    r"(?:with )?(?:exit )?(?:code|status):? -?\d+\W*$"
)
# A stack's frames and the source that they quote hold words such as "error", but say nothing of the cause.
_FRAME = re.compile(
    r"""Traceback \(|File ".*", line \d|at \S+ ?\(.*\)$|at \S+:\d+(?::\d+)?$|raise \w|except\b"""
)
_TROUBLE = re.compile(
    r"(?i)error\b|exception\b|\b(?:err|fatal|panic(?:ked)?|fail(?:ed|s|ure)?|denied|refused|rejected|cannot|can't"
    r"|could not|unable|not found|no such|missing|invalid|unknown|unexpected|timed out|exceed(?:ed|s))\b"
)
_ENDS = 20_000  # Characters that are read at each end of a long output.
_LONGEST_LINE = 300
_MOST_LINES = 3


def telling_lines(output: str) -> list[str]:
    """Return the first line that names a fault, and the last few. If none does, the output's last lines."""
    if len(output) > 2 * _ENDS:
        output = f"{output[:_ENDS]}\n{output[-_ENDS:]}"
    every = (" ".join(line.split())[:_LONGEST_LINE] for line in _COLOUR.sub("", output).splitlines())
    lines = [
        line
        for line in dict.fromkeys(every)
        if any(map(str.isalpha, line)) and not (_EXIT_STATUS.match(line) or _FRAME.match(line))
    ]
    if troubled := list(filter(_TROUBLE.search, lines)):
        first, *later = troubled
        return [first, *later[-(_MOST_LINES - 1) :]]
    return lines[-_MOST_LINES:]
