import json
import re
import subprocess
import sys

import pytest
import yaml

from sbistream.daemon.metrics import DaemonCollector
from sbistream.daemon.supervisor import Supervisor
from tests.support import ROOT, cli, program

DEPLOY = ROOT / "deploy"


def run(name, *arguments):
    done = subprocess.run([program(name), *arguments], capture_output=True, text=True, cwd=DEPLOY)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_every_alert_is_valid_and_has_a_test():
    assert "SUCCESS" in run("promtool", "test", "rules", "prometheus/alerts.test.yaml")
    assert "SUCCESS" in run("promtool", "check", "config", "--syntax-only", "prometheus/prometheus.yml")
    alerts = re.findall(r"alert: (\w+)", (DEPLOY / "prometheus/alerts.yaml").read_text())
    assert set(alerts) == set(
        re.findall(r"alertname: (\w+)", (DEPLOY / "prometheus/alerts.test.yaml").read_text())
    )


@pytest.mark.parametrize("file", ["grafana/dashboard.json", "prometheus/alerts.yaml"])
def test_every_query_names_metrics_that_exist(file):
    suffixes = {"gauge": [""], "counter": ["_total"], "histogram": ["_bucket", "_sum", "_count"]}
    families = DaemonCollector(Supervisor(None, "", None)).collect()
    existing = {family.name + suffix for family in families for suffix in suffixes[family.type]}
    named = set(re.findall(r"sbistream_\w+", (DEPLOY / file).read_text()))
    assert named and named <= existing


def test_the_dashboards_queries_parse(tmp_path):
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    queries = [
        target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel["targets"]
    ]
    rules = [{"record": f"panel:{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "panels", "rules": rules}]}))
    assert f"{len(panels)} rules found" in run("promtool", "check", "rules", tmp_path / "rules.yaml")


def test_the_systemd_unit_is_valid_and_hardened(tmp_path):
    unit = tmp_path / "sbistream.service"
    unit.write_text(
        (DEPLOY / "systemd" / unit.name).read_text().replace("/opt/sbistream/bin/sbistream", sys.executable)
    )
    assert unit.name not in run("systemd-analyze", "verify", "--recursive-errors=no", unit)
    assert "OK" in run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


def test_the_dockerfile_compose_file_and_manifests_are_valid():
    assert run("hadolint", ROOT / "Dockerfile") == ""
    services = yaml.safe_load(run("docker-compose", "-f", "compose/compose.yaml", "config"))["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }
    assert run("kubernetes-validate", "--strict", *DEPLOY.glob("kubernetes/*.yaml")).count("passed for") == 5


def test_the_number_of_shards_is_the_same_everywhere():
    shards, proxy = ((DEPLOY / f"kubernetes/{name}.yaml").read_text() for name in ("shards", "proxy"))
    count = int(re.search(r"replicas: (\d+)", shards)[1])
    assert f"$(SHARD)/{count}]" in shards
    assert re.findall(r"tcp://sbistream-(\d+)", proxy) == [str(number) for number in range(count)]


def test_the_deployed_configs_load(tmp_path):
    (tmp_path / "token").write_text("token\n")
    for name in "shards", "proxy":
        cli("keygen", tmp_path / name)
    kubernetes = yaml.safe_load((DEPLOY / "kubernetes/config.yaml").read_text())["data"]["config.yaml"]
    for text in kubernetes, (DEPLOY / "compose/config/config.yaml").read_text():
        (tmp_path / "config.yaml").write_text(re.sub(r"/run/secrets/(sbistream/)?", "", text))
        assert "valid" in cli("check", tmp_path / "config.yaml").stdout
