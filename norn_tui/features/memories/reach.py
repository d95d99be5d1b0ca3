"""How near each memory is to the work in hand: by its project's folder, its label and its links."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from norn_tui.core.code.link import fixed_folder, with_folders
from norn_tui.core.store.homes import is_within
from norn_tui.core.store.view import Entry
from norn_tui.session import Session

_MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "build.gradle")
_MOST_FILES = 20
# Distances, each as what it takes from a search's score. Any is more than recency and use can add.
_NEAR, _ABOVE, _FOLLOWED, _BELOW, FAR = -0.1, 0.01, 0.03, 0.05, 1


class Reach:
    """In hand are the working folder, the `files`, and the packages that `text` names."""

    def __init__(self, session: Session, text: str = "", files: Sequence[str] = ()) -> None:
        self._session, self._view, self._project = session, session.view, session.project
        self._words = {word.rstrip(".") for word in re.findall(r"[\w.-]+", text.lower())}
        self._files = files[:_MOST_FILES]

    def distance(self, entry: Entry) -> float:
        """Return how far a memory is. It is 0 for one of this project that is about no package."""
        if entry.row in self.apart or self._is_linked_elsewhere(entry):
            return FAR if self._packages or self.near else _BELOW
        if (home := entry.home) and home.follows:
            return _FOLLOWED
        if home and is_within(folder := self._session.folder, home.folder):
            levels = folder.count("/") - home.folder.count("/") + (not home.folder)
            return min(_ABOVE * levels, _FOLLOWED - _ABOVE / 2)
        return _NEAR if entry.row in self.near else 0

    @cached_property
    def near(self) -> set[int]:
        """The rows that are about a package in hand. Empty in a project that has no packages."""
        view = self._view
        homes = [each for each in self._homes_in_hand if not is_within(self._session.folder, each)]
        rows = {*(view.rows_with("home", homes) if homes else ()), *self._labelled(in_hand=True)}
        for package in self._packages:
            rows.update(row for path, row in view.linked_paths() if is_within(path, package))
        return rows.union(view.own_rows()) if self._session.folder and self._homes else rows

    @cached_property
    def outside(self) -> set[int]:
        """The rows of the projects beside this one that are not in hand. No search gives them."""
        return self._of_other_homes(below=False) if self._session.folder else set()

    @cached_property
    def other_projects(self) -> set[int]:
        """The rows of all projects that are not in hand."""
        return self.outside | self._of_other_homes(below=True)

    @cached_property
    def apart(self) -> set[int]:
        """The rows of other projects' and other labels' packages, which only a search may give."""
        return self.other_projects.union(self._labelled(in_hand=False))

    def holds(self, entry: Entry, path: str) -> bool:
        """Tell whether a memory's triggers hold for a file or, without one, for a command."""
        if entry.scope == "global" or self._project is None:
            return True
        folder = entry.home.folder if entry.home else self._session.folder
        label = "" if entry.home and entry.home.follows else _name(entry.record.get("project", ""))
        if not path:
            return entry.row not in self.apart
        place = posixpath.normpath(posixpath.join(self._session.folder, path))
        is_other_package = label and label not in place.lower().split("/") and label in self._beside(place)
        return is_within(place, folder) and not (is_other_package or self._is_overridden(entry, place))

    def _is_overridden(self, entry: Entry, place: str) -> bool:
        """Tell whether a package that holds this place has a memory that replaces this one."""
        successors = self._view.entries(self._view.rows_with("replaces", [entry.id]))
        homes = {each.home for each in successors} - {entry.home}
        return any(home and not home.follows and is_within(place, home.folder) for home in homes)

    @cached_property
    def _paths(self) -> list[Path]:
        """The working folder, then the files in hand."""
        return [
            self._session.start,
            *(self._session.path_of(each.partition("::")[0]) for each in self._files),
        ]

    @cached_property
    def _places(self) -> list[str]:
        """Those paths, from the repository's root."""
        top = self._project.top if self._project else self._session.start
        return ["/".join(each.relative_to(top).parts) for each in self._paths if each.is_relative_to(top)]

    @cached_property
    def _packages(self) -> set[str]:
        """The packages in hand, from the project's root. Without a manifest, the working folder is one."""
        root, found = self._project.root if self._project else self._session.start, set()
        for path in self._paths:
            below = [each for each in (path, *path.parents) if root in each.parents]
            packages = (each for each in below if any((each / name).exists() for name in _MANIFESTS))
            if package := next(packages, path if below and path == self._session.start else None):
                found.add(package.relative_to(root).as_posix())
        return found

    @cached_property
    def _homes(self) -> set[str]:
        return {home.folder for home in self._session.stores.homes()}

    @cached_property
    def _homes_in_hand(self) -> set[str]:
        touched = {"", *(folder for place in self._places for folder in with_folders(place))}
        return {each for each in self._homes if each in touched or _name(each) in self._words}

    def _of_other_homes(self, *, below: bool) -> set[int]:
        folder = self._session.folder
        homes = [each for each in self._homes - self._homes_in_hand if is_within(each, folder) == below]
        return set(self._view.rows_with("home", homes)) if homes else set()

    @cached_property
    def _labels(self) -> dict[str, bool]:
        """The labels that stand for packages, each with whether it is in hand."""
        if not (self._project and (labels := self._view.values_of("project"))):
            return {}
        parts = {part for place in self._places for part in place.lower().split("/")}
        in_hand = {label: _name(label) in parts or _name(label) in self._words for label in labels}
        if any(_name(label) in parts for label in labels):
            return in_hand
        beside = {name for place in self._places if place for name in self._beside(place)}
        return {label: is_near for label, is_near in in_hand.items() if is_near or _name(label) in beside}

    def _labelled(self, *, in_hand: bool) -> Iterable[int]:
        labels = [label for label, is_near in self._labels.items() if is_near == in_hand]
        rows = set(self._view.rows_with("project", labels)) if labels else set()
        return rows and rows.difference(self._view.rows_with("follows"))

    def _beside(self, place: str) -> set[str]:
        """Return the names of the folders that stand beside a path's own, at each of its levels."""
        top, parts = self._session.require_project().top, place.split("/")
        levels = (top.joinpath(*parts[:depth]) for depth in range(len(parts)))
        return {name.lower() for level in levels for name in next(os.walk(level), ("", [], []))[1]}

    def _is_linked_elsewhere(self, entry: Entry) -> bool:
        """Tell whether all of a memory's links are to other packages. A rule or a pin holds everywhere."""
        if entry.home or entry.row in self.near or {"rule", "pinned"} & entry.record.keys():
            return False
        folders = [fixed_folder(link["path"]) for link in entry.record.get("links", ())]
        above = {folder for package in self._packages for folder in with_folders(package)}
        return bool(folders and above) and all("/" in each and each not in above for each in folders)


def _name(package: str) -> str:
    return package.lower().rpartition("/")[2]
