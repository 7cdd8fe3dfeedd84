import json
import os
import ssl
import time
import uuid
from contextlib import closing
from threading import Event

import pytest
import trustme
from faust.transport.drivers.aiokafka import Consumer

from harness.commands import OLD_BROKER, cli, producer, wait_for, write_posts
from polar_stream import PolarError, Settings
from polar_stream.feeds.batch import BATCH_RECORDS
from polar_stream.feeds.kafka.faust_driver import bundle
from polar_stream.feeds.kafka.options import Consuming, consumer_options, producer_config
from polar_stream.feeds.kafka.start import Log, beginnings, out_of_range
from polar_stream.feeds.kafka.topic import Topic
from polar_stream.feeds.sources import Sources
from polar_stream.store.store import Store
from tests.pipeline import gateway
from tests.pipeline.gateway import Gateway
from tests.support import FLAGS, chatter, counts, send, status, watch, watching, without

mock_only = pytest.mark.skipif(bool(os.environ.get("POLAR_TEST_KAFKA")), reason="relies on the mock cluster's ways")


def options(**given):
    """A new group each time, so that none waits for an earlier member."""
    return {"kafka": {"group_id": uuid.uuid4().hex, **given}}


def behind(door, topic):
    return f"kafka://{door.address}/{Topic.parse(topic).name}"


def caught_up(state, topic_count=1):
    positions = status(state)["positions"]
    return len({at["partition"].rpartition("/")[0] for at in positions}) == topic_count and all(
        at["lag"] == 0 for at in positions
    )


def test_several_topics_with_nulls_replays_and_an_overlapping_export(folder, topic, monkeypatch):
    monkeypatch.chdir(folder.parent)
    posts, other = chatter("ada", 30) + without(chatter("bo", 30), "id"), f"{topic}-other"
    watch(folder, posts[:10] + posts[30:40])
    send(topic, [*posts[5:], None, b"{oops"])
    send(other, [*posts[::-1], {**posts[0], "text": "edited since"}, *chatter("cy", 3)])
    with watching(folder, topic, other, settings=options()) as run:
        run.until(lambda: caught_up(folder, 2))
    assert counts(folder) == {"ada": 30, "bo": 30, "cy": 3}
    assert status(folder)["counts"]["dead_letters"] == 1
    assert list(folder.parent.iterdir()) == [folder]


