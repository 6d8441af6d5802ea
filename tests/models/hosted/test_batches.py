from collections import Counter

import pandas as pd
import pytest
from batch_server import BatchServer, stop_after_submitting
from scripted_server import Response, ScriptedServer, completion, failure, prompt_of, scored

import workbench as wb
from workbench.models.hosted import batch_files
from workbench.models.ledger import Ledger

PRICES = {"input_price": 0, "output_price": 2e6}  # a dollar for each output token, in a batch


def all_answered(replies):
    return list(replies["reply"]) == [f"re {prompt}" for prompt in replies["prompt"]]


def test_replies_find_their_requests_at_half_price(ask, spent):
    with BatchServer() as server:
        assert all_answered(ask(server, 20, repeats=2, batch=True, **PRICES))
    assert len(server.batches) == 1 and not server.asked
    assert spent() == pytest.approx(40 * 2 + 2 * 4)  # two probes, at the full price


def test_log_probabilities_come_through_a_batch(ask):
    with BatchServer(lambda body: scored({"Yes": 0.7, "No": 0.2}), logprobs=True) as server:
        replies = ask(server, options=("No", "Yes"), batch=True)
    assert list(replies["probabilities"][0]) == pytest.approx([0.2, 0.7])


@pytest.mark.parametrize(("limit", "value"), [("MOST_REQUESTS", 7), ("MOST_BYTES", 1500)])
def test_batches_are_split_within_the_limits(ask, monkeypatch, limit, value):
    assert (batch_files.MOST_REQUESTS, batch_files.MOST_BYTES) == (50_000, 200 * 10**6)
    monkeypatch.setattr(batch_files, limit, value)
    with BatchServer() as server:
        assert all_answered(ask(server, 20, batch=True))
    inputs = [server.files[batch["input_file_id"]] for batch in server.batches.values()]
    sizes = [len(data if limit == "MOST_BYTES" else data.splitlines()) for data in inputs]
    assert len(sizes) == 3 and max(sizes) <= value


@pytest.mark.parametrize("batch", [True, False])
def test_a_restart_resumes_by_id_even_with_batch_mode_off(ask, batch):
    with BatchServer() as server:
        stop_after_submitting(ask, server, 10)
        assert all_answered(ask(server, 10, batch=batch))
    assert len(server.batches) == 1 and not server.asked


def test_a_restart_with_other_requests_buys_only_the_new_and_keeps_the_old(ask):
    table = pd.DataFrame({"prompt": list("abcdef"), "system": ["Be brief.", None] * 3})
    table["options"] = [["No", "Yes"], [], []] * 2
    table["max_tokens"] = [5, 6, 7] * 2
    table["history"] = [[{"role": role, "content": "Hi"} for role in ("user", "assistant")]] * 6
    with BatchServer() as server:
        stop_after_submitting(ask, server, table[:4], repeats=2)
        assert all_answered(ask(server, table[3:], repeats=2, batch=True))
        assert all_answered(ask(server, table, repeats=2, batch=True))
    assert sorted(server.bought) == sorted("abcdef" * 2)


@pytest.mark.parametrize("dies_at", ["batch id", "batch closed"])
def test_dying_just_before_a_note_buys_and_counts_nothing_twice(ask, spent, monkeypatch, dies_at):
    real_note = Ledger.note

    def note(self, kind, content):
        if kind == dies_at:
            raise OSError("died")
        real_note(self, kind, content)

    with BatchServer() as server:
        with monkeypatch.context() as patch, pytest.raises(OSError, match="died"):
            patch.setattr(Ledger, "note", note)
            ask(server, 10, batch=True, **PRICES)
        assert all_answered(ask(server, 11, batch=True, **PRICES))
    assert len(server.bought) == 11
    assert spent() == pytest.approx(11 * 2 + 2 * 4)


def test_an_intent_that_never_became_a_batch_is_submitted_afresh(ask, spent, monkeypatch):
    with BatchServer() as server:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr("workbench.models.hosted.batch_api.BatchApi.create", lambda *_: 1 / 0)
            ask(server, 10, batch=True, **PRICES)
        assert all_answered(ask(server, 10, batch=True, **PRICES))
    assert spent() == pytest.approx(10 * 2 + 2 * 4)


@pytest.mark.parametrize("response", [Response(drop=True), failure(500), Response(body=b"{")])
def test_a_submission_whose_answer_is_lost_is_not_repeated(ask, response):
    with BatchServer() as server:
        server.on_create = lambda batch: response
        assert all_answered(ask(server, batch=True))
    assert len(server.batches) == 1


@pytest.mark.parametrize("status", ["expired", "cancelled", "completed"])
def test_a_partial_batch_is_merged_and_only_the_rest_is_asked_again(ask, status):
    with BatchServer() as server:
        server.status, server.done_share = status, 0.6
        with pytest.warns(UserWarning, match=status):
            replies = ask(server, 10, batch=True)
        assert Counter(replies["status"]) == {"ok": 6, "error": 4}
        server.status, server.done_share = "completed", 1.0
        assert all_answered(ask(server, 10, batch=True))
    assert len(server.bought) == 10


