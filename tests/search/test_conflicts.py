import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from support import jsonl

from norn_tui.core.model.record import normalize
from norn_tui.core.search.contradictions import find_pairs
from norn_tui.core.search.contradictions.rule import contradiction, is_duplicate
from norn_tui.core.store.view import Entry, View

OLD = "The refund window is 180 days."
NEW = "The refund window is 120 days."


class Store:
    def __init__(self, folder):
        self.times = itertools.count(1)
        self.view = View(folder)
        self.pairs = partial(find_pairs, self.view)

    def add(self, *texts):
        entries = [
            Entry(normalize({"content": text, "createdAt": next(self.times)}), "team") for text in texts
        ]
        ids = [entry.record["id"] for entry in entries]
        with self.view.database.transaction():
            self.view.update(ids, entries)
        return [self.view.get(memory_id).row for memory_id in ids]

    def remove(self, row):
        self.view.update([self.view.entries([row])[0].record["id"]], [])


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "view")


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        (OLD, NEW, "180 days vs 120 days"),
        (OLD, "The refund window is now 120 days, since March.", "180 days vs 120 days"),
        (OLD, f"Notes from the finance call. {NEW} We meet again on Friday.", "180 days vs 120 days"),
        ("Pin numpy to 1.26.0.", "Pin numpy to 1.26.4.", "1.26.0 vs 1.26.4"),
        ("We use Node 18.", "We use Node 20.", "18 vs 20"),
        ("Uploads over 10 MB are rejected.", "Uploads over 50 MB are rejected.", "10 MB vs 50 MB"),
        ("Set DEBUG=true locally.", "Set DEBUG=false locally.", "true vs false"),
        ("Retry a failed job 3 times", "Retry a failed job 5 times", "3 vs 5"),
        ("Retry a failed task 3 times", "Retry a failed task 5 times", "3 vs 5"),
        ("Give each worker 2 threads", "Give each worker 8 threads", "2 vs 8"),
        ("Keep 3 old releases on the host.", "Keep 5 old releases on the host.", "3 vs 5"),
        ("Use pnpm.", "Use yarn.", "pnpm vs yarn"),
        ("Always use pnpm to install packages.", "Always use npm to install packages.", "pnpm vs npm"),
        ("The API listens on port 8080.", "The API listens on port 9090.", "8080 vs 9090"),
        ("The freeze starts on 2026-03-01.", "The freeze starts on 2026-04-01.", "2026-03-01 vs 2026-04-01"),
        ("The freeze starts on March 3.", "The freeze starts on March 5.", "3 vs 5"),
        ("Python 3.11 is required.", "Python 3.12 is required.", "3.11 vs 3.12"),
        ("The default branch is `main`.", "The default branch is `trunk`.", "main vs trunk"),
        ("Never let a line exceed 80 columns.", "Never let a line exceed 100 columns.", "80 vs 100"),
        ("Always log the error, not its text.", "Never log the error, not its text.", "negation"),
        ("Always squash commits.", "Never squash commits.", "negation"),
        ("Never:\n- Squash your commits", "Squash your commits.", "negation"),
        ("Never hide errors:\n- Always log the cause", "Never log the cause.", "negation"),
        ("The dispatcher follows redirects.", "The dispatcher no longer follows redirects.", "negation"),
        ("Dark mode is on by default.", "Dark mode is off by default.", "on vs off"),
        ("Cancelled orders count.", "Cancelled orders don’t count.", "negation"),
        ("A review is required.", "A review is optional.", "required vs optional"),
        ("Prices are shown with tax.", "Prices are shown without tax.", "with vs without"),
        ("Таймаут запроса 30 секунд.", "Таймаут запроса 60 секунд.", "30 vs 60"),
        ("请求超时时间是30秒。", "请求超时时间是60秒。", "30 vs 60"),
    ],
)
def test_a_contradiction_is_found_with_its_reason(store, a, b, reason):
    assert contradiction(a, b) == reason
    assert store.pairs(rows := store.add(a, b)) == [(*rows, reason)]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("We use Python.", "We use TypeScript."),
        ("We use pytest.", "We use unittest."),
        ("*June 16, 2025*", "*June 10, 2025*"),
        ("Do not use the any type.", "Use `import type` for types."),
        ("`shipit check --mode=local -f app.yaml`", "`shipit check --mode=remote -f app.yaml`"),
        ("`serve --port 80`", "`serve --port 81`"),
        ("Port 80 is open.", "Port 443 is open."),
        ("Run the tests before merging.", "Run the tests after merging."),
        ("Warn if the file exists.", "Warn if the file does not exist."),
        ("Never:\n- Squash your commits", "Never squash your commits."),
        ("These have hurt us, so avoid them:\n- Squash your commits", "Never squash your commits."),
        ("Staging is at 10.0.0.1.", "Production is at 10.0.0.2."),
        ("The timeout is 5 s for reads.", "The timeout is 20 s for writes."),
        (
            "The mailer sends digests. The batch size is 50.",
            "The indexer feeds search. The batch size is 90.",
        ),
        ("The timeout is 5 s for pod 3.", "The timeout is 5 s for pod 4."),
        ("To read:\n```\nmode = fast\n```", "To write:\n```\nmode = slow\n```"),
        ("Note 1 about deploys.", "Note 2 about deploys."),
        ("The SDK supports Node 18.", "The SDK supports Node 20."),
        ("Data can be exported as CSV.", "Data can be exported as JSON."),
        ("Restart runner 1 on Fridays", "Restart runner 2 on Fridays"),
        ("Printer 1 handles invoices.", "Printer 2 handles invoices."),
        ("Never use npm.", "Never use yarn."),
        ("Keys are kept for 48h.", "Keys are kept for two days."),
        ("The service runs Postgres 16.", "The service runs PostgreSQL 16.3."),
        ("A review is optional.", "A review is not required."),
        ("Lint before testing.", "Test after linting."),
        (NEW, "The refund window used to be 180 days."),
        (NEW, "The refund window is 180 days?"),
    ],
)
def test_what_can_both_hold_is_no_contradiction(a, b):
    assert contradiction(a, b) is None