def test_batches_in_every_codec_are_read(folder, topic):
    codecs = ["gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        sender = producer(topic, **{"compression.type": codec, "linger.ms": 200})
        for post in chatter(codec, 50):
            sender.produce(Topic.parse(topic).name, json.dumps(post), partition=0)
        assert sender.flush(30) == 0
    with watching(folder, topic, settings=options()) as run:
        run.until(lambda: caught_up(folder))
    assert counts(folder) == dict.fromkeys(codecs, 50)


@mock_only
def test_an_aborted_transaction_is_not_scored_and_gaps_are_passed(folder, broker, topic):
    sender = producer(topic, **{"transactional.id": uuid.uuid4().hex})
    sender.init_transactions(30)
    for author in ("ada", "aborted", "bo"):
        sender.begin_transaction()
        sender.produce(Topic.parse(topic).name, json.dumps(chatter(author, 1)[0]), partition=0)
        sender.flush()
        sender.abort_transaction() if author == "aborted" else sender.commit_transaction()
    with (
        closing(Gateway(broker, aborted=[2])) as door,
        watching(folder, behind(door, topic), settings=options()) as run,
    ):
        run.until(lambda: caught_up(folder))
    assert counts(folder) == {"ada": 1, "bo": 1}
    assert status(folder)["positions"][0]["offset"] == 6  # past the last marker, or retention would seem to pass it


def test_latest_leaves_out_what_was_there_and_an_idle_worker_notices_a_restore(folder, topic):
    send(topic, chatter("before", 20))
    with (
        pytest.raises(PolarError, match="restored from a backup"),
        watching(folder, topic, settings=options(start="latest")) as run,
    ):
        run.until(lambda: status(folder)["positions"])
        send(topic, chatter("after", 20))
        run.until(lambda: counts(folder).get("after") == 20)
        run.monitor.store.change_positions(lambda stored: dict.fromkeys(stored, 0))
        run.until(lambda: False)
    assert counts(folder) == {"after": 20}


def test_latest_never_skips_in_a_topic_that_the_store_knows():
    logs, latest = {"kafka://b:1/t/0": Log("t", 5, 9), "kafka://b:1/t/1": Log("t", 0, 7)}, Consuming(start="latest")
    assert beginnings(logs, {}, latest) == {"kafka://b:1/t/0": 9, "kafka://b:1/t/1": 7}
    assert beginnings(logs, {"kafka://b:1/t/0": 6}, latest) == {"kafka://b:1/t/1": 0}
    assert beginnings(logs, {"kafka://old:1/t/0": 6}, latest) == {"kafka://b:1/t/0": 5, "kafka://b:1/t/1": 0}
    with pytest.raises(PolarError, match="made anew"):
        out_of_range(logs, {"kafka://b:1/t/0": 10}, latest)


@mock_only
def test_retention_that_passes_a_running_worker_stops_it_and_it_can_go_on(folder, broker, topic):
    send(topic, chatter("ada", 1), partition=0)
    with closing(Gateway(broker)) as door:
        url = behind(door, topic)
        stopped = pytest.raises(PolarError, match="retention removed unread posts.*out_of_range=earliest")
        with stopped, watching(folder, url, settings=options()) as run:
            run.until(lambda: counts(folder))
            door.open = False
            for _ in range(12):  # the mock keeps 5 MB
                send(topic, [b" " * 900_000], partition=0)
            send(topic, chatter("bo", 1), partition=0)
            door.open = True
            run.until(lambda: False)
        with watching(folder, url, settings=options(out_of_range="earliest")) as run:
            run.until(lambda: counts(folder) == {"ada": 1, "bo": 1})


@mock_only
def test_health_goes_bad_while_the_brokers_are_away(folder, broker, topic):
    send(topic, chatter("ada", 1))
    with closing(Gateway(broker)) as door:
        url = behind(door, topic)
        with watching(folder, url, settings=options() | {"stall_seconds": 5}) as run:
            assert run.get("/readyz")[0] == 503
            run.until(lambda: run.get("/readyz")[0] == run.get("/healthz")[0] == 200)
            door.open = False
            run.until(lambda: run.get("/healthz")[0] == 503)
            assert run.get("/readyz")[0] == 503 and url in run.get("/healthz")[1]
            assert "polar_stream_healthy 0.0" in run.get("/metrics")[1]
            door.open = True
            run.until(lambda: run.get("/healthz")[0] == 200)
            assert run.get("/helthz")[0] == 404


def test_a_source_reads_only_a_little_ahead_of_a_store_that_has_stopped(folder, topic, monkeypatch):
    send(topic, chatter("ada", 20_000))
    watch(folder, [])
    fetched, convert, settings = [], Consumer._to_message, Settings(state=folder, **options())
    monkeypatch.setattr(Consumer, "_to_message", lambda *a: fetched.extend(bundle(a[-1]).messages) or convert(*a))
    (stream,) = Sources([topic], settings).endless(Event(), Store.open(settings), "")
    with closing(stream):
        wait_for(lambda: next(stream).records)
        time.sleep(1.5)
        assert 0 < len(fetched) <= 4 * BATCH_RECORDS


@pytest.fixture
def authority(tmp_path):
    """A server's context that demands a client's certificate, and the options that satisfy it."""
    authority, server = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(server)
    authority.configure_trust(server)
    server.verify_mode = ssl.CERT_REQUIRED
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("worker.example").private_key_and_cert_chain_pem.write_to_path(tmp_path / "worker.pem")
    return server, {"ssl_cafile": str(tmp_path / "ca.pem"), "ssl_certfile": str(tmp_path / "worker.pem")}


def login(mechanism, password=gateway.PASSWORD):
    return {"sasl_mechanism": mechanism, "sasl_plain_username": gateway.USER, "sasl_plain_password": password}


def flags(given):
    return [part for key, value in given.items() for part in ("--kafka-option", f"{key}={value}")]


@mock_only
@pytest.mark.parametrize("mechanism", [None, "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_publish_and_watch_over_tls(tmp_path, folder, broker, topic, authority, mechanism):
    given = authority[1] | (login(mechanism) if mechanism else {})
    with closing(Gateway(broker, authority[0], mechanism)) as door:
        url = behind(door, topic)
        cli("publish", write_posts(tmp_path / "posts.jsonl", chatter("ada", 5)), url, *OLD_BROKER, *flags(given))
        with watching(folder, url, settings=options(**given)) as run:
            run.until(lambda: counts(folder) == {"ada": 5})


@mock_only
def test_a_wrong_password_and_an_unknown_certificate_are_named(folder, broker, topic, authority):
    with closing(Gateway(broker, authority[0], "SCRAM-SHA-256")) as door:
        command = ["watch", behind(door, topic), "--state", folder, *FLAGS, "--metrics", "off"]
        wrong = cli("--debug", *command, *flags(authority[1] | login("SCRAM-SHA-256", "wrong-71c2")), code=1).err
        assert "Authentication" in wrong.splitlines()[-1] and "wrong-71c2" not in wrong
        assert "certificate verify failed" in cli(*command, *flags(login("SCRAM-SHA-256")), code=1).err


@pytest.mark.parametrize("read", [consumer_options, producer_config])
@pytest.mark.parametrize(
    "given, message",
    [
        (login("PLAIN") | {"security_protocol": "SASL_PLAINTEXT"}, "in the clear"),
        (login("PLAIN") | {"security.protocol": "plaintext"}, "would ignore"),
        ({"ssl_cafile": "ca.pem", "security_protocol": "PLAINTEXT"}, "would ignore"),
        ({"ssl_cafile": "no-such.pem"}, "no-such.pem"),
        ({"security_protocol": "SASL_SSL"}, "SASL needs"),
        ({"sasl_mechanism": "GSSAPI"}, "sasl_mechanism"),
        ({"ssl_crlfile": "revoked.pem"}, "unknown Kafka option"),
        ({"sasl_mechanisms": "PLAIN"}, "did you mean sasl_mechanism"),
    ],
)
def test_options_that_would_be_unsafe_or_ignored_are_refused(read, given, message):
    with pytest.raises(PolarError, match=message) as refusal:
        read(given)
    assert gateway.PASSWORD not in str(refusal.value)


def test_a_password_goes_in_the_clear_only_when_asked(tmp_path):
    (tmp_path / "password").write_text("from a file\n")
    given = {"sasl_mechanism": "plain", "sasl.username": "ada", "sasl_password_file": str(tmp_path / "password")}
    assert producer_config(given)["security_protocol"] == "SASL_SSL"
    asked = producer_config(given | {"security_protocol": "SASL_PLAINTEXT", "allow_cleartext_password": "true"})
    assert (asked["security_protocol"], asked["sasl_plain_password"]) == ("SASL_PLAINTEXT", "from a file")
