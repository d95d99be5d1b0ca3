"""Erasing memories' vectors from the caches of every checkout."""

import shutil
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from norn_tui.engine.client import stop_engine
from norn_tui.engine.embedder import passages_of, text_hash
from norn_tui.engine.lance_jobs import purge_table
from norn_tui.engine.lance_process import LanceProcess
from norn_tui.engine.settings import COPIES, TABLE_FOLDERS
from norn_tui.engine.vector_copy import VectorCopy
from norn_tui.model.wording import Wording
from norn_tui.store.view import View


def purge_vectors(view_folders: list[Path], ids: list[str], wordings: Iterable[Wording]) -> None:
    """Leave no vector of these memories, which have left these views. Other memories keep theirs.

    The engine is stopped, so that its memory goes too. LanceDB is loaded once, and only if there is a table.
    """
    hashes = {text_hash(*passage) for wording in wordings for passage in passages_of(wording)}
    with closing(LanceProcess()) as lance:
        if any(any(folder.glob(TABLE_FOLDERS)) for folder in view_folders):
            lance.start()
        stop_engine()
        for view_folder in view_folders:
            for file in view_folder.glob(COPIES):
                VectorCopy(file).purge(View(view_folder).feed)
            for folder in list(view_folder.glob(TABLE_FOLDERS)):
                if lance.submit(purge_table, view_folder, folder, ids, hashes).exception():
                    shutil.rmtree(folder)  # The next import makes it anew.
