"""What recall finds, with the real model and without it."""

import random
from statistics import mean

import pytest
from support import Repo, jsonl

from norn_tui import Filter
from norn_tui.core.language import terms
from norn_tui.core.language.passages import passages
from norn_tui.features.browsing.browse import browse
from norn_tui.features.memories import reading

NOTES = {note["id"]: note["text"] for note in jsonl("coding-memories.jsonl")}
SMALL = [
    "Call parseInvoiceTotal before rounding.",
    "MAX_RETRY_COUNT is read once at start.",
    "The retry count has a max, and the max retry count is logged on each retry.",
    "Error E-4012 means that the card was never captured.",
    "Error E-4021 means that the card has expired.",
    "The schema lives in services/ledger/schema.py.",
    "The bindings are written in C++.",
    "The installer is written in C#.",
    "Reconciliation runs at night.",
    "数据库迁移必须先在测试环境运行。",
    "日志文件保留三十天。",
    "本番環境へのデプロイは金曜日に禁止です。",
    "Миграции базы данных запускаются только ночью.",
    "Журналы хранятся тридцать дней.",
    "Le déploiement est gelé en décembre.",
]


@pytest.fixture(params=["hybrid", "keyword"])
def either(request):
    """Both ways to search."""
    if request.param == "hybrid":
        request.getfixturevalue("engine")
    repo = request.getfixturevalue("repo")
    repo.write_records([{"content": text} for text in SMALL])
    assert repo.norn.recall("start").mode == request.param
    return repo


def test_the_coding_set(engine, repo):
    ids = {name: f"{number:08x}" for number, name in enumerate(NOTES)}
    repo.write_records([{"id": ids[name], "content": text} for name, text in NOTES.items()])
    shares, quiet, helped = [], 0, 0
    for query in jsonl("coding-queries.jsonl"):
        recalled = repo.norn.recall(query["query"], limit=5, budget=10**5)
        found, relevant = (
            [match.memory.id for match in recalled.results],
            set(map(ids.get, query["relevant"])),
        )
        shares += [len(relevant & {*found}) / len(relevant)] if relevant else []
        quiet += not relevant and not recalled.is_relevant
        strong = {match.memory.id for match in recalled.results[:3] if not match.weak}
        helped += query["type"] == "task" and bool(relevant & strong)
        assert query["type"] != "identifier" or found[0] in relevant
    assert mean(shares) > 0.78 and quiet >= 14 and helped >= 15


def test_a_set_that_nothing_was_tuned_to(engine, repo):
    notes = jsonl("httpx/coding-memories.jsonl")
    repo.write_records(
        [{"content": note["text"], "title": note["title"], "when": note["when"]} for note in notes]
    )
    names, shares = {note["text"]: note["id"] for note in notes}, []
    for query in jsonl("httpx/coding-queries.jsonl"):
        if query["relevant"] and query["type"] != "error":
            results = repo.norn.recall(query["query"], limit=5, budget=10**5).results
            found = {names[match.memory.content] for match in results}
            shares.append(len(found & {*query["relevant"]}) / len(query["relevant"]))
    assert len(shares) == 91 and mean(shares) > 0.85


def test_names_typos_and_other_scripts(either):
    wanted = {
        "invoice total": 0,
        "parseinvoicetotal": 0,
        "MAX_RETRY_COUNT": 1,
        "E-4012": 3,
        "what does `E-4021` mean?": 4,
        "ledger/schema.py": 5,
        "C++": 6,
        "c#": 7,
        "reconcilaition": 8,
        "迁移": 9,
        "日志": 10,
        "デプロイ": 11,
        "миграция": 12,
        "сколько дней хранят журнал": 13,
        "deploiement": 14,
    }
    found = {query: either.norn.recall(query).results[0] for query in wanted}
    assert {query: SMALL.index(match.text) for query, match in found.items()} == wanted
    assert [query for query, match in found.items() if match.weak] == []


def test_nothing_relevant_is_weak(either):
    for query in ("bake sourdough bread", "рецепт яблочного пирога", "今晚吃什么水果"):
        assert not either.norn.recall(query).is_relevant, query


def test_the_end_of_a_long_note_is_found_and_shown(either):
    rng = random.Random(0)
    filler = " ".join(rng.choice([text for text in NOTES.values() if text.isascii()]) for _ in range(110))
    fact = "The spare key to the server room hangs behind the fire extinguisher."
    assert len(filler.split()) > 3000
    either.remember(f"{filler} {fact}")
    best = either.norn.recall("where is the spare key for the server room").results[0]
    assert fact in best.text and len(best.text) < 1000 and not best.weak


