"""The alerts and the dashboard, held to the metrics that the server has and to the manual."""

import re
from pathlib import Path

import pytest
import yaml
from prometheus_client.metrics import MetricWrapperBase

from service.telemetry import metrics
from tests.deploy.tools import ALERTS, alerts, dashboard, panel_queries, run
from tests.support.processes import ROOT

CASES = Path(__file__).with_name("alerts.test.yaml")
SUFFIXES = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_count", "_sum"]}
METRICS = [each for each in vars(metrics).values() if isinstance(each, MetricWrapperBase)]
LABELS = {m._name + end: set(m._labelnames) for m in METRICS for end in SUFFIXES[m._type]}


@pytest.fixture(scope="module")
def manual():
    return (ROOT / "docs" / "operate.md").read_text()


def queries():
    return [*panel_queries("5m"), *((rule["alert"], rule["expr"]) for rule in alerts())]


def test_the_alerts_pass_their_unit_tests():
    assert "SUCCESS" in run("promtool", "test", "rules", CASES)


def test_each_alert_is_tested_both_firing_and_quiet():
    tests = yaml.safe_load(CASES.read_text())["tests"]
    checks = [check for test in tests for check in test["alert_rule_test"]]
    seen = {(check["alertname"], "exp_alerts" in check) for check in checks}
    assert seen == {(rule["alert"], fires) for rule in alerts() for fires in (True, False)}


def test_the_manual_has_an_entry_for_each_alert(manual):
    assert re.findall(r"^### (Sluice\w+)", manual, re.M) == [rule["alert"] for rule in alerts()]


def test_the_manual_lists_each_metric_with_its_labels(manual):
    rows = re.findall(r"^\| `(sluice_\w+)` \|([^|]*)\|", manual, re.M)
    listed = {name: set(re.findall(r"\w+", labels)) for name, labels in rows}
    assert listed == {
        m._name + "_total" * (m._type == "counter"): set(m._labelnames) for m in METRICS
    }


def test_queries_name_only_metrics_and_labels_that_exist():
    for title, query in queries():
        known = {"job", "instance", "le"}
        for name, matchers in re.findall(r"(sluice_\w+)(\{[^}]*\})?", query):
            assert name in LABELS, title
            assert 'job="sluice"' in matchers, title
            assert set(re.findall(r'(\w+)[=!~]+"', matchers)) <= {"job", *LABELS[name]}, title
            known |= LABELS[name]
        for grouped in re.findall(r"by \((.*?)\)", query):
            assert set(grouped.split(", ")) <= known, title


def test_every_panel_query_parses(tmp_path):
    rules = [{"record": f"panel{n}", "expr": q} for n, (_, q) in enumerate(panel_queries("5m"))]
    (file := tmp_path / "panels.yaml").write_text(
        yaml.safe_dump({"groups": [{"name": "panels", "rules": rules}]})
    )
    assert f"{len(rules)} rules found" in run("promtool", "check", "rules", file)


def test_panels_neither_overlap_nor_leave_the_grid():
    cells = []
    for panel in dashboard()["panels"]:
        x, y, width, height = (panel["gridPos"][side] for side in "xywh")
        cells += [(x + i, y + j) for i in range(width) for j in range(height)]
    assert len(cells) == len(set(cells))
    assert max(x for x, _ in cells) == 23


def test_the_prometheus_of_compose_loads_the_alerts(tmp_path):
    (tmp_path / "alerts.yaml").symlink_to(ALERTS)
    (config := tmp_path / "prometheus.yml").symlink_to(ROOT / "deploy" / "prometheus.yml")
    assert f"{len(alerts())} rules found" in run("promtool", "check", "config", config)
