"""The three-way merge: git's merge driver, and how unshared changes are laid over the file.

It never drops a text that the other side's writer had not seen, and gives the same result with the
sides swapped. A title goes with its text. Where both sides changed another field, the later change wins.
"""

from typing import Any

import orjson

from norn_tui.core.model.lineage import (
    ancestry,
    descends,
    has_seen,
    history_after_move,
    lists_text,
    moved_to,
    text_history,
    text_mark,
    with_ancestry,
)
from norn_tui.core.model.record import RELATIONS, Record, derived_id, is_live, normalize

Records = dict[str, Record]

UNKNOWN_TEXT = "(purged)"
_SETS = ("tags", "triggers", *RELATIONS)
_OF_THE_TEXT = ("content", "title", "author", "agent", "model", "unconfirmed")
_ABSENT: Any = object()


def merge(base: Records, ours: Records, theirs: Records) -> Records:
    """Merge two files' records, by id."""
    merged: Records = {}
    second_texts = []
    for first, *others in [*_follow_moves(base, ours, theirs), *_follow_moves(base, theirs, ours)]:
        merged[first["id"]] = first
        second_texts += others
    for key in [key for key in ours | theirs if key not in merged]:
        if result := merge_record(base.get(key), ours.get(key), theirs.get(key)):
            merged[key] = result[0]
            second_texts += result[1:]
    # A second text that is there already comes from the same conflict, and may have been settled.
    return {record["id"]: record for record in second_texts} | merged


def merge_record(base: Record | None, ours: Record | None, theirs: Record | None) -> list[Record]:
    """Return the merged record, if any; then, where the texts conflict, the other text under its own id."""
    if ours == theirs or theirs == base:
        return [ours] if ours else []
    if ours == base:
        return [theirs] if theirs else []
    if ours is None or theirs is None:
        kept = ours or theirs or {}
        return [normalize(kept | {"revived": True}) if is_live(base) else kept]

    older, newer = sorted((ours, theirs), key=lambda side: (side["updatedAt"], orjson.dumps(side)))
    if descends(older, newer):  # Merging keeps the later date, so a child can tie with its parent.
        older, newer = newer, older
    if winner := _winning_text(base, older, newer):
        return [_with_text_of(winner, base, older, newer)]
    if is_live(older) and is_live(newer):
        return _both_texts(base, older, newer)
    live, forgotten = (older, newer) if is_live(older) else (newer, older)
    revived = live | {"revived": True, "updatedAt": newer["updatedAt"]}
    return [with_ancestry(revived, text_history(live) + text_history(forgotten), ancestry((older, newer)))]


def unknown_base(memory_id: str) -> Record:
    """Return a base for a record that both sides have changed, where what it said before is not known."""
    return normalize({"id": memory_id, "content": UNKNOWN_TEXT})


def merge_fields(base: dict[str, Any], older: dict[str, Any], newer: dict[str, Any]) -> dict[str, Any]:
    """Return each key's changed value; the newer one where both sides changed it."""
    merged = {}
    for key in sorted(older.keys() | newer.keys()):
        new_value = newer.get(key, _ABSENT)
        value = older.get(key, _ABSENT) if new_value == base.get(key, _ABSENT) else new_value
        if value is not _ABSENT:
            merged[key] = value
    return merged


def _winning_text(base: Record | None, older: Record, newer: Record) -> Record | None:
    """Return the side whose text, or forget, stands. None if a person has to decide."""
    if older["content"] == newer["content"]:
        return older if lists_text(older, newer) and not lists_text(newer, older) else newer
    pairs = ((older, newer), (newer, older))
    for unchanged, changed in pairs:
        if base and text_mark(unchanged) == text_mark(base):
            # The change stands, as in git, even if it is a revert: unless the other side has dealt with it.
            is_unseen = not has_seen(unchanged, changed) or has_seen(base, changed) or descends(base, changed)
            return changed if is_unseen else unchanged if lists_text(unchanged, changed) else None
    if informed := [side for side, other in pairs if has_seen(side, other)]:
        return informed[0] if len(informed) == 1 else None
    for side, other in pairs:
        is_back_at_base = base and is_live(base) and other["content"] == base["content"]
        is_typed_stub = not base and not is_live(side) and "was" not in side and side is newer
        if (is_back_at_base and base and has_seen(side, base)) or is_typed_stub:
            return side
    return None


