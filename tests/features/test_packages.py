"""A repository with several projects: what each reads, and where a write goes."""

import pytest
from support import Repo

from norn_tui import Norn
from norn_tui.agents.events import HookEvent
from norn_tui.agents.hook import Answerer
from norn_tui.agents.roots import ProjectFinder
from norn_tui.core.errors import NornError
from norn_tui.core.model.memory import Filter
from norn_tui.features.briefing.briefing import context
from norn_tui.features.briefing.reminders import remind
from norn_tui.features.memories.flags import OFTEN_SHOWN
from norn_tui.features.memories.reading import open_memories
from norn_tui.features.memories.rules import fired
from norn_tui.features.review import review
from norn_tui.features.review.status import notices
from norn_tui.features.sharing import projects
from norn_tui.features.sharing.check import check_files
from norn_tui.features.symbols.symbols import verify

RETRY = "A charge is retried three times at most."
LABEL = "A parcel label is printed twice."
TUESDAY = "Releases are cut on Tuesdays only."


class Shop:
    def __init__(self, root):
        self.root = root
        for name in ("pay", "ship"):
            root.write(f"packages/{name}/main.py", f"def {name}_now():\n    return 1\n")
            root.norn.init(root.root / "packages" / name)
        root.write("lib/util.py", "def shared_helper():\n    return 1\n")
        self.pay, self.ship = (Repo(root.root / "packages" / name) for name in ("pay", "ship"))
        self.tuesday = root.remember(TUESDAY, pinned=True)
        self.retry = self.pay.remember(RETRY, links=["main.py::pay_now"])
        self.label = self.ship.remember(LABEL)
        for each in (root, self.pay, self.ship):
            each.norn.export()
        root.commit()


@pytest.fixture
def shop(repo):
    return Shop(repo)


def found(norn, query):
    return [(each.memory.content, each.memory.origin) for each in norn.recall(query).results]


def test_a_package_reads_the_folders_above_and_not_those_beside_it(shop):
    assert found(shop.pay.norn, "releases Tuesdays") == [(TUESDAY, "the root")]
    assert found(shop.pay.norn, "parcel label") == []
    assert found(shop.pay.norn, "parcel label in ship") == [(LABEL, "packages/ship")]
    assert found(shop.root.norn, "charge retried") == [(RETRY, "packages/pay")]


def test_the_nearer_note_comes_first(shop):
    for each, word in ((shop.ship, "ship"), (shop.pay, "cargo"), (shop.root, "make")):
        saved = each.norn.remember(f"To publish a version, run {word}.")
        assert each is shop.root or not saved.related
    assert not any(each.newer_than for each in shop.pay.norn.recall("publish a version").results)
    assert [origin for _, origin in found(shop.pay.norn, "publish a version")] == ["", "the root"]
    assert found(shop.root.norn, "publish a version")[0][1] == ""
    assert found(shop.root.norn, "publish a version of pay")[0][1] == "packages/pay"


def test_links_lead_to_the_same_code_from_every_project(shop):
    targets = ["lib/util.py", "packages/*/main.py", "packages"]
    shared = {shop.root.remember(f"Mind {len(each)} things.", links=[each]) for each in targets}

    def on(repo, path):
        return {each.id for each in repo.norn.list(Filter(files=(path,)))}

    assert on(shop.root, "packages/ship/main.py") - shared == {shop.label}
    assert len(on(shop.pay, "main.py") & shared) == 2 and shop.retry in on(shop.pay, "main.py")
    assert shop.label in on(shop.pay, "../ship/main.py")
    assert len(on(shop.pay, "../../lib/util.py") & shared) >= 1
    assert not any(each.code_flags for repo in (shop.root, shop.pay) for each in repo.norn.list())
    shop.pay.write("main.py", "def pay_now():\n    return 2\n")
    assert shop.root.norn.show(shop.retry).code_flags == ["code-changed"]