def test_no_query_breaks_the_search(either):
    rng = random.Random(2)
    pieces = [
        *"\"'*^:(){}-+%_\\\0\n²İßع語😀\u0301\ud800",
        "AND",
        "OR",
        "NEAR(",
        "words:",
        "[CLS]",
        "a.b",
        " ",
        "x" * 99,
    ]
    for query in ["retry " * 9000, *("".join(rng.choices(pieces, k=rng.randint(1, 8))) for _ in range(150))]:
        for meaning in (True, False):
            ranking = either.norn.session().checkout.search.rank(query, limit=200, meaning=meaning, wait=20)
            assert all(0 <= hit.score <= 1 for hit in ranking.hits)
            assert "failed" not in ranking.note, query


def test_a_scores_parts_add_up_to_it(either):
    hits = either.norn.session().checkout.search.rank("error E-4012 on a card", limit=200).hits
    assert len(hits) >= 2
    for hit in hits:
        assert sum(hit.parts.values()) == pytest.approx(hit.score)
        assert hit.weak == (hit.score < 0.5)


def test_filters_edits_and_forgets_are_followed(either):
    norn, tagged = either.norn, either.remember("Backups are copied to the second region.", tags=["storage"])
    assert [match.memory.id for match in norn.recall("backups error", Filter(tags=("storage",))).results] == [
        tagged
    ]
    assert norn.recall("storage").results[0].memory.id == tagged
    norn.edit(tagged, content="Snapshots are copied to tape.")
    assert not norn.recall("second region").is_relevant
    assert norn.recall("tape").results[0].memory.id == tagged
    norn.forget(tagged)
    assert tagged not in [match.memory.id for match in norn.recall("tape").results]


def test_remember_names_the_nearest(either):
    for text, nearest in [
        ("Reconciliation also runs late at night.", 8),
        ("Журналы хранятся в архиве тридцать дней.", 13),
    ]:
        assert [each.memory.content for each in either.norn.remember(text).related] == [SMALL[nearest]]


def test_restatements_reach_review(engine, repo):
    same = ["Always run the linter before you commit.", "Before you commit, always run the linter."]
    repo.write_records([{"content": text} for text in [*SMALL, *same]])
    assert repo.norn.recall("linter").mode == "hybrid"
    pairs = [item.memories for item in repo.norn.review() if item.topic == "restatement"]
    assert [{memory.content for memory in pair} for pair in pairs] == [set(same)]


def test_every_start_of_a_word_is_found_while_typing(repo):
    repo.write_records([{"content": text} for text in SMALL])
    for length in range(1, 15):
        ids = repo.norn.run(browse, "Reconciliation"[:length]).ids
        assert SMALL[8] in [memory.content for memory in repo.norn.run(reading.fetch, ids).values()]


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("the retries of tot", "Retried the invoiceTotal, not the subtotal", ["Retried", "Total"]),
        ("迁移", "数据库迁移必须", ["迁移"]),
        ("миграция", "İİ Миграции базы", ["Миграции"]),
        ("(*", "(*)", []),
    ],
)
def test_highlights(query, text, marked):
    assert [text[start:end] for start, end in terms.highlights(query, text)] == marked


def test_passages_are_short_and_leave_nothing_out():
    rng = random.Random(3)
    for _ in range(200):
        text = "".join(rng.choices(["word ", ". ", "\n", "。", "x" * 450, "  "], k=rng.randint(1, 200)))
        pieces = ["".join(text[start:end].split()) for start, end in passages(text)]
        assert "".join(pieces) == "".join(text.split()) and max(map(len, pieces)) <= 900


def test_a_short_form_finds_the_long_one_and_itself(repo):
    for text in ("The database is backed up at night.", "The db user is read-only.", "Use tabs."):
        repo.remember(text)
    assert len(repo.norn.recall("db").results) == 2
    assert repo.norn.recall("tools/db").results[0].text == "The db user is read-only."


def test_an_everyday_word_keeps_its_meaning(engine, repo):
    parcels = "Parcels leave the Leeds warehouse at 4 pm on weekdays."
    repo.write_records(
        [{"content": "Deploy from main; previews come from pull requests."}, {"content": parcels}]
    )
    assert repo.norn.recall("when do orders ship").results[0].text == parcels


