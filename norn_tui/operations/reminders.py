"""The few memories that bear on what an agent is doing right now."""

from collections.abc import Sequence

from norn_tui.agent_text.budget import Budget, tokens
from norn_tui.agent_text.sections import Claim, Item, select
from norn_tui.language import failures, prompts
from norn_tui.operations.delivery import IS_DATA, Delivery, log_delivery, on_files, withheld_rows
from norn_tui.operations.filtering import searchable_rows
from norn_tui.operations.recall import as_matches
from norn_tui.session import Session

_HEADINGS = {
    "prompt": "Possibly relevant to this prompt",
    "error": "Possibly relevant to this error",
    "file": "About the code just read or edited",
}
_MOST_PER_CAUSE = 3
_BUDGET = 500
_CLOSING = 17


def remind(
    session: Session, prompt: str, files: Sequence[str], *, error: str, command: str, claim: Claim
) -> Delivery:
    """Return the memories that bear on a prompt, an error or files, if any. Never waits for the model."""
    if command:
        from norn_tui.code.shell_reads import files_read

        files = [*files, *files_read(command, session.start)]
    withheld = withheld_rows(session)
    failure = "\n".join(failures.telling_lines(error))
    sections = {
        _HEADINGS["prompt"]: relevant(session, prompt, _MOST_PER_CAUSE, withheld, wait=0),
        _HEADINGS["error"]: relevant(session, failure, _MOST_PER_CAUSE, withheld, wait=0),
        _HEADINGS["file"]: on_files(session, files, withheld),
    }
    opening = f"From Norn, the project's memory. {IS_DATA}"
    chosen, left_over = select(sections, _BUDGET - tokens(opening) - _CLOSING, claim)
    by_cause = {cause: chosen[heading] for cause, heading in _HEADINGS.items() if heading in chosen}
    if about_files := by_cause.pop("file", None):
        by_cause |= _by_file(session, files, about_files)
    for cause, items in by_cause.items():
        log_delivery(session, "reminder", {cause: items}, cause)
    closing = [f"{len(left_over):,} more omitted; recall finds them."] if left_over else []
    return Delivery([opening], chosen, len(left_over), closing)


def relevant(session: Session, prompt: str, limit: int, withheld: set[int], wait: float) -> list[Item]:
    query = prompts.request_in(prompt)
    if not (words := prompts.subject(query)):
        return []
    allowed = searchable_rows(session)
    ranking = session.checkout.search.rank(query, limit=limit, only=allowed, without=[*withheld], wait=wait)
    wordings = session.view.feed.wordings([hit.row for hit in ranking.hits if ranking.mode == "keyword"])
    texts = {row: wording.joined for row, wording in wordings.items()}
    hits = [hit for hit in ranking.hits if not hit.weak or prompts.is_about(words, texts.get(hit.row, ""))]
    unwanted = set(session.view.ids_of(withheld).values()) if hits else set()
    return [
        Item(match.memory, Budget(_BUDGET).fit(match.memory, match.span) or match.text)
        for match in (as_matches(session, hits, limit, allowed) if hits else ())
        if match.memory.id not in unwanted  # A hit brings its newer versions along.
    ]


def _by_file(session: Session, files: Sequence[str], items: list[Item]) -> dict[str, list[Item]]:
    """Sort items by the first of the files that each is about, named as "file PATH"."""
    from norn_tui.operations.links import rows_about

    left, by_file = {item.memory.id: item for item in items}, {}
    for file in files:
        ids = session.view.ids_of(rows_about(session, [file])).values() if left else ()
        if about := [left.pop(memory_id) for memory_id in ids if memory_id in left]:
            by_file[f"file {session.checkout.drift.sources.locate(file, session.start)}"] = about
    return by_file