def test_a_new_note_goes_to_the_project_that_holds_its_links(shop):
    def goes(repo, text, **fields):
        memory = repo.norn.remember(text, **fields).memory
        assert repo.norn.show(memory.id).content == text
        return memory.origin, memory.links

    assert goes(shop.root, "One.", links=["packages/pay/main.py:1"]) == ("packages/pay", ["main.py::pay_now"])
    assert goes(shop.root, "Two: packages/ship/main.py is slow.") == ("packages/ship", ["main.py"])
    assert goes(shop.pay, "Three.", links=["../../lib/util.py"]) == ("the root", ["lib/util.py"])
    assert goes(shop.pay, "Four.", links=["main.py", "../ship/main.py"])[0] == "the root"
    assert goes(shop.pay, "Five.") == ("", [])
    assert (
        "(team of packages/pay)" in shop.root.cli("remember", "Six.", "--link", "packages/pay/main.py").stdout
    )


def test_private_memories_never_cross_projects(shop):
    secret = shop.pay.remember("My own doubt about charges.", scope="private")
    own = shop.root.norn.remember("Mine.", scope="private", links=["packages/pay/main.py"]).memory
    assert not own.origin and "Mine." not in shop.pay.texts()
    assert "doubt" not in str(shop.root.texts()) + shop.root.cli("status").stdout
    for call in (shop.root.norn.show, shop.root.norn.forget):
        with pytest.raises(NornError):
            call(secret)
    shop.pay.norn.forget(secret)
    with pytest.raises(NornError):
        shop.root.norn.restore(secret)


def test_any_id_is_edited_and_judged_from_anywhere(shop):
    norn = shop.ship.norn
    seen = norn.show(shop.retry[:8])
    norn.edit(shop.retry[:8], "A charge is retried twice.", based_on=seen)
    assert shop.pay.norn.show(shop.retry).links == ["main.py::pay_now"]
    assert shop.root.norn.show(shop.retry).content == "A charge is retried twice."
    norn.feedback(shop.tuesday, "wrong", "It is Fridays now.")
    assert "disputed" in shop.root.norn.show(shop.tuesday).flags
    assert len(norn.forget(shop.retry, shop.tuesday, shop.label)) == 3
    assert shop.root.texts() == []
    assert [each.origin for each in norn.restore(shop.retry[:8])] == ["packages/pay"]
    new = norn.remember("A charge is never retried.", replaces=shop.retry[:8]).memory
    assert (new.origin, shop.pay.texts()) == ("packages/pay", [new.content])


def test_a_package_overrides_a_note_from_above_only_for_itself(shop):
    shop.pay.remember("Releases are cut daily.", replaces=shop.tuesday, links=["main.py"])
    assert TUESDAY not in shop.pay.texts()
    assert TUESDAY in shop.root.texts() and TUESDAY in shop.ship.texts()


def test_a_broken_or_linked_package_is_named_and_stops_nothing(shop, tmp_path):
    assert RETRY in shop.root.texts()
    shop.pay.file.write_text("{")
    assert "packages/pay/.norn/memory.json cannot be read" in shop.root.norn.recall("charge").note
    moved = shop.ship.root.rename(tmp_path / "elsewhere")
    (moved / ".norn" / "memory.json").write_text('{"memories": [{"content": "From outside."}]}')
    shop.ship.root.symlink_to(moved)
    assert "From outside." not in shop.root.texts()


def test_a_fresh_clone_reads_all_packages_and_a_purge_reaches_every_copy(shop, tmp_path, home):
    assert shop.root.clone(tmp_path / "clone").texts() == sorted([RETRY, LABEL, TUESDAY])
    note = shop.pay.remember("The zanzibar gateway is flaky.")
    assert all(repo.norn.recall("zanzibar").results for repo in (shop.root, shop.pay))
    shop.root.cli("forget", "--purge", note)
    assert [file for file in home.rglob("*") if file.is_file() and b"zanzibar" in file.read_bytes()] == []


@pytest.mark.parametrize("by", ["label", "link"])
def test_one_project_orders_by_labels_and_links(repo, by):
    for name in ("pay", "ship"):
        repo.write(f"packages/{name}/src/main.py", "x = 1\n")
        repo.write(f"packages/{name}/package.json", "{}")
        place = {"project": name} if by == "label" else {"links": [f"packages/{name}/package.json"]}
        repo.remember(f"To release this package, run {name[::-1]}.", **place)
    repo.remember("To release this package, ask first.")
    for name, other in (("pay", "ship"), ("ship", "pay")):
        texts = [
            text for text, _ in found(Norn(repo.root / "packages" / name / "src"), "release this package")
        ]
        assert name[::-1] in texts[0] and other[::-1] in texts[2]
        told = Norn(repo.root / "packages" / name).run(remind, "How do I release this package?").text
        assert name[::-1] in told and other[::-1] not in told
        in_hand = repo.norn.recall("release this package", Filter(files=(f"packages/{name}/src/main.py",)))
        assert [each.memory.content for each in in_hand.results] == texts


