"""The files of `deploy/`, before the tools that read them."""

import json
import os
import re
import stat

import pytest

from deploy.grafana.build import files
from harness.commands import program
from harness.kafka.java import POM
from tests.deploy.stack import DEPLOY, ROOT, load, run

RULES = {rule["alert"]: rule for g in load("prometheus/rules.yml")["groups"] for rule in g["rules"] if "alert" in rule}
TOLD = {
    "pager": ("AlertSurge", "Down", "WorkerStalled", "StoreUnreachable", "NothingScored", "SinkFailing"),
    "operators": (
        "WorkerDown",
        "Lagging",
        "SinkRefusing",
        "DeadLetters",
        "PlatformDrift",
        "HitsOverFloor",
        "LanguageDrift",
    ),
    "moderators": ("AuthorsDrifting", "GroupFound", "ThreatFound", "Alert", "Digest"),
}
PASSWORDS = ("STORE_SECRET", "POSTGRES_PASSWORD", "GRAFANA_PASSWORD")


def test_promtool_passes_the_configuration_the_rules_and_their_tests():
    assert "SUCCESS" in run(program("promtool"), "check", "config", DEPLOY / "prometheus" / "prometheus.yml")
    assert "SUCCESS" in run(program("promtool"), "test", "rules", DEPLOY / "prometheus" / "rules_test.yml")


def test_every_rule_has_a_unit_test_and_a_runbook_entry():
    cases = [case for test in load("prometheus/rules_test.yml")["tests"] for case in test["alert_rule_test"]]
    entries = re.findall(r"^### (\w+)", (ROOT / "docs" / "runbook.md").read_text(), re.MULTILINE)
    assert set(RULES) == {case["alertname"] for case in cases} == set(entries)
    assert all(rule["annotations"]["runbook"].endswith(f"#{name.lower()}") for name, rule in RULES.items())


@pytest.mark.parametrize("name", [*RULES, "PolarStreamAlert", "PolarStreamDigest"])
def test_surges_and_outages_page_and_single_authors_never_do(name):
    (receiver,) = (receiver for receiver, names in TOLD.items() if name.removeprefix("PolarStream") in names)
    severity = RULES[name]["labels"]["severity"] if name in RULES else "page"
    config = f"--config.file={DEPLOY / 'alertmanager' / 'alertmanager.yml'}"
    said = run(program("amtool"), "config", "routes", "test", config, f"alertname={name}", f"severity={severity}")
    assert said.split()[0] == receiver


def test_an_urgent_alert_waits_for_no_other():
    config, labels = DEPLOY / "alertmanager" / "alertmanager.yml", ["alertname=PolarStreamAlert", "kind=urgent"]
    said = run(program("amtool"), "config", "routes", "test", "--tree", f"--config.file={config}", *labels)
    assert re.search(r'kind="urgent".*receiver: moderators', said)
    assert load(config)["route"]["routes"][0]["group_by"] == ["id"]


def test_the_tests_run_the_kafka_that_compose_runs():
    assert f"<kafka.version>{load('compose.yaml')['services']['kafka']['image'].split(':')[1]}<" in POM.read_text()


def test_the_dashboards_are_what_their_builder_writes():
    assert {path: path.read_text() for path in (DEPLOY / "grafana" / "dashboards").iterdir()} == files()


def compose(env_file, **options):
    command = [program("docker-compose"), "-f", DEPLOY / "compose.yaml", "--env-file", env_file]
    environment = {name: value for name, value in os.environ.items() if name not in PASSWORDS}
    return run(*command, "config", "--format", "json", env=environment, **options)


def test_compose_keeps_to_loopback_and_has_no_password_of_its_own(tmp_path):
    run("sh", DEPLOY / "make-env.sh", env := tmp_path / "env")
    lines = env.read_text().splitlines()
    run("sh", DEPLOY / "make-env.sh", env)
    assert env.read_text().splitlines() == lines
    assert stat.S_IMODE(env.stat().st_mode) == 0o600
    assert len({re.fullmatch(r"\w+=([0-9a-f]{64})", line)[1] for line in lines}) == 3

    services = json.loads(compose(env))["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    mounts = [volume for service in services.values() for volume in service.get("volumes", [])]
    assert all(mount["read_only"] and (ROOT / mount["source"]).is_dir() for mount in mounts if mount["type"] == "bind")
    # From release 18, the image keeps its data in a folder for each release, and refuses a volume at `data`.
    assert [volume["target"] for volume in services["postgres"]["volumes"]] == ["/var/lib/postgresql"]
    targets = load("prometheus/prometheus.yml")["scrape_configs"][0]["static_configs"][0]["targets"]
    assert targets == [f"{name}:9464" for name in services if name.startswith("worker")]

    for name in PASSWORDS:
        env.write_text("\n".join(line for line in lines if not line.startswith(name)))
        assert re.search(rf"{name}.*make-env.sh", compose(env, code=1))