def test_the_forms_of_a_word_find_each_other_and_a_forgotten_word_finds_nothing(repo):
    repo.remember("Failed deployments are retried.")
    assert all(repo.norn.recall(query).results for query in ("retry", "retries", "deploying", "deploymants"))
    repo.remember("Deploy from main.")
    repo.norn.forget(repo.norn.recall("retry").results[0].memory.id)
    assert repo.norn.recall("deploymants").results == []


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_two_clones_rank_alike_whatever_order_their_memories_came_in(mode, request, tmp_path):
    if mode == "hybrid":
        request.getfixturevalue("engine")
    rng = random.Random(4)
    texts = [text for text in NOTES.values() if len(text) < 300][:60]
    texts += [f"Job {number} reads jobs.yml." for number in range(330)]  # More equals than any cut-off takes.
    texts += ["Backups are copied to tape."] * 80 + [f"The pool size is {number}." for number in range(12)]
    records = [
        {"id": f"{rng.getrandbits(64):016x}", "content": text, "createdAt": f"2020-01-0{1 + number % 3}"}
        for number, text in enumerate(texts)
    ]
    passing = [{"content": f"A passing note on backups and jobs, number {number}."} for number in range(9)]
    queries = ["job", "jobs.yml", "backups", "pool size", "how are refunds handled", "where do copies go"]

    def rank(clone, query, **options):
        return clone.norn.session().checkout.search.rank(query, limit=20, wait=60, **options)

    def named(clone, ranking):
        ids = clone.norn.session().view.ids_of(hit.row for hit in ranking.hits)
        return [(ids[hit.row], hit.score) for hit in ranking.hits]

    def answers(name, steps):
        clone = Repo.create(tmp_path / name)
        for step in steps:
            clone.write_records(step)
            clone.norn.review("conflict")
            assert rank(clone, "job").mode == mode
        found = [named(clone, rank(clone, query)) for query in queries]
        found += [named(clone, rank(clone, query[:3], meaning=False)) for query in queries]
        recalled = [clone.norn.recall(query, budget=10**5).results for query in queries]
        return found, [[(match.memory.id, match.memory.flags) for match in each] for each in recalled]

    shuffled = rng.sample(records, len(records))
    in_steps = [shuffled[300:] + passing, shuffled[100:] + passing[:4], shuffled]
    assert answers("at-once", [records]) == answers("in-steps", in_steps)


def test_a_title_and_a_cue_are_searched_and_an_edit_of_either_is_followed(either):
    norn = either.norn
    key = either.remember("Set KEEPALIVE_S to 75.", title="Outlast the balancer", when="Unpaid rent.")

    def finds(query):
        strong = [match.memory.id for match in norn.recall(query).results if not match.weak]
        assert strong != [key] or norn.run(browse, query).ids[0] == key
        return strong == [key]

    assert finds("unpaid rent") and finds("balancer")
    norn.edit(key, when="Dropped connections after ERR_IDLE_42.")
    assert finds("dropped connections") and finds("ERR_IDLE_42") and not finds("unpaid rent")
    norn.edit(key, title="Outlast the proxy")
    assert finds("proxy") and not finds("balancer")


def test_a_cue_counts_by_its_meaning_in_every_passage(engine, repo):
    repo.write_records([{"content": text} for text in SMALL])
    key = repo.remember("Set KEEPALIVE_S to 75 in each service's chart. " * 20)
    query = "my holiday flight got delayed"
    assert not repo.norn.recall(query).is_relevant
    repo.norn.edit(key, when="The plane is late on a vacation trip.")
    best = repo.norn.recall(query).results[0]
    assert best.memory.id == key and not best.weak and "keywords" not in best.why


def test_an_adr_answers_with_its_outcome_unless_asked_about_an_option(engine, repo):
    sections = {
        "Context": "Orders, mail and billing all wait for each other. " * 45,
        "Decision": "We chose NATS, because one small binary is all that we can run and watch at night.",
        "Option: Kafka": "We could use this message queue. It needs ZooKeeper.",
    }
    text = "".join(f"## {heading}\n\n{body}\n\n" for heading, body in sections.items())
    repo.write("adr/1.md", f"# Choose a message queue\n\n{text}")
    repo.import_files([repo.root])
    first = repo.norn.recall("which message queue do we use").results[0]
    assert (first.text, "outcome" in first.why) == (sections["Decision"], True)
    assert repo.norn.recall("what needs ZooKeeper").results[0].text == sections["Option: Kafka"]
