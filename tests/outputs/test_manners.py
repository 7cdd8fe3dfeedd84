"""How sinks treat a receiver: its pace, its refusals, and what it wants to hear of."""

import json
import time
from contextlib import closing
from email.utils import formatdate
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.commands import cli
from polar_stream.outputs.sinks import deliveries, http
from polar_stream.outputs.sinks.http import retry_after
from polar_stream.outputs.sinks.sink import Sink
from polar_stream.store.privacy.erasure import forget_named
from polar_stream.store.store import Store
from polar_stream.store.tables.alerts import Alerts
from tests.support import bots, reading, spam, status, watch


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(deliveries, "FIRST_WAIT", 0.01)


def gaps(receiver):
    return [later - earlier for earlier, later in pairwise(receiver.times)]


def refusing(receiver, word):
    receiver.answer = lambda message: (400, {}) if word in json.dumps(message) else None
    return f"{receiver.url}#reveal&per_minute=0&name=hook"


def test_a_webhook_gets_one_message_a_second_across_runs(run, receiver):
    run(bots(2), receiver.url)
    run(bots(1, 2), receiver.url)
    assert len(receiver.messages) == 3
    assert min(gaps(receiver)) >= 1


def test_more_than_a_minute_of_alerts_is_one_digest(run, folder, receiver):
    watch(folder, bots(7))
    run([], f"{receiver.url}#per_second=0.1")
    assert [message["firing"] for message in receiver.messages] == [{"repetition": 7}]


def test_retry_after_is_obeyed_at_a_runs_end_and_by_the_next_run(run, folder, receiver, monkeypatch):
    answers = iter([(429, {"Retry-After": "1"}), None, (503, {"Retry-After": "600"})])
    receiver.answer = lambda _: next(answers)
    monkeypatch.setenv("POLAR_STREAM_RETRY_SECONDS", "2")
    assert "HTTP 503" in run(bots(2), f"{receiver.url}#per_minute=0", code=1).err
    monkeypatch.setenv("POLAR_STREAM_RETRY_SECONDS", "1")
    assert "HTTP 503" in run([], f"{receiver.url}#per_minute=0", code=1).err
    assert receiver.arrived == 3 and gaps(receiver)[0] >= 1
    assert status(folder)["counts"]["outbox"] == 1


def test_retry_after_is_a_number_or_a_date():
    assert list(map(retry_after, ["3", "0.25", "-1", "nan", "soon", "", formatdate(0)])) == [3, 0.25, 0, 0, 0, 0, 0]
    assert retry_after(formatdate(time.time() + 100, usegmt=True)) == pytest.approx(100, abs=10)


@given(st.text() | st.from_regex(r"\w{3}, \d{1,3} Jan \d{1,12} \d\d:\d\d:\d\d [+-]\d{1,9}", fullmatch=True))
def test_any_retry_after_is_borne(header):
    assert retry_after(header) >= 0


def test_an_answer_that_trickles_in_is_given_up(run, receiver, monkeypatch):
    monkeypatch.setattr(http, "SEND_SECONDS", 0.3)
    monkeypatch.setenv("POLAR_STREAM_RETRY_SECONDS", "1")
    receiver.trickles = True
    assert "no answer within 0.3 s" in run(bots(1), receiver.url, code=1).err


def test_a_refused_message_is_set_aside_and_sent_again_as_it_then_stands(run, state, receiver):
    sink = refusing(receiver, "bot0")
    assert "set aside" in run(bots(3), sink, state=state).err
    assert sorted(message["author"] for message in receiver.messages) == ["bot1", "bot2"] and receiver.refused == 3
    shown = status(state)
    (aside,) = shown["set_aside"]
    assert shown["sinks"] == [{"name": "hook", "undelivered": 0, "set_aside": 1, "error": None}]
    assert aside["error"] == "HTTP 400" and aside["alert"] in cli("status", "--state", state).out

    cli("resend", "--state", state)
    run([], sink, state=state)  # refused again, and kept
    assert receiver.refused == 6 and [one["resending"] for one in status(state)["set_aside"]] == [False]

    receiver.answer = lambda _: None
    cli("dismiss", aside["alert"], "--state", state)
    assert "not set aside" in cli("resend", "al0", "--state", state, code=1).err
    assert "no sink" in cli("resend", "--sink", "hoko", "--state", state, code=1).err
    cli("resend", aside["alert"], "--sink", "hook", "--state", state)
    run([], sink, state=state)
    assert [(m["id"], m["status"]) for m in receiver.messages[2:]] == [(aside["alert"], "resolved")] * 2
    assert not status(state)["set_aside"]


def test_what_is_set_aside_goes_with_its_author_or_when_dropped(run, folder, receiver):
    run(bots(2), refusing(receiver, "bot"))
    cli("forget", "bot0", "--state", folder)
    assert [one["alert"] for one in status(folder)["set_aside"]] == [cli("alerts", "--state", folder).lines[0]["id"]]
    cli("resend", "--drop", "--state", folder)
    assert not status(folder)["set_aside"]


