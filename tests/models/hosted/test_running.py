import asyncio
import time
from collections import Counter
from email.utils import formatdate
from itertools import count

import pytest
from scipy import stats
from scripted_server import Response, ScriptedServer, completion, failure, prompt_of

import workbench as wb
from workbench.models.hosted import sender
from workbench.models.hosted.failures import retry_after
from workbench.models.hosted.sender import ATTEMPTS
from workbench.models.hosted.throttle import Throttle

GEMINI_MINUTE = "You exceeded your current quota: GenerateRequestsPerMinutePerProject"
STOPS = [
    (failure(401, "Incorrect API key provided"), "refused the API key.*api_key_env"),
    (Response(400, [{"error": {"message": "API key not valid."}}]), "refused the API key"),
    (failure(404, "No such thing.", code="model_not_found"), 'knows no model "scripted"'),
    (failure(400, "scripted is not a valid model ID"), "knows no model"),
    (failure(429, "Check your plan.", code="insufficient_quota"), "quota.*Add credit"),
    (failure(429, GEMINI_MINUTE.replace("Minute", "Day")), "quota.*is spent"),
    (failure(402, "Top up."), "quota.*Add credit"),
    (failure(400, "Your credit balance is too low"), "quota.*Add credit"),
]
PASSING_FAULTS = [
    failure(429, GEMINI_MINUTE),
    *(failure(status) for status in (408, 409, 500, 503)),
    Response(502, b"<html>Bad gateway</html>"),
    Response(drop=True),
    Response(drop=True, body=b"not HTTP\r\n\r\n"),
    Response(drop=True, body=b'HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{"choices'),
    Response(body=b"not gzip", headers={"content-encoding": "gzip"}),
    Response(body=completion("late"), delay=5),
    *(Response(body=body) for body in (b"", b'{"choices": [{"mess', [], {"choices": []})),
    Response(body={"error": {"code": 502, "message": "The provider failed."}}),
]


def slowly(seconds):
    return Response(body=completion("Yes"), delay=seconds)


@pytest.mark.parametrize(("response", "words"), STOPS)
def test_a_bad_key_unknown_model_or_spent_quota_stops_at_the_first_call(ask, response, words):
    with ScriptedServer(lambda body: response, script_probes=True) as server:
        with pytest.raises(wb.RunError, match=words):
            ask(server, 100)
        assert len(server.calls) == 1


def test_quota_spent_midway_keeps_progress_and_the_next_run_finishes(ask, select):
    calls = count()
    with ScriptedServer(lambda body: slowly(0.01) if next(calls) < 50 else STOPS[4][0]) as server:
        with pytest.raises(wb.RunError, match="quota"):
            ask(server, 200, concurrency=8)
        assert select("SELECT status FROM replies") == ["ok"] * 50
        before = len(server.asked)
        server.script = lambda body: "Yes"
        ask(server, 200)
    assert before <= 50 + 2 * 8 and len(server.asked) - before == 150


def test_a_server_that_is_not_there_stops_the_run(ask):
    with ScriptedServer() as server:
        pass
    with pytest.raises(wb.RunError, match=r"not answering.*server is up"):
        ask(server, 1000)


def test_a_server_that_goes_down_midway_stops_the_run_without_grinding_on(ask, select):
    calls = count()
    with ScriptedServer(
        lambda body: "Yes" if next(calls) < 20 else failure(503), script_probes=True
    ) as server:
        with pytest.raises(wb.RunError, match="not answering"):
            ask(server, 5000, concurrency=4)
        assert len(server.calls) <= 20 + 15 * ATTEMPTS
    assert Counter(select("SELECT status FROM replies"))["ok"] == 19


def test_a_server_that_rejects_every_request_stops_the_run(ask):
    with ScriptedServer(lambda body: failure(400, "No system role.")) as server:
        with pytest.raises(wb.RunError, match="No system role"):
            ask(server, 5000, concurrency=4)
        assert len(server.asked) < 120


def test_each_passing_fault_is_retried(ask):
    faults = dict(enumerate(PASSING_FAULTS))
    with ScriptedServer(lambda body: faults.pop(int(prompt_of(body)), "Yes")) as server:
        replies = ask(server, [str(number) for number in faults], timeout=1.5)
    assert set(replies["reply"]) == {"Yes"} and not faults