@pytest.mark.parametrize(("name", "recall"), [("coding-pairs.jsonl", 0.5), ("held-out-pairs.jsonl", 0.3)])
def test_precision_and_recall_on_labelled_pairs(name, recall):
    pairs = jsonl(name)
    flagged = [pair["label"] for pair in pairs if contradiction(pair["a"], pair["b"])]
    assert flagged == [pair["label"] for pair in pairs if contradiction(pair["b"], pair["a"])]
    assert flagged.count("conflict") == len(flagged)
    assert flagged.count("conflict") >= recall * sum(pair["label"] == "conflict" for pair in pairs)


def test_only_the_same_fact_is_a_duplicate():
    offered = [pair for pair in jsonl("coding-pairs.jsonl") if is_duplicate(pair["a"], pair["b"], 0.89)]
    assert len(offered) >= 12
    assert {pair["label"] for pair in offered} == {"same"}
    assert not is_duplicate("Use uv because it is fast.", "Use uv because pip broke 3 builds.", 0.99)


def test_any_mix_of_words_is_judged_alike_both_ways():
    chance = random.Random(0)
    parts = "the is not 5 7 days every a pm 1e9 ٣ ² ` = : , ; . - > use npm yarn before then by x without"
    words = [*parts.split(), "\n", "\ud800", "9" * 400]
    for _ in range(3000):
        a = chance.choices(words, k=chance.randint(1, 8))
        b = [chance.choice(words) if chance.random() < 0.2 else word for word in a]
        a, b = " ".join(a), " ".join(b)
        assert bool(contradiction(a, b)) == bool(contradiction(b, a)), (a, b)
        assert not contradiction(a, a), a
        assert not (contradiction(a, b) and is_duplicate(a, b, 1.0))


def test_the_sample_notes_do_not_conflict(store):
    store.add(*(note["text"] for note in jsonl("coding-memories.jsonl")))
    assert store.pairs() == []
    [row] = store.add("A charge can be refunded for up to 90 days after capture.")
    assert [pair[1:] for pair in store.pairs()] == [(row, "180 days vs 90 days")]


def test_the_index_follows_additions_and_removals(store):
    old, unrelated = store.add(OLD, "Deploy from main.")
    assert store.pairs() == []
    [new] = store.add(NEW)
    assert store.pairs([old]) == store.pairs([new]) == [(old, new, "180 days vs 120 days")]
    assert store.pairs([unrelated]) == []
    store.remove(old)
    assert store.pairs() == []


def test_a_rebuilt_view_starts_the_index_afresh(store):
    store.add(OLD, NEW)
    assert store.pairs()
    store.view.database.delete()
    store.add("Deploy from main.", "Lint with Ruff.")
    assert store.pairs() == []


def test_purge_leaves_no_trace(store):
    def stored():
        return b"".join(file.read_bytes() for file in store.view.folder.iterdir())

    _, private = store.add("The CDN is Fastly.", "The CDN is Zanzibar. It is cheap.")
    assert store.pairs()
    assert b"Zanzibar" in stored()
    store.view.erase([*store.view.ids_of([private]).values()])
    assert b"zanzibar" not in stored().lower()


def test_templated_notes_get_few_pairs_each_and_hide_none(store):
    rows = store.add(*(f"The s{n} service times out after {n + 1} seconds." for n in range(2500)))
    [correction] = store.add("The s7 service times out after 2 minutes.")
    assert store.pairs() == [(rows[7], correction, "8 seconds vs 2 minutes")]
    rivals = store.add(*(f"The pool size is {n}." for n in range(300)))
    assert 299 <= len(store.pairs(rivals)) <= 4 * 300


def test_threads_share_one_index(store):
    def correct(n):
        rows = store.add(f"Queue q{n} holds 5 jobs.", f"Queue q{n} holds 9 jobs.")
        return store.pairs(rows) == [(*rows, "5 vs 9")]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(correct, range(40)))


def test_the_pairs_do_not_depend_on_the_order_in_which_memories_came_and_went(tmp_path):
    chance = random.Random(0)
    forms = [
        "The pool size is {}.",
        "Queue q{} holds 5 jobs. The pool size is 7.",
        "The pool size is not {}.",
    ]
    notes = [
        normalize({"id": f"note-{n}", "content": chance.choice(forms).format(n % 9), "createdAt": 1 + n // 7})
        for n in range(60)
    ]

    def found(store, steps):
        for records, gone in steps:
            store.view.update(
                [each["id"] for each in records + gone], [Entry(each, "team") for each in records]
            )
            pairs = store.pairs()
        ids = store.view.ids_of(store.view.rows())
        return sorted((ids[older], ids[newer], reason) for older, newer, reason in pairs)

    expected = found(Store(tmp_path / "at-once"), [(notes[::2], [])])
    assert len(expected) > 30
    for trial in range(5):
        coming, going = chance.sample(notes, 60), chance.sample(notes[1::2], 30)
        steps = [(coming[at : at + 3], []) for at in range(0, 60, 3)]
        steps += [([], going[at : at + 2]) for at in range(0, 30, 2)]
        assert found(Store(tmp_path / str(trial)), steps) == expected
