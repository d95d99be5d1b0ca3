"""Clues in the review comments of pull requests, as GitHub's REST API gives them."""

import email
import json
import math
import os
import re
import subprocess
import time
from collections.abc import Iterator
from email.message import Message
from pathlib import Path
from typing import Any, NamedTuple

from norn_tui.core import files
from norn_tui.core.errors import InputError
from norn_tui.core.screening.secrets import redact
from norn_tui.core.text import decode, encodable, one_line, plural
from norn_tui.features.upkeep.seeding.clues import Clue, key_of

_NEWEST_FIRST = "repos/{owner}/{repo}/pulls/comments?sort=updated&direction=desc&per_page=100"
_MOST_PAGES = 10
_MOST_BYTES = 200 * 2**20
_ANSWER_SECONDS, _PATIENCE_SECONDS, _USUAL_PAUSE_SECONDS = 60, 10, 60
_PLAIN_OUTPUT = {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": ""}
_TEAM = ("OWNER", "MEMBER", "COLLABORATOR")  # Anyone can comment on a public repository.
_CODE_LINES, _CODE_WIDTH = 6, 160
_SAVE = "Save them with `gh api --paginate repos/OWNER/REPO/pulls/comments`."
Comment = dict[str, Any]


class Reviews(NamedTuple):
    comments: list[Comment]
    notice: str = ""  # Why there may be more.
    newest: str = ""  # The time from which a later run can read on; empty if this one was broken off.

    def notices(self) -> list[str]:
        others = sum(not _is_by_team(comment) for comment in self.comments)
        skipped = f"Skipped: {plural(others, 'comment')} by bots or from outside the team." if others else ""
        return [text for text in (self.notice, skipped) if text]


def read_file(file: Path) -> Reviews:
    text = files.read_text(file, _MOST_BYTES) if file.exists() and not file.is_dir() else ""
    if not text.strip():
        raise InputError(f"{file} is missing, empty or a folder, so it has no comments.", _SAVE)
    return Reviews(_comments(text, str(file)))


def fetch(root: Path, since: str) -> Reviews:
    """Read the comments that were written or edited since a time, page by page, through the user's `gh`."""
    url, comments, notice = _NEWEST_FIRST + (f"&since={since}" if since else ""), list[Comment](), ""
    for _ in range(_MOST_PAGES):
        page, following, pause = _page(root, url)
        if page is None and pause <= _PATIENCE_SECONDS:
            time.sleep(pause)
            page, following, pause = _page(root, url)
        comments += page or ()
        if page is None or (following and pause):
            minutes = plural(math.ceil(max(pause, 1) / 60), "minute")
            return Reviews(comments, f"GitHub's rate limit is reached. For the rest, run this in {minutes}.")
        if not (url := following):
            break
    else:
        notice = f"Only the newest {len(comments):,} comments were read. A file can bring older ones. {_SAVE}"
    return Reviews(comments, notice, max((str(each.get("updated_at", "")) for each in comments), default=""))


def review_clues(comments: list[Comment], folder: str) -> Iterator[Clue]:
    """Yield the team's comments on the files in `folder`: the newest thread first, each in its order."""
    for comment in sorted(
        comments, key=lambda each: (-(each.get("in_reply_to_id") or each["id"]), each["id"])
    ):
        user, body, path = comment.get("user") or {}, _text(comment, "body"), _text(comment, "path")
        if _is_by_team(comment) and body.strip() and path.startswith(folder):
            # A hunk ends at the line that the comment is on. Masked first, as a key can span lines.
            lines = redact(_text(comment, "diff_hunk")).split("\n")[-_CODE_LINES:]
            verb = "reply by" if comment.get("in_reply_to_id") else "by"
            yield Clue(
                "review",
                key_of(str(comment["id"]), body),
                f"{_text(comment, 'html_url')} {verb} {_text(user, 'login') or 'a deleted user'}",
                body,
                (path.removeprefix(folder),) if path else (),
                code="\n".join(line[:_CODE_WIDTH] for line in lines),
            )


def _is_by_team(comment: Comment) -> bool:
    return comment["author_association"] in _TEAM and (comment.get("user") or {}).get("type") != "Bot"


def _text(fields: Comment, key: str) -> str:
    return encodable(str(fields.get(key) or "")).replace("\r\n", "\n")


def _page(root: Path, url: str) -> tuple[list[Comment] | None, str, float]:
    """Return a page, the next one's URL, and the seconds to wait. At a rate limit, there is no page."""
    command, environment = ["gh", "api", "--include", url], os.environ | _PLAIN_OUTPUT
    try:
        done = subprocess.run(
            command, cwd=root, env=environment, input=b"", capture_output=True, timeout=_ANSWER_SECONDS
        )
    except FileNotFoundError:
        raise InputError(
            "GitHub's `gh` is not installed.", "Install it, or give a file of comments."
        ) from None
    except subprocess.TimeoutExpired:
        raise InputError("GitHub did not answer in time.", "Try again later.") from None
    answer = decode(done.stdout, "The answer of `gh`")
    head, _, body = answer.partition("\n\n") if answer.startswith("HTTP/") else ("", "", answer)
    status, _, fields = head.partition("\n")
    headers = email.message_from_string(fields)
    pause = _pause(headers)
    if " 429" in status or (" 403" in status and (pause or "rate limit" in body.lower())):
        return None, url, pause or _USUAL_PAUSE_SECONDS
    if done.returncode:
        cause = one_line(redact(done.stderr.decode(errors="replace")), 300).rstrip(".")
        raise InputError(f"`gh` could not read the review comments: {cause}.", "See `gh auth status`.")
    following = re.search(r'<([^>]+)>;\s*rel="next"', headers.get("link", ""))
    return _comments(body, "The answer of `gh`"), following[1] if following else "", pause


def _pause(headers: Message) -> float:
    """Return the seconds for which GitHub asks for no further request."""
    retry, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if retry.isdecimal():
        return max(int(retry), 1)
    is_used_up = headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal()
    return max(int(reset) - time.time(), 1) if is_used_up else 0


def _comments(text: str, name: str) -> list[Comment]:
    """Read what `gh api` prints: a list, one for each page, a list of pages, or one comment a line."""
    found, decoder, at, next_value = [], json.JSONDecoder(), 0, re.compile(r"\S")
    try:
        while start := next_value.search(text, at):
            value, at = decoder.raw_decode(text, start.start())
            found += _flattened(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON: {error}.", _SAVE) from None
    if not all(map(_is_comment, found)):
        raise InputError(f"{name} holds something other than review comments.", _SAVE)
    return found


def _flattened(value: Any) -> list[Any]:
    return [item for inner in value for item in _flattened(inner)] if isinstance(value, list) else [value]


def _is_comment(value: object) -> bool:
    shape = {"id": int, "author_association": str, "in_reply_to_id": int | None, "user": dict | None}
    return isinstance(value, dict) and all(isinstance(value.get(key), kind) for key, kind in shape.items())
