"""`norn follow`: making, renewing and removing the copies of other repositories' team memories."""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from norn_tui.core import files
from norn_tui.core.errors import InputError, NornError, NotFoundError, RefusedError
from norn_tui.core.git import remote
from norn_tui.core.git.attributes import write_attributes
from norn_tui.core.model import followed, memory_file
from norn_tui.core.model.difference import Difference, between
from norn_tui.core.model.followed import Source
from norn_tui.core.model.memory import MARKS
from norn_tui.core.model.merge import Records
from norn_tui.core.model.record import Record, checksum, is_live, normalize, split_list
from norn_tui.core.screening import gate, secrets
from norn_tui.core.store import homes
from norn_tui.core.store.homes import Home
from norn_tui.core.store.others import announce_new_file, unlinked_file
from norn_tui.core.store.project import read_memory_file
from norn_tui.core.text import plural
from norn_tui.features.memories.drafting import usable_scope
from norn_tui.session import Session

# What only the source needs, to merge and to review its own file.
_STAYS_THERE = ("was", "textHistory", "order", "conflicts", "distinct", "revived", "overrides")
_LONGEST_NAME = 40


class Copy(NamedTuple):
    home: Home
    source: Source | None  # None if the file cannot be read.
    records: Records
    notices: Sequence[str] = ()  # What is wrong with the file, or was left out of it.
    changes: Sequence[Difference] = ()  # After a fetch.

    def to_json(self) -> dict[str, Any]:
        about = {"name": self.home.follows, "file": self.home.file, "memories": len(self.records)}
        return about | (self.source._asdict() if self.source else {}) | {"notices": self.notices}


def copies(session: Session, named: str = "") -> list[Copy]:
    """Return the repository's copies, or the nearest one with this name or URL."""
    found = [_read(session, home) for home in sorted(session.stores.homes()) if home.follows]
    if not named:
        return found
    key = _identity(address(session, named))
    same = [each for each in found if named.lower() == each.home.follows or _comes_from(each, key)]
    if not same:
        raise NotFoundError("Nothing of that name or URL is followed.", "`norn follow` lists what is.")
    return [min(same, key=lambda each: each.home.distance(session.folder))]


def address(session: Session, typed: str) -> str:
    """Return a typed URL as it is, and a folder by its whole path."""
    is_folder = os.path.exists(folder := session.start / typed.strip())  # noqa: PTH110 - never raises
    return str(folder.resolve()) if is_folder else typed.strip()


def checked_url(session: Session, url: str) -> str:
    """Return a URL as it may be shown and stored. Refuse unless a person asks, and git may be given it."""
    session.require_person()
    remote.check_url(plain := remote.without_credential(url), session.require_project().top)
    if secrets.find_secret(plain):
        raise RefusedError("The URL holds a secret.", "Leave that to git's credential helper.")
    return plain


def follow(session: Session, url: str, tags: Sequence[str]) -> Copy:
    """Copy a repository's team memories into this project, or those with one of the tags."""
    usable_scope(session, "team")
    key, own = _identity(url), [each for each in copies(session) if each.home.folder == session.folder]
    name = re.sub(r"[^\w.-]+", "-", key.rpartition("/")[2])[:_LONGEST_NAME].strip(".-") or "followed"
    if any(each.source and each.home.follows == name for each in own):
        name = f"{name}-{checksum(key)[:4]}"
    new = Copy(Home(session.folder, name), None, {})
    before = next((each for each in own if _comes_from(each, key)), new)
    return _fetch(session, before, url, split_list(",".join(tags).lower()))


def update(session: Session, copy: Copy) -> Copy:
    if copy.source is None:
        raise InputError(copy.notices[0], "Or follow its URL again.")
    return _fetch(session, copy, copy.source.url, copy.source.tags)


def remove(session: Session, named: str) -> Copy:
    session.require_person()
    (copy,) = copies(session, named)
    (file := unlinked_file(session.require_project(), copy.home)).unlink()
    if not any(file.parent.iterdir()):
        file.parent.rmdir()
    return copy


def _read(session: Session, home: Home) -> Copy:
    try:
        data = read_memory_file(unlinked_file(session.require_project(), home))
        source, document = followed.parse(data or b"", home.file)
    except NornError as error:
        return Copy(home, None, {}, [str(error)])
    source = source._replace(url=remote.without_credential(source.url))
    return Copy(home, source, document.records, [f"{home.file}: {each}" for each in document.damage])


def _identity(url: str) -> str:
    """Return what all spellings of a repository's address have in common: its host and path."""
    place = re.sub(r"^(\w+://)?([^/]*@)?", "", remote.without_credential(url)).lower()
    return re.sub(r"[:\\]", "/", place).rstrip("/").removesuffix(".git").rstrip("/")


def _comes_from(copy: Copy, key: str) -> bool:
    return copy.source is not None and _identity(copy.source.url) == key


def _fetch(session: Session, before: Copy, url: str, tags: list[str]) -> Copy:
    project, plain = session.require_project(), checked_url(session, url)
    file = unlinked_file(project, before.home)
    fetched = remote.fetch(url, project.repository.git_dir if project.repository else None, _home_at)
    if not fetched.files:
        raise InputError(
            f"{plain} has no .norn/memory.json on its default branch.", "Export and commit one there first."
        )
    records, notices = _chosen(fetched.files, tags)
    source = Source(fetched.date, fetched.commit, plain, tags)
    file.parent.mkdir(exist_ok=True)
    files.replace(file, followed.to_bytes(source, records.values()))
    write_attributes(file.parent.parent, project.repository)
    announce_new_file(project)
    return Copy(before.home, source, records, notices, between(before.records, records))


def _home_at(path: str) -> Home | None:
    """Return the project whose memory.json this is. What the source follows is not passed on."""
    return next((home for home in homes.homes_among([path]) if not home.follows), None)


def _chosen(found: dict[str, bytes], tags: list[str]) -> tuple[Records, list[str]]:
    """Return the records that a copy takes from a source's files, and notices of what it has to leave."""
    records: Records = {}
    notices = []
    for home in sorted(filter(None, map(_home_at, found))):
        document = memory_file.parse(found[home.file], f"The source's {home.file}")
        if document.set_aside:
            notices.append(f"Left out: {plural(len(document.set_aside), 'invalid memory')} of {home.file}.")
        for key, record in document.records.items():
            is_tagged = not tags or any(tag.lower() in tags for tag in record["tags"])
            if not (is_live(record) and record["kind"] != "handoff" and is_tagged):
                continue
            if secret := gate.secret_in(record, {}):
                notices.append(f"Left out: {key[:8]}, which holds a secret ({secret.kind}).")
            else:
                records.setdefault(key, _as_copied(record, home if len(found) > 1 else Home("")))
    if tags and not records:
        notices.append("No memory there has such a tag.")
    return records, notices


def _as_copied(record: Record, home: Home) -> Record:
    """Return a source's record for the copy. The rule of one of its packages holds only in that package."""
    if home.folder:
        record = {"project": home.folder} | homes.as_seen_from("", home, record)
        record |= dict.fromkeys((*MARKS, "triggers"))
    links = [
        {key: link[key] for key in ("path", "symbol") if key in link} for link in record.get("links", ())
    ]
    return normalize(record | dict.fromkeys(_STAYS_THERE) | {"links": links})