def test_the_briefing_has_the_nearer_notes_first_and_names_the_packages(shop):
    shop.pay.remember("Never log a card number.", pinned=True)
    inside, above = (repo.norn.run(context).text for repo in (shop.pay, shop.root))
    assert 0 < inside.index("card number") < inside.index("from the root) > Releases") and LABEL not in inside
    assert "packages/pay, packages/ship" in above and "card number" not in above
    assert RETRY in shop.root.norn.run(remind, files=["packages/pay/main.py"]).text


def test_a_packages_rule_fires_only_on_its_files_and_the_roots_everywhere(shop):
    rule = {"rule": True, "triggers": ["print(", "$ npm publish"]}
    own, general = shop.pay.remember("No prints here.", **rule), shop.root.remember("No prints.", **rule)

    def fires(repo, path="", command=""):
        firings = repo.norn.run(fired, {path: {1: "print(1)"}} if path else {}, command)
        return {each.memory.id for each in firings}

    assert fires(shop.root, "packages/pay/a.py") == fires(shop.ship, "../pay/a.py") == {own, general}
    assert fires(shop.root, "lib/a.py") == fires(shop.pay, "../ship/a.py") == {general}
    assert fires(shop.pay, command="npm publish") == {own, general}
    assert fires(shop.ship, command="npm publish") == fires(shop.root, command="npm publish") == {general}
    assert own in fires(shop.root, command="cd packages/pay && npm publish")


def test_hooks_in_a_package_tell_of_the_roots_rule_and_stop_for_it(shop):
    shop.root.remember("No prints.", rule=True, triggers=["print(", "$ npm publish"])
    shop.root.write("lib/a.py", "print(1)\n")

    def told(name, **fields):
        event = {"hook_event_name": name, "session_id": "s", "cwd": str(shop.pay.root), **fields}
        return str(Answerer(HookEvent(event, "claude-code"), shop.pay.root, Norn).answer())

    told("SessionStart", source="startup")
    edit = {"file_path": str(shop.root.root / "lib" / "a.py"), "content": "print(1)\n"}
    assert "Rule for ../../lib/a.py:1" in told("PostToolUse", tool_name="Write", tool_input=edit)
    assert "deny" in told("PreToolUse", tool_name="Bash", tool_input={"command": "npm publish"})


def test_the_server_follows_a_cd_as_the_hooks_do(shop, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop.root.root))
    assert ProjectFinder(None).folder(shop.pay.root) == shop.pay.root
    assert ProjectFinder(None).folder(tmp_path) == shop.root.root


@pytest.fixture(params=["root", "ship"])
def anywhere(shop, request):
    """The root, or a package beside the one that a test is about."""
    return getattr(shop, request.param)


def ids(changes):
    return {each.id for each in changes}


def test_status_export_and_diff_cover_the_repository(shop, anywhere):
    new = {shop.pay.remember("Refunds take a week."), shop.root.remember("Branches start with the ticket.")}
    shop.pay.remember("My own doubt about charges.", scope="private")
    shop.pay.norn.forget(shop.retry)
    norn, changed = anywhere.norn, {*new, shop.retry}
    assert ids(norn.status().unshared) == ids(norn.diff()) == changed
    said = anywhere.cli("status").stdout + anywhere.cli("trash").stdout
    assert "(packages/pay) Refunds" in said and RETRY in said and "doubt" not in said
    assert ids(norn.export(shop.retry[:8])) == {shop.retry}
    assert ids(norn.export()) == new and "Refunds" in shop.pay.file.read_text()
    assert "Refunds" not in shop.root.file.read_text() + shop.ship.file.read_text()
    assert not norn.status().unshared and ids(norn.status().uncommitted) == changed
    shop.root.commit()
    assert not norn.diff() and ids(norn.diff("HEAD~..HEAD")) == changed
    assert "In `packages/pay`" in anywhere.cli("diff", "HEAD~", "--format", "markdown").stdout


def test_diff_shows_a_package_that_was_removed(shop):
    shop.root.git("rm", "-rq", "packages/pay")
    assert [(each.action, each.origin) for each in shop.root.norn.diff()] == [("removed", "packages/pay")]