def test_the_error_file_gives_each_line_its_status(ask):
    lines = {"a": "Yes", "b": failure(400, code="content_filter"), "c": failure(500, "Broke.")}
    with BatchServer(lambda body: lines[prompt_of(body)]) as server, pytest.warns(match="Broke"):
        assert list(ask(server, list(lines), batch=True)["status"]) == ["ok", "filtered", "error"]


def test_a_failed_batch_stops_the_run_with_its_cause_and_costs_nothing(ask, spent):
    with BatchServer() as server:
        errors = {"data": [{"code": "invalid_model", "message": "Not for batches."}]}
        server.on_create = lambda batch: batch.update(status="failed", errors=errors)
        with pytest.raises(wb.RunError, match="Not for batches"):
            ask(server, batch=True, **PRICES)
        assert spent() == pytest.approx(4)
        server.on_create = lambda batch: None
        assert all_answered(ask(server, batch=True, **PRICES))


def test_batches_shrink_and_take_turns_when_the_accounts_queue_is_small(ask):
    with BatchServer() as server:
        server.queue_limit = 6
        assert all_answered(ask(server, 20, batch=True))
    assert len(server.bought) == 20


def test_a_batch_that_the_key_cannot_see_is_not_bought_again(ask):
    with BatchServer() as server:
        stop_after_submitting(ask, server)
        server.on_poll = lambda batch: failure(404)
        with pytest.raises(wb.RunError, match="does not know the batch batch-0"):
            ask(server, batch=True)
    assert len(server.batches) == 1


def test_the_cap_counts_open_batches(ask, spent):
    settings = {"max_tokens": 10, "spending_cap": 200, **PRICES}
    with BatchServer(lambda body: completion("Yes", usage=(10, 10))) as server:
        stop_after_submitting(ask, server, 100, **settings)
        assert spent() == pytest.approx(4 + 190)
        with pytest.raises(wb.RunError, match="spending cap"):
            ask(server, ["something else"], **settings)
        with pytest.raises(wb.RunError, match="spending cap"):
            ask(server, 100, batch=True, **settings)
    assert len(server.bought) == 19 and not server.asked


def test_under_a_cap_batches_go_in_waves_as_money_comes_back(ask):
    with BatchServer() as server:
        assert all_answered(ask(server, 40, batch=True, max_tokens=10, spending_cap=150, **PRICES))
    assert len(server.batches) > 2


def test_a_server_without_batches_says_so(ask):
    with ScriptedServer() as server, pytest.raises(wb.RunError, match="Set batch to false"):
        ask(server, batch=True)


def test_an_azure_deployment_that_takes_only_batches(ask):
    with BatchServer() as server:
        server.answer_probe = lambda body: failure(400, code="OperationNotSupported")
        with pytest.warns(UserWarning, match="takes no live requests"):
            replies = ask(server, batch=True, base_url=server.origin, api_version="2024-10-21")
    assert all_answered(replies)
    assert server.batches["batch-0"]["endpoint"] == "/chat/completions"


def test_azure_refusing_a_batch_at_once_makes_batches_shrink_and_take_turns(ask, spent):
    def fail_fast(batch):
        if batch["status"] == "failed":
            del server.batches[batch["id"]]
            return failure(400, "Enqueued token limit reached.", code="token_limit_exceeded")

    with BatchServer() as server:
        server.queue_limit, server.on_create = 6, fail_fast
        assert all_answered(ask(server, 20, batch=True, **PRICES))
        assert len(server.bought) == 20 and spent() == pytest.approx(20 * 2 + 4)
        server.queue_limit = 0
        with pytest.raises(wb.RunError, match=r"queue.*is full"):
            ask(server, 24, batch=True)


def test_a_schema_goes_into_a_batch_and_is_recovered_from_its_file(ask):
    table = pd.DataFrame({"prompt": ["a", "b"], "schema": '{"type": "object"}'})
    with BatchServer(schemas=True) as server:
        stop_after_submitting(ask, server, table)
        ask(server, table[:1], batch=True)
        assert all_answered(ask(server, table, batch=True))
    [batch] = server.batches.values()
    assert all(line["body"]["response_format"]["json_schema"] for line in server.lines(batch))


def test_a_large_run_tries_a_small_batch_before_buying_the_rest(ask):
    with BatchServer(lambda body: "") as server:
        with pytest.raises(wb.RunError, match="were empty"):
            ask(server, 1200, batch=True)
        assert len(server.bought) == 100
        server.script = lambda body: f"re {prompt_of(body)}"
        assert all_answered(ask(server, 1200, batch=True))
    assert [len(server.lines(batch)) for batch in server.batches.values()] == [100, 100, 1100]


def test_reasoning_that_first_shows_in_a_batch_gets_room_in_the_next_run(ask):
    def script(body):
        return "Yes" if body["max_tokens"] > 8 else completion(None, finish="length")

    table = pd.DataFrame({"prompt": ["a"], "max_tokens": 8})
    with BatchServer(script) as server:
        with pytest.warns(match="next run leaves room"):
            ask(server, table, batch=True)
        with pytest.warns(match="25,000"):
            assert list(ask(server, table, batch=True)["reply"]) == ["Yes"]