def test_refused_digests_are_set_aside_too(run, folder, receiver):
    run(bots(1), "off")
    sink = refusing(receiver, '"digest"').replace("per_minute=0", "per_minute=1&per_second=0")
    run(bots(3, 1), sink)
    with reading(folder) as transaction:
        assert transaction.set_aside.by_sink() == {"hook": 3}
    receiver.answer = lambda _: None
    cli("resend", "--state", folder)
    run([], sink)
    assert [message["type"] for message in receiver.messages] == ["alert", "digest", "alert", "alert"]


def test_a_refusal_fails_a_run_whose_store_is_temporary(run, receiver):
    assert "refused by hook" in run(bots(1), refusing(receiver, "bot"), state=None, code=1).err


def test_a_sink_passes_over_what_it_does_not_take_in_one_reading(run, folder, tmp_path, monkeypatch):
    watch(folder, bots(7))
    readings, next_queued = [], Alerts.next_queued
    monkeypatch.setattr(Alerts, "next_queued", lambda *given: readings.append(given) or next_queued(*given))
    monkeypatch.setattr(Sink, "takes", lambda _, alert: alert.account in ("bot4", "bot5"))
    assert sorted(line["author"] for line in run([], "-#reveal").lines) == ["bot4", "bot5"]
    assert len(readings) <= 4 and status(folder)["counts"]["outbox"] == 0


def test_a_sink_takes_only_its_axes_and_kinds(run, folder, tmp_path):
    wishes = ["axes=repetition", "axes=sentiment", "kinds=urgent,group", "axes=sentiment,repetition&kinds=level"]
    sinks = [f"{tmp_path}/{number}.jsonl#{wish}" for number, wish in enumerate(wishes)]
    run(spam("early"), "off")
    run(bots(2), *sinks)
    assert [len((tmp_path / f"{number}.jsonl").read_text().splitlines()) for number in range(4)] == [3, 0, 0, 3]
    assert status(folder)["counts"]["outbox"] == 0
    assert "'repetiton', but the store's are repetition" in run([], "-#axes=repetiton", code=1).err


@pytest.mark.parametrize("answer", [403, 500])
def test_messages_that_always_fail_are_set_aside_once_later_ones_pass(run, folder, receiver, monkeypatch, answer):
    monkeypatch.setattr(deliveries, "LONGEST_WAIT", 0.01)
    for number in range(6):
        watch(folder, bots(1, number))
    receiver.answer = lambda message: (answer, {}) if message["author"] in ("bot0", "bot1") else None
    sink = f"{receiver.url}#reveal&per_minute=0&per_second=0&name=hook"
    run([], sink)
    assert [message["author"] for message in receiver.messages] == ["bot2", "bot3", "bot4", "bot5"]
    assert status(folder)["sinks"] == [{"name": "hook", "undelivered": 0, "set_aside": 2, "error": None}]
    cli("resend", "--state", folder)
    assert f"(HTTP {answer}), so it is set aside" in run([], sink).err
    receiver.answer = lambda _: None
    cli("resend", "--state", folder)
    run([], sink)
    assert sorted(message["author"] for message in receiver.messages) == [f"bot{number}" for number in range(6)]


@pytest.mark.parametrize("failures", [20, 21])
def test_an_outage_sets_nothing_aside_and_keeps_each_alerts_order(run, folder, receiver, monkeypatch, failures):
    monkeypatch.setattr(deliveries, "LONGEST_WAIT", 0.01)
    watch(folder, bots(3))
    ids = [line["id"] for line in cli("alerts", "--state", folder).lines]
    cli("dismiss", *ids, "--state", folder)
    answers = iter([(500, {})] * failures)
    receiver.answer = lambda _: next(answers, None)
    run([], f"{receiver.url}#per_minute=0&per_second=0")
    assert [[m["status"] for m in receiver.messages if m["id"] == id] for id in ids] == [["firing", "resolved"]] * 3
    assert not status(folder)["set_aside"]


@pytest.mark.parametrize("failures", [3, 8, 9])
def test_one_lucky_message_in_an_outage_sets_nothing_aside(run, folder, receiver, monkeypatch, failures):
    monkeypatch.setattr(deliveries, "LONGEST_WAIT", 0.01)
    watch(folder, bots(3))
    answers = iter([(500, {})] * 6 + [None] + [(500, {})] * failures)
    receiver.answer = lambda _: next(answers, None)
    run([], f"{receiver.url}#per_minute=0&per_second=0")
    assert len(receiver.messages) == 3 and not status(folder)["set_aside"]


def test_failures_of_a_forgotten_alert_do_not_count_against_the_next(run, folder, receiver, monkeypatch):
    monkeypatch.setattr(deliveries, "LONGEST_WAIT", 0.01)
    for number in range(4):
        watch(folder, bots(1, number))
    answers = iter([(500, {})] * 6 + [None] + [(500, {})] * 3 + [None] + [(500, {})] * 3)

    def answer(_):
        if len(receiver.requests) == 1 and receiver.refused == 9:  # as bot0's is overtaken a second time
            with closing(Store(folder)) as store, store.write() as transaction:
                forget_named(transaction, ["bot0"], "ada")
        return next(answers, None)

    receiver.answer = answer
    run([], f"{receiver.url}#reveal&per_minute=0&per_second=0")
    assert [message["author"] for message in receiver.messages] == ["bot1", "bot2", "bot3"]
    assert not status(folder)["set_aside"]