def test_a_broken_package_fails_the_check_and_stops_no_export(shop, anywhere):
    shop.pay.remember("Refunds take a week.")
    note = anywhere.remember("Branches start with the ticket.")
    shop.pay.file.write_text("{")
    assert "packages/pay/.norn/memory.json" in check_files([], anywhere.root).problems[0]
    assert ids(anywhere.norn.export()) == {note}
    assert "packages/pay/.norn/memory.json cannot be read" in str(anywhere.norn.status().notices)


def test_a_root_without_a_project_covers_its_packages(shop):
    shop.root.git("rm", "-rq", ".norn")
    shop.root.commit()
    shop.root.git("clone", ".", "../clone")
    clone = Repo(shop.root.root.with_name("clone"))
    note = clone.remember("Refunds take a week.", links=["packages/pay/main.py"])
    assert ids(clone.norn.export()) == ids(clone.norn.diff()) == {note}
    assert not check_files([], clone.root).problems and not clone.file.exists()


def test_verify_covers_the_repository_with_each_rule_on_its_own_files(shop, anywhere):
    rule = {"rule": True, "triggers": ["print("]}
    own, general = shop.pay.remember("No prints here.", **rule), shop.root.remember("No prints.", **rule)
    shop.pay.remember("My own prints are bad.", scope="private", **rule)
    mine = anywhere.remember("Mind my prints.", scope="private", **rule)
    shop.pay.write("main.py", "def pay_now():\n    print(2)\n")
    shop.ship.write("more.py", "print(3)\n")
    shop.root.norn.export()  # A package's own files then have the trigger.
    report = anywhere.norn.run(verify)
    places = {each.memory.id: {hit.path for hit in each.hits} for each in report.rules}
    assert places.keys() == {own, general, mine} and report.files == sorted({*places[general]})
    assert {(anywhere.root / path).resolve() for path in places[own]} == {shop.pay.root / "main.py"}
    assert places[mine] <= places[general] and [report.touched[0][0]] == [
        f"{p}::pay_now" for p in places[own]
    ]
    assert len(places[general]) == 2 and [memory.id for _, memory in report.touched] == [shop.retry]
    shop.pay.remember("Prints are fine here.", replaces=general, links=["main.py"], rule=False, triggers=[])
    (firing,) = [each for each in anywhere.norn.run(verify).rules if each.memory.id == general]
    assert firing.places == f"{(shop.ship.root / 'more.py').relative_to(anywhere.root)}:1"


def test_review_is_answered_and_undone_from_anywhere(shop, anywhere):
    agent, norn = shop.pay.norn.as_agent("bot"), anywhere.norn
    kept, dropped = (agent.remember(text).memory.id for text in ("Refunds take a week.", "Cards are blue."))
    shop.pay.write("main.py", "def pay_now():\n    return 2\n")
    assert {row.key for row in norn.run(review.review_rows)} == {kept, dropped, shop.retry}
    norn.confirm(kept[:8], shop.retry[:8])
    norn.run(review.drop, [dropped[:8]])
    assert not shop.pay.norn.run(review.review_rows) and "Cards are blue." not in shop.pay.texts()
    shop.pay.remember("My own doubt about charges.", scope="private")
    with pytest.raises(NornError, match="nothing to undo"):
        norn.undo(shop.pay.norn.last_change)
    shop.pay.norn.undo()
    assert ids(norn.undo()) == {dropped} and "Cards are blue." in shop.pay.texts()
    rows = norn.run(review.unshared_rows)
    held = [row for row in rows if row.key == dropped]
    written = norn.run(review.export_rows, [row for row in rows if row not in held], held)
    assert ids(written) == {kept, shop.retry} and ids(norn.status().left_out) == {dropped}


def test_one_commit_hook_shares_every_projects_changes(shop, anywhere):
    anywhere.cli("init", "--hooks")
    shop.pay.remember("Refunds take a week.")
    shop.root.write("lib/a.py", "x = 1\n")
    shop.root.git("add", "lib")
    shop.root.git("commit", "-m", "Add a")
    assert "Refunds" in shop.root.git("show", "HEAD:packages/pay/.norn/memory.json").stdout


