"""The command that follows other repositories' memories."""

import sys
from collections import Counter
from collections.abc import Iterator

import click

from norn_tui.cli import render
from norn_tui.cli.common import TEXT, Call, command, tell
from norn_tui.core import clock
from norn_tui.core.errors import NornError
from norn_tui.core.text import one_line, plural
from norn_tui.features.sharing import follow as following
from norn_tui.features.sharing.follow import Copy

_COMMIT_IT = "`norn diff` shows what changed. Commit .norn/ to share it."


@command()
@click.argument("url", type=TEXT, metavar="[URL]", default="")
@click.option("--tag", "tags", type=TEXT, multiple=True, help="Take only memories with this tag. Repeatable.")
@click.option("--update", is_flag=True, help="Renew every copy, or the one with this URL or name.")
@click.option("--remove", is_flag=True, help="Delete the copy with this URL or name.")
def follow(call: Call, url: str, tags: tuple[str, ...], update: bool, remove: bool) -> None:
    """Keep a read-only copy of another repository's team memories; with no URL, list the copies."""
    if update + remove + bool(tags) > 1 or ((remove or tags) and not url):
        raise click.UsageError("Give URL [--tag TAG], --update [URL] or --remove URL.")
    if remove:
        gone = call.norn.run(following.remove, url)
        return call.show([gone], [f"No longer following {gone.home.follows}. {_COMMIT_IT}"])
    if url and not update:
        _announce(call, url := call.norn.run(following.address, url))
        done = wanted = [call.norn.run(following.follow, url, tags)]
    else:
        wanted = call.norn.run(following.copies, url)
        done = [*_updated(call, wanted)] if update else wanted
    lines = [line for copy in done for line in _described(copy, is_fetched=bool(url or update))]
    lines += [_COMMIT_IT] if any(copy.changes for copy in done) else []
    call.show(done, lines if wanted else ["Nothing is followed. `norn follow URL` adds a repository."])
    sys.exit(len(done) < len(wanted))


def _announce(call: Call, url: str) -> None:
    tell(f"Fetching {call.norn.run(following.checked_url, url)}")


def _updated(call: Call, copies: list[Copy]) -> Iterator[Copy]:
    """Renew each copy. A source that fails keeps its copy, and does not stop the others."""
    for copy in copies:
        try:
            if copy.source:
                _announce(call, copy.source.url)
            yield call.norn.run(following.update, copy)
        except NornError as error:
            tell(f"Error: {copy.home.file} stays as it is. {error}")


def _described(copy: Copy, *, is_fetched: bool) -> Iterator[str]:
    name = render.styled(copy.home.follows, "cyan")
    if source := copy.source:
        tagged = f" tagged {' or '.join(source.tags)}" if source.tags else ""
        age = "just now" if (age := clock.age(source.date)) == "now" else f"{age} ago"
        about = f"{plural(len(copy.records), 'memory')}{tagged} in {copy.home.file}"
        yield f"{name}  {one_line(source.url, 300)}"
        yield f"  {one_line(about, 300)}"
        yield f"  From commit {one_line(source.commit[:12], 12)} of {source.date[:10]}, {age}"
    if is_fetched:
        counts = Counter(each.action for each in copy.changes)
        summary = ", ".join(f"{count:,} {action}" for action, count in counts.items())
        yield f"  {summary or 'No memory changed'}"
    yield from (render.styled(f"  {notice}", "yellow") for notice in copy.notices)
