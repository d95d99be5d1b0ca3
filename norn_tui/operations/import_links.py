"""Links from a document's notes to the code that they are about."""

import posixpath
import re

from norn_tui.code import globs
from norn_tui.code.mentions import mentions
from norn_tui.code.sources import Sources
from norn_tui.formats.incoming import IncomingFile
from norn_tui.model.imported import Fingerprints
from norn_tui.model.record import Record, normalize
from norn_tui.operations.links import with_links
from norn_tui.session import Session


def link_to_code(session: Session, incoming: IncomingFile) -> None:
    """Give a document's notes the links that any new memory gets, unless their memories have them."""
    if not (incoming.source and incoming.in_project):
        return
    held = session.view.by_ids(note.record["id"] for note in incoming.notes)
    linked = {entry.id: Fingerprints.of(entry.record).conditions for entry in held}
    incoming.notes = [
        note
        if linked.get(note.record["id"]) == Fingerprints.of(note.record).conditions
        else note._replace(record=_linked(session, note.record))
        for note in incoming.notes
    ]


def _linked(session: Session, record: Record) -> Record:
    sources = session.checkout.drift.sources
    text = _with_whole_paths(record["content"], posixpath.dirname(record["source"]), sources)
    named = with_links(session, {"id": record["id"], "content": text}, {}, None)["links"]
    # A pattern for a folder that the project lacks would be flagged as missing code from the start.
    given = [link for link in record["links"] if _can_match(link["path"], sources)]
    return normalize(record | {"links": named + given})


def _can_match(pattern: str, sources: Sources) -> bool:
    folder = globs.fixed_folder(pattern)
    return not folder or sources.kind(folder) is not None


def _with_whole_paths(text: str, folder: str, sources: Sources) -> str:
    """Return a text in which the paths that start at its document's folder start at the root."""
    text = text.replace("](mdc:", "] (").replace("](", "] (")
    for path in {mention.path for mention in mentions(text) if folder and mention.path}:
        if sources.kind(whole := posixpath.normpath(f"{folder}/{path}")):
            text = re.sub(rf"(?<![\w/.-])(?:\./)?{re.escape(path)}(?![\w/-])", whole, text)
    return text