@pytest.mark.parametrize("has_driver", [True, False])
def test_one_merge_joins_every_projects_files(shop, has_driver):
    if not has_driver:
        shop.root.git("config", "--remove-section", "merge.norn")
    for branch in ("one", "two"):
        shop.root.git("switch", "-c", branch, "main")
        for each in (shop.root, shop.pay, shop.ship):
            each.norn.tag(
                [getattr(shop, {"pay": "retry", "ship": "label"}.get(each.root.name, "tuesday"))], branch
            )
        shop.root.norn.export()
        shop.root.commit()
    shop.root.git("merge", "one", check=has_driver)
    assert len(shop.root.norn.index().done) == (0 if has_driver else 4)
    assert [each.tags for each in shop.root.norn.list()] == [["one", "two"]] * 3
    assert not check_files([], shop.root.root).problems


def test_a_packages_rule_stops_a_command_at_the_root_only_once_it_is_approved(shop):
    rule = shop.pay.norn.as_agent("bot").remember("Only CI publishes.", rule=True, triggers=["$ npm publish"])

    def is_stopped(session):
        command = {"tool_name": "Bash", "tool_input": {"command": "cd packages/pay && npm publish"}}
        event = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": str(shop.root.root)} | command
        return "deny" in str(Answerer(HookEvent(event, "claude-code"), shop.root.root, Norn).answer())

    assert not is_stopped("before")
    shop.root.norn.export(rule.memory.id)
    shop.root.commit()
    assert is_stopped("after")


def test_a_fresh_clone_reviews_what_was_typed_into_a_packages_page(shop, tmp_path):
    page = shop.pay.file.with_name("MEMORY.md")
    page.write_text(page.read_text() + "\n## Refunds\n\nRefunds take a week.\n")
    shop.root.commit()
    clone = shop.root.clone(tmp_path / "clone")
    ((proposal,),) = [item.memories for item in clone.norn.review("proposed")]
    clone.norn.run(review.drop, [proposal.short_id])
    clone.norn.undo()
    clone.norn.confirm(proposal.short_id)
    assert [each.origin for each in clone.norn.export()] == ["packages/pay"]


def test_a_package_takes_links_from_the_repositorys_root(shop):
    for path in ("packages/pay", "packages/ship"):
        saved = shop.ship.norn.remember(f"Mind the {len(path)} steps.", links=[f"{path}/main.py"])
        assert saved.project == path and [link["path"] for link in saved.memory.record["links"]] == [
            "main.py"
        ]


def test_use_counts_in_the_project_that_has_the_memory(shop, anywhere):
    def unused():
        return {each.id for each in shop.pay.norn.list(Filter(flags=("unused",)))}

    for _ in range(OFTEN_SHOWN):
        shop.pay.norn.as_agent("bot").recall("charge retried")
    assert shop.retry in unused()
    anywhere.norn.as_agent("bot").run(open_memories, [shop.retry])
    assert shop.retry not in unused()


def test_status_anywhere_tells_what_a_renamed_package_left(shop, anywhere):
    note = shop.pay.remember("Refunds take a week.")
    shop.root.git("branch", "before")
    shop.root.git("mv", "packages/pay", "packages/billing")
    shop.root.commit()
    billing = Repo(shop.root.root / "packages" / "billing")
    (gone,) = [each for each in anywhere.norn.run(projects.projects) if not each.exists]
    (notice,) = [each for each in anywhere.norn.run(notices) if "adopt" in each]
    assert notice.endswith(f"left 1 memory; see `norn adopt {gone.key[:8]}` in {billing.root}.")
    billing.norn.run(projects.adopt, gone.key)
    assert ids(anywhere.norn.export()) == {note}
    assert not [each for each in anywhere.norn.run(notices) if "adopt" in each]


def test_a_cloud_machine_refuses_a_note_that_no_project_would_keep(repo, monkeypatch):
    repo.write("app/main.py", "x = 1\n")
    repo.norn.init(repo.root / "app")
    repo.git("rm", "-rq", ".norn")
    repo.commit()
    repo.git("clone", "-q", ".", "../clone")
    monkeypatch.setenv("CLAUDE_CODE_REMOTE", "true")
    agent = Norn(repo.root.with_name("clone")).as_agent("bot")
    with pytest.raises(NornError, match="would be lost"):
        agent.remember(RETRY)
    assert agent.remember(RETRY, links=["app/main.py"]).project == "app"
    assert agent.remember(LABEL, scope="private").memory.scope == "private"