def test_a_lasting_failure_has_one_layer_of_retries_and_is_asked_again_next_run(ask):
    with ScriptedServer(lambda body: failure(500) if "1" in prompt_of(body) else "Yes") as server:
        with pytest.warns(UserWarning, match="HTTP 500"):
            assert list(ask(server)["status"]) == ["ok", "error", "ok"]
        assert len(server.asked) == 2 + ATTEMPTS
        server.script = lambda body: "Yes"
        assert set(ask(server)["status"]) == {"ok"}
        assert len(server.asked) == 3 + ATTEMPTS


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "600"}, 600),
        ({"retry-after": "0.5"}, 0.5),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": formatdate(1300, usegmt=True), "date": formatdate(1000)}, 300),
        ({"retry-after": formatdate(1000, usegmt=True)}, 0),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "inf"}, None),
        ({}, None),
    ],
)
def test_retry_after_in_each_form(headers, seconds):
    assert retry_after(headers) == seconds


def test_a_retry_after_of_ten_minutes_is_waited_out_by_every_request(ask, monkeypatch):
    skipped, real_sleep = [], asyncio.sleep

    async def sleep(seconds):
        skipped.append(seconds)
        await real_sleep(0)

    def now():
        return time.monotonic() + sum(skipped)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    monkeypatch.setattr("workbench.models.hosted.throttle.monotonic", now)
    times = []

    def script(body):
        times.append(now())
        return failure(429, headers={"retry-after": "600"}) if len(times) == 1 else "Yes"

    with ScriptedServer(script) as server:
        assert set(ask(server, concurrency=1)["status"]) == {"ok"}
    assert 600 <= times[1] - times[0] < 660


def test_concurrency_starts_at_32_and_grows_to_the_users_limit():
    throttle = Throttle(wb.Model("m", base_url="http://127.0.0.1:1", concurrency=100))
    assert throttle.window == 32
    for _ in range(1000):
        throttle.grow()
    assert throttle.window == 100
    sent_at = time.monotonic()
    for _ in range(50):  # one overload, reported by many requests
        throttle.shrink(sent_at)
    assert throttle.window == 70


def test_the_server_sees_more_than_32_at_once_but_never_more_than_the_limit(ask):
    with ScriptedServer(lambda body: slowly(0.5)) as server:
        ask(server, 150, concurrency=40)
    assert 32 < server.most_active <= 40


def test_concurrency_falls_to_what_the_server_allows(ask):
    with ScriptedServer(lambda body: failure(429) if server.active > 4 else slowly(0.02)) as server:
        assert set(ask(server, 200)["status"]) == {"ok"}
    assert len(server.asked) < 350


@pytest.mark.parametrize("budget", [{"requests_per_minute": 1200}, {"tokens_per_minute": 24_000}])
def test_budgets_space_the_requests_out(ask, budget):
    with ScriptedServer() as server:
        start = time.monotonic()
        ask(server, 10, max_tokens=10, **budget)  # each is reckoned at 20 tokens
    assert server.calls[-1].time - start >= 10 * 0.05


def test_the_order_is_shuffled_and_the_same_every_time(ask):
    orders = []
    for step in (1, -1):
        with ScriptedServer() as server:
            ask(server, [str(number) for number in range(150)][::step], concurrency=1)
        orders.append([int(prompt_of(body)) for body in server.asked])
    assert orders[0] == orders[1]
    assert stats.spearmanr(orders[0], range(150)).pvalue > 0.01


def test_it_works_while_an_event_loop_is_running(ask):
    async def cell():
        return ask(server)

    with ScriptedServer() as server:
        assert set(asyncio.run(cell())["status"]) == {"ok"}


@pytest.mark.parametrize(
    "response", [failure(403, "Blocked."), failure(400, "Bad input: 'has insufficient funds'")]
)
def test_one_prompts_failure_is_not_taken_for_the_accounts(ask, response):
    server = ScriptedServer(lambda body: response if "1" in prompt_of(body) else "Yes")
    with server, pytest.warns(UserWarning, match="1 of 3"):
        assert list(ask(server)["status"]) == ["ok", "error", "ok"]


def test_credit_that_ends_midway_with_a_400_still_stops_the_run(ask, select):
    calls = count()
    with ScriptedServer(
        lambda body: "Yes" if next(calls) < 6 else STOPS[7][0], script_probes=True
    ) as server:
        with pytest.raises(wb.RunError, match="Add credit"):
            ask(server, 200, concurrency=4)
        assert len(server.calls) <= 6 + 2 * 4
    assert select("SELECT status FROM replies") == ["ok"] * 5


def test_a_throttled_probe_says_so_and_tries_again_soon(ask, monkeypatch, caplog):
    waits, real_sleep, calls = [], asyncio.sleep, count()

    async def sleep(seconds):
        waits.append(seconds)
        await real_sleep(0)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    monkeypatch.setattr(sender, "_LONGEST_BACKOFF", 60)
    with ScriptedServer(
        lambda body: failure(429) if next(calls) < 20 else "Yes", script_probes=True
    ) as server:
        assert set(ask(server)["status"]) == {"ok"}
    assert max(waits) == 4 and caplog.text.count("rate-limited") == 1