def _with_text_of(winner: Record, base: Record | None, older: Record, newer: Record) -> Record:
    loser = newer if winner is older else older
    is_same_text = winner["content"] == loser["content"]
    is_seen = is_same_text or has_seen(winner, loser)
    record = _merged_fields(base, older, newer) if is_live(older) and is_live(newer) else dict(winner)
    if not is_same_text:
        record |= {key: winner.get(key) for key in _OF_THE_TEXT}
        if winner.get("when") != (base or {}).get("when"):
            record["when"] = winner.get("when")
    # A cherry-pick or a revert takes only a part of one side, so the result is no descendant of that side.
    whole = [
        side
        for side, other in ((older, newer), (newer, older))
        if (side is winner or is_seen) and (base is None or descends(other, base))
    ]
    seen = text_history(loser) if is_seen else []
    if not is_same_text and moved_to(winner, loser) and text_mark(loser) not in text_history(winner):
        seen = seen[1:]  # That text has only moved to another id. Nobody has replaced it.
    texts = text_history(winner) + seen
    return with_ancestry(record | {"updatedAt": newer["updatedAt"]}, texts, ancestry(whole))


def _both_texts(base: Record | None, older: Record, newer: Record) -> list[Record]:
    merged = _merged_fields(base, older, newer)
    second_id = derived_id(f"{older['id']}\n{older['content']}")
    first = merged | {key: newer.get(key) for key in (*_OF_THE_TEXT, "when", "updatedAt")}
    second = merged | {key: older.get(key) for key in (*_OF_THE_TEXT, "when", "updatedAt")}
    return [
        with_ancestry(
            first | {"conflicts": merged["conflicts"] | {second_id}},
            history_after_move(newer, older, second_id),
            ancestry((older, newer)),
        ),
        with_ancestry(second | {"id": second_id, "conflicts": [merged["id"]]}, text_history(older), []),
    ]


def _merged_fields(base: Record | None, older: Record, newer: Record) -> Record:
    if descends(newer, older) and not (base and descends(base, older)):
        base = older  # A nearer ancestor than git knows of.
    base = base if base and is_live(base) else {}
    merged = merge_fields(base, older, newer)
    for key in _SETS:
        before, one, other = (set(side.get(key, ())) for side in (base, older, newer))
        merged[key] = (one & other) | ((one | other) - before)
    merged["links"] = list(merge_fields(*map(_links_by_target, (base, older, newer))).values())
    merged["order"] = min((side["order"] for side in (older, newer) if "order" in side), default=None)
    return merged


def _links_by_target(record: Record) -> dict[str, Any]:
    return {f"{link['path']}::{link.get('symbol')}": link for link in record.get("links", ())}


def _follow_moves(base: Records, split: Records, other: Records) -> list[list[Record]]:
    """Apply a change of text to the id that an earlier conflict moved that text to, as in a rebase."""
    results = []
    for key, first in split.items():
        changed = other.get(key)
        if changed is None or changed == first or (target := moved_to(first, changed)) not in split:
            continue
        is_known = key in base and text_mark(base[key]) in (text_mark(first), text_mark(changed))
        if is_known or target in other or has_seen(first, changed) or has_seen(changed, first):
            continue
        second = split[target]
        place = {name: second.get(name) for name in ("id", "conflicts", "order")}
        first = first | {"updatedAt": max(first["updatedAt"], changed["updatedAt"])}
        results += [
            [with_ancestry(first, history_after_move(first, changed, target), ancestry((first, changed)))],
            merge_record(None, second, normalize(changed | place)),
        ]
    return results
