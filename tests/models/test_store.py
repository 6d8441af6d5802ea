import dataclasses
import signal
import sqlite3
import sys
from contextlib import closing

import pytest
from models.fakes import HOSTED, design, fake_reply, query, start

from workbench import InputError, ask
from workbench.models.exchange import Reply, Request
from workbench.models.keys import model_settings
from workbench.models.ledger import Ledger
from workbench.models.store import Store

SETTINGS = model_settings(HOSTED, None)
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def test_a_row_leads_to_its_request_and_raw_response(fake_backend, tmp_path):
    row = ask(design(), HOSTED, tmp_path).iloc[3]
    assert query(
        tmp_path,
        "SELECT prompt, context, raw, version, cost FROM replies JOIN responses USING (id) "
        f"JOIN requests ON requests.id = request WHERE key = x'{row.reply_key}'",
    ) == [(row.prompt, '{"options":["Yes","No"]}', f'{{"echo": "{row.prompt}"}}', "fake-1", 0.25)]


def test_rows_cannot_be_changed_deleted_or_replaced(fake_backend, tmp_path):
    ask(design(), HOSTED, tmp_path)
    before = query(tmp_path, "SELECT * FROM replies JOIN responses USING (id)")
    with closing(sqlite3.connect(tmp_path / "responses.sqlite", isolation_level=None)) as database:
        for table in ("models", "requests", "replies", "responses"):
            for statement in (f"DELETE FROM {table}", f"UPDATE {table} SET id = id + 100"):
                with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                    database.execute(statement)
        database.execute("REPLACE INTO responses VALUES (1, 'other')")
        database.execute(
            "REPLACE INTO replies (key, model, request, repeat, status, asked_at) "
            "SELECT key, model, request, repeat, 'refused', 0 FROM replies"
        )
    assert query(tmp_path, "SELECT * FROM replies JOIN responses USING (id)") == before


def test_spending_counts_replies_once_and_notes_under_any_settings(tmp_path):
    request = Request("Hello")
    with Store(tmp_path, write=True) as store:
        ledger = Ledger(store, SETTINGS)
        assert ledger.spent() == 0
        ledger.keep([(request, Reply("error", cost=1.0))])
        ledger.keep([(request, fake_reply(request))] * 2)
        ledger.note("probe", {"cost": 0.5})
        ledger.note("probe", {"found": True})
        assert ledger.spent() == 1.75
        assert ledger.notes("probe") == [{"cost": 0.5}, {"found": True}]
        warmer = Ledger(store, model_settings(dataclasses.replace(HOSTED, temperature=1), None))
        other = Ledger(store, model_settings(dataclasses.replace(HOSTED, name="b"), None))
        assert (warmer.spent(), warmer.notes("probe"), other.spent()) == (1.75, [], 0)


def test_an_interruption_in_the_middle_of_a_write_loses_nothing(tmp_path, monkeypatch):
    with Store(tmp_path, write=True) as store:
        add = store.add_reply

        def interrupted(*arguments):
            add(*arguments)
            monkeypatch.setattr(store, "add_reply", add)
            raise KeyboardInterrupt

        monkeypatch.setattr(store, "add_reply", interrupted)
        with pytest.raises(KeyboardInterrupt):
            Ledger(store, SETTINGS).keep((Request(p), Reply("ok", p)) for p in "ab")
    assert query(tmp_path, "SELECT text FROM replies") == [("a",), ("b",)]


def test_odd_text_is_kept(fake_backend, tmp_path):
    text = "'); DROP TABLE replies; -- \0 naïve 😀"
    fake_backend.reply = lambda request: Reply("ok", f"{text}\ud83d")
    assert ask(design(1), HOSTED, tmp_path / "a ?#% é").reply[0] == f"{text}\ufffd"


def test_a_store_may_be_named_by_its_file(fake_backend, tmp_path):
    ask(design(1), HOSTED, tmp_path / "mine.sqlite")
    (tmp_path / "mine.sqlite").rename(tmp_path / "moved.db")
    ask(design(1), HOSTED, str(tmp_path / "moved.db"))
    assert len(fake_backend.asked) == 2


def _run_sql(path, statement):
    with closing(sqlite3.connect(path)) as database:
        database.execute(statement)


def _other_database(path):
    path.unlink()
    _run_sql(path, "CREATE TABLE patients (name)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("x"), "not a response store"),
        (lambda path: path.write_text("case,reply\n" * 500), "not a response store"),
        (_other_database, "not a response store"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:8192].ljust(2**17, b"x")), "damaged"),
        (lambda path: _run_sql(path, "PRAGMA user_version = 99"), "format 99.*Upgrade"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_left_alone(fake_backend, tmp_path, spoil, message):
    ask(design(1), HOSTED, tmp_path)
    path = tmp_path / "responses.sqlite"
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=f"responses.sqlite: .*{message}"):
        ask(design(2), HOSTED, tmp_path)
    assert path.read_bytes() == before
    assert len(fake_backend.asked) == 2


def test_a_store_in_a_read_only_folder_replays(fake_backend, tmp_path, monkeypatch):
    ask(design(), HOSTED, tmp_path)
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not bind root
    with Store(tmp_path) as store:
        assert store.select("SELECT count(*) FROM replies") == [(6,)]
        assert not list(tmp_path.glob("*-shm"))


@posix
def test_kill_9_loses_only_the_request_in_flight(fake_backend, tmp_path):
    with start(f"ask_aloud({str(tmp_path)!r}, 500, pause=0.001)") as child:
        bought = [child.stdout.readline() for _ in range(50)]
        child.kill()
        bought += child.stdout.readlines()
    assert child.returncode == -signal.SIGKILL
    assert (ask(design(500), HOSTED, tmp_path).status == "ok").all()
    assert len(bought) + len(fake_backend.asked) in (1000, 1001)
    assert query(tmp_path, "PRAGMA integrity_check") == [("ok",)]


@posix
def test_a_full_disk_stops_the_run_and_loses_nothing_stored(fake_backend, tmp_path):
    out, err = start(
        "import resource\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))\n"
        f"ask_aloud({str(tmp_path)!r}, 100)"
    ).communicate()
    assert "RunError" in err and "disk is full" in err and "sqlite3." not in err
    stored = len(out.splitlines()) - 1
    assert 0 < stored < 199
    assert (ask(design(100), HOSTED, tmp_path).status == "ok").all()
    assert len(fake_backend.asked) == 200 - stored
    assert query(tmp_path, "PRAGMA integrity_check") == [("ok",)]


def test_a_second_run_waits_and_buys_only_the_rest(fake_backend, tmp_path):
    held = f"ask_aloud({str(tmp_path)!r}, 3, before=lambda request: sys.stdin.read())"
    with start(held, stdin=-1) as first:
        assert first.stdout.readline()
        with start(f"ask_aloud({str(tmp_path)!r}, 4)") as second:
            message = second.stderr.readline()
            ask(design(1), dataclasses.replace(HOSTED, name="not held up"), tmp_path)
            first.stdin.close()
            assert "Another run is asking fake" in message
            assert second.stdout.read().splitlines() == list(design(4).prompt[6:])
    assert (first.returncode, second.returncode) == (0, 0)


def test_many_runs_can_create_one_store_at_once(tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    def add(name):
        with Store(tmp_path / "new", write=True) as store:
            return store.add_model(model_settings(dataclasses.replace(HOSTED, name=name), None))

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(add, "abcdef")) == [1, 2, 3, 4, 5, 6]
