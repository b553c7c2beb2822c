"""The chart on a real API server, under the restricted Pod Security level. No pod runs there."""

import base64
import json
import os
import re
import secrets
import ssl
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import pytest

from tests.deploy.tools import CHART, INSTALL, VALUES, run
from tests.support.processes import Process, free_port, need, wait_until

pytestmark = [pytest.mark.deploy, pytest.mark.timeout(600)]


def start_etcd(folder):
    port = free_port()
    clients, peers = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{free_port()}"
    command = [need("etcd", INSTALL), f"--data-dir={folder}/etcd", "--unsafe-no-fsync"]
    command += [f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}"]
    command += [f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"]
    return Process([*command, f"--initial-cluster=default={peers}"], port, folder / "etcd.log")


def start_api_server(folder, etcd, token):
    port = free_port()
    run("openssl", "genrsa", "-out", folder / "accounts.key", "2048")
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    flags = {
        "etcd-servers": f"http://127.0.0.1:{etcd.port}",
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "cert-dir": folder,
        "token-auth-file": folder / "tokens.csv",
        "authorization-mode": "RBAC",
        "service-cluster-ip-range": "10.0.0.0/24",
        "service-account-key-file": folder / "accounts.key",
        "service-account-signing-key-file": folder / "accounts.key",
        "service-account-issuer": f"https://127.0.0.1:{port}",
    }
    command = [need("kube-apiserver", INSTALL), *(f"--{k}={v}" for k, v in flags.items())]
    return Process(command, port, folder / "api.log")


def operator_resource(kind):
    """Only the name of one of the Prometheus operator's kinds; its schema is not checked."""
    plural, group = f"{kind.lower()}s", "monitoring.coreos.com"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The variables that point Helm and kubectl at it, and at no other cluster."""
    folder, token = tmp_path_factory.mktemp("cluster"), secrets.token_hex()
    with ExitStack() as stack:
        stack.callback((etcd := start_etcd(folder)).kill)
        stack.callback((server := start_api_server(folder, etcd, token)).kill)
        url, authority = f"https://127.0.0.1:{server.port}", folder / "apiserver.crt"

        def ready():
            with suppress(httpx2.TransportError, OSError):
                trust = ssl.create_default_context(cafile=authority)
                headers = {"Authorization": f"Bearer {token}"}
                return httpx2.get(f"{url}/readyz", headers=headers, verify=trust).is_success

        wait_until(ready, "the API server", timeout=240)
        path = f"{Path(need('kubectl', INSTALL)).parent}{os.pathsep}{os.environ['PATH']}"
        env = {"PATH": path, "HOME": str(folder), "KUBECONFIG": str(folder / "kubeconfig")}
        for arguments in (
            ["set-cluster", "test", "--server", url, "--certificate-authority", authority],
            ["set-credentials", "admin", "--token", token],
            ["set-context", "test", "--cluster", "test", "--user", "admin"],
            ["use-context", "test"],
        ):
            run("kubectl", "config", *arguments, env=env)
        for kind in ("ServiceMonitor", "PrometheusRule"):
            run("kubectl", "create", "-f-", input=json.dumps(operator_resource(kind)), env=env)
        run("kubectl", "wait", "--for=condition=Established", "crd", "--all", env=env)
        yield env


class Namespace:
    def __init__(self, env):
        self.env, self.name = env, f"test-{secrets.token_hex(4)}"
        self.kubectl("create", "namespace", self.name)
        levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        self.kubectl("label", "namespace", self.name, *levels)

    def kubectl(self, *arguments, **options):
        return run("kubectl", "--namespace", self.name, *arguments, env=self.env, **options)

    def helm(self, *arguments):
        """A Deployment that breaks Pod Security still installs, so a warning is a failure."""
        output = run("helm", "--namespace", self.name, *arguments, env=self.env)
        unexpected = re.sub(
            "(?m)^WARNING: (there are no keys|without Redis|an engine).*", "", output
        )
        assert not re.search("warn|would violate", unexpected, re.I), output
        return output

    def deploy(self, *flags):
        return self.helm("upgrade", "--install", "sluice", CHART, *flags)

    def get(self, name):
        return json.loads(self.kubectl("get", name, "--output=json"))

    def secrets(self):
        data = self.get("secret/sluice")["data"]
        return {name: base64.b64decode(value).decode() for name, value in data.items()}

    def pod(self, name="sluice"):
        return self.get(f"deployment/{name}")["spec"]["template"]


@pytest.fixture
def space(cluster):
    return Namespace(cluster)


@pytest.mark.parametrize("name", VALUES)
def test_it_installs_and_its_pods_would_be_admitted(space, name):
    space.kubectl("create", "serviceaccount", "default")
    space.deploy("--values", VALUES[name])
    deployments = space.get("deployments")["items"]
    assert deployments
    for deployment in deployments:
        pod = {"apiVersion": "v1", "kind": "Pod", **deployment["spec"]["template"]}
        pod["metadata"]["name"] = "trial"
        output = space.kubectl("create", "--dry-run=server", "-f-", input=json.dumps(pod))
        assert output == "pod/trial created (server dry run)\n"


def test_a_privileged_pod_would_have_been_noticed(space):
    with pytest.raises(AssertionError, match="would violate"):
        space.deploy("--set", "securityContext.allowPrivilegeEscalation=true")


def test_keys_survive_upgrades_and_a_rollback(space):
    space.deploy()
    keys, gateway, valkey = space.secrets(), space.pod(), space.pod("sluice-valkey")

    space.deploy()
    assert (space.secrets(), space.pod()) == (keys, gateway)

    space.deploy("--set", "config.log_level=debug")
    assert space.pod() != gateway
    assert (space.secrets(), space.pod("sluice-valkey")) == (keys, valkey)

    space.deploy("--values", VALUES["everything"], "--set", "auth.keys.default=")
    assert space.secrets()["key-default"] == keys["key-default"]
    assert space.secrets()["key-assistant"] != keys["key-default"]

    space.helm("rollback", "sluice", "1")
    assert (space.secrets(), space.pod()) == (keys, gateway)

    space.helm("uninstall", "sluice")
    left = space.get("deployments,services,secrets,configmaps,persistentvolumeclaims")["items"]
    assert [each["kind"] for each in left] == ["PersistentVolumeClaim"]


@pytest.mark.parametrize("name", ["default", "own-secrets"])
def test_the_notes_print_a_call_that_works(space, serve, name):
    own = "--from-literal=all.keys=one:first:key,two:second"
    space.kubectl("create", "secret", "generic", "callers", own)
    notes = space.deploy("--values", VALUES[name])
    keys = space.secrets()["api-keys"] if name == "default" else own.partition("keys=")[2]
    server = serve(api_keys=keys, route="local", engines__local__path=CHART.parent / "docs")

    lines = re.findall(r"^  (?:KEY=|curl ).*", notes, re.M)
    script = "\n".join(lines).replace("http://127.0.0.1:8000", server.url)
    assert json.loads(run("sh", "-ec", script, env=space.env))["results"]
    for target in re.findall(r"(?:deployment|service)/\S+", notes):
        space.get(target)
