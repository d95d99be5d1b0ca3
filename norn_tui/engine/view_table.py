"""One view's LanceDB table, as the engine sees it: keeping it up to date, and asking it for vectors."""

from concurrent.futures import Future
from contextlib import suppress

import numpy as np

from norn_tui.engine import lance_jobs
from norn_tui.engine.embedding import Embedding, Floats
from norn_tui.engine.lance_jobs import Receipt
from norn_tui.engine.lance_process import LanceProcess
from norn_tui.engine.settings import table_folder
from norn_tui.engine.view_index import ViewIndex
from norn_tui.errors import EngineError
from norn_tui.store.feed import Cursor

# From this many passages on, LanceDB's index is worth its cost: see docs/benchmarks.md.
INDEXED_FROM = 200_000
_SHORTLIST_FACTOR, _SHORTEST, _LONGEST = 2, 100, 2000
_SHORTLIST_SECONDS = 0.25


class ViewTable:
    """Whoever updates or searches it holds the view's lock."""

    def __init__(self, view: ViewIndex, lance: LanceProcess) -> None:
        self.fault = ""  # Why the last update failed.
        self._view = view
        self._lance = lance
        self._folder = table_folder(view.folder, view.model_key)
        self._update: Future[None] | None = None
        self._receipt = Receipt.read(self._folder)

    def has_index(self) -> bool:
        return self._receipt.has_index

    def is_current(self, cursor: Cursor) -> bool:
        """Tell whether the last update reached a cursor, with every vector that may be on disk."""
        if self._update and self._update.done():
            if (error := self._update.exception()) and self._lance.can_run():
                self.fault = f"The table of vectors is not up to date. {error}"
            self._update, self._receipt = None, Receipt.read(self._folder)
        receipt = self._receipt
        return receipt.cursor.includes(cursor) and receipt.left_out <= len(self._view.unwritten_rows())

    def can_update(self) -> bool:
        return self._lance.can_run() and not self.fault

    def look_again(self) -> None:
        """Notice if the table's files were changed or deleted, and allow another try after a fault."""
        self._receipt, self.fault = Receipt.read(self._folder), ""

    def load_lancedb(self) -> None:
        if self.can_update():
            self._lance.start()

    def update(self) -> None:
        """Start to bring the table up to date, unless that is under way or cannot be done."""
        view = self._view
        if self.can_update() and not self._update:
            view.check_copy()
            if not view.waiting:
                indexed = sum(view.passage_counts.values()) >= INDEXED_FROM
                about = (view.folder, view.model_key, view.width, view.cursor)
                self._update = self._lance.submit(lance_jobs.update_table, *about, indexed=indexed)

    def find(self, hashes: set[str]) -> Future[dict[str, Embedding]] | None:
        """Start to look passages up in this checkout's table, then its project's, then all the others.

        Only the vector of a text that this view has itself can come from there.
        """
        project, every_project = self._view.folder.parent, self._view.folder.parent.parent
        views = dict.fromkeys([self._view.folder, *project.glob("*/"), *every_project.glob("*/*/")])
        folders = [folder for view in views if (folder := table_folder(view, self._view.model_key)).is_dir()]
        if not (hashes and folders and self._lance.can_run()):
            return None
        return self._lance.submit(lance_jobs.find_embeddings, folders, hashes, self._view.width)

    def shortlist(self, vector: Floats, count: int) -> list[int] | None:
        """Return the rows that LanceDB's index finds close, and those that the table does not have yet.

        None if all rows are to be compared: in a small view, or if the index cannot answer at once.
        """
        view, covered = self._view, self._receipt.cursor
        asked = max(count * _SHORTLIST_FACTOR, _SHORTEST)
        if (
            self.has_index()
            and self._lance.is_ready()
            and view.cursor.includes(covered)
            and asked <= _LONGEST
        ):
            with suppress(EngineError, TimeoutError):
                job = self._lance.submit(lance_jobs.nearest_ids, self._folder, vector, asked)
                if len(rows := view.feed.rows_of(job.result(_SHORTLIST_SECONDS))) >= count:
                    later = view.matrix.rows[np.flatnonzero(view.matrix.rows > covered.added)].tolist()
                    return [*rows, *later, *view.unwritten_rows()]
        return None
