"""A rendered pod as local processes: its commands, variables, volumes and probes.

Only what a container runtime would supply is replaced. A mount becomes a folder, the pod's address and its
loopback become two addresses in 127/8, and the cluster's DNS becomes a hosts file, read through nss_wrapper.
"""

import base64
import http.client
import random
import re
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from conda_programs import conda_bin
from gateway_server import PATIENCE
from manifests import containers, of_kind, selects, templates
from model_services.processes import Process
from triton_server import Triton


def _address():
    return "127." + ".".join(str(random.SystemRandom().randrange(1, 255)) for _ in range(3))


class Namespace(ExitStack):
    """`objects` are the rendered ones, and the Secrets and ConfigMaps that an operator adds."""

    def __init__(self, folder, objects):
        super().__init__()
        self.folder, self.objects, self.hosts = folder, objects, folder / "hosts"
        self.addresses = {name: _address() for name in templates(objects)}
        lines = [f"{address} {name}-pod" for name, address in self.addresses.items()]
        for service, content in of_kind(objects, "Service").items():
            for name, pod in templates(objects).items():
                if selects({"matchLabels": content["spec"]["selector"]}, pod["metadata"]["labels"]):
                    lines.append(f"{self.addresses[name]} {service}")
        self.hosts.write_text("\n".join(lines) + "\n")

    def pod(self, name, bundle):
        """`bundle` is the folder that the bundle image was built from."""
        return self.enter_context(Pod(self, name, self.addresses[name], bundle))

    def add_secret(self, name, **data):
        coded = {key: base64.b64encode(text.encode()) for key, text in data.items()}
        self.objects.append({"kind": "Secret", "metadata": {"name": name}, "data": coded})

    def data(self, kind, name):
        data = of_kind(self.objects, kind)[name]["data"]
        return {
            key: base64.b64decode(text).decode() if kind == "Secret" else text for key, text in data.items()
        }


class Pod(ExitStack):
    def __init__(self, namespace, name, address, bundle):
        super().__init__()
        self.namespace, self.name, self.address, self.loopback = namespace, name, address, _address()
        self.template, self.bundle = templates(namespace.objects)[name], bundle
        self.folder = namespace.folder / f"{name}-{self.loopback}"
        (self.folder / "root").mkdir(parents=True)
        for volume in self.template["spec"]["volumes"]:
            self._fill(self.folder / volume["name"], volume)
        self.containers = {one["name"]: Container(self, one) for one in containers(self.template)}
        self.main = self.containers[self.template["spec"]["containers"][0]["name"]]

    def _fill(self, folder, volume):
        folder.mkdir()
        if source := volume.get("secret") or volume.get("configMap"):
            kind, name = ("Secret", "secretName") if "secret" in volume else ("ConfigMap", "name")
            data = self.namespace.data(kind, source[name])
            for item in source.get("items", [{"key": key, "path": key} for key in data]):
                (folder / item["path"]).write_text(data[item["key"]])

    def start(self):
        for container in self.containers.values():
            if container is self.main or container.spec.get("restartPolicy") == "Always":
                self.enter_context(container).wait_until_ready()
            else:
                container.run(*container.command())
        return self

    def stop(self):
        """As the kubelet does it: sidecars last."""
        for container in reversed(self.containers.values()):
            if container.is_running():
                container.terminate()
                assert container.exit_status() == 0, container.log.read_text()
        assert not list((self.folder / "root").iterdir()), "it wrote to its read-only root"


class Container(Process):
    def __init__(self, pod, spec):
        super().__init__(pod.folder / f"{spec['name']}.log")
        self.pod, self.spec, self.overrides = pod, spec, {}
        self._mounts = {mount["mountPath"]: pod.folder / mount["name"] for mount in spec["volumeMounts"]}
        if spec["image"].startswith("pipesight-bundle:"):
            self._mounts["/image"] = pod.bundle
        self._triton = Triton(None, self.log) if spec["command"][0] == "tritonserver" else None

    def _local(self, text):
        def mounted(path):
            return str(self._mounts.get(path[0], f"{self.pod.folder}/root{path[0]}"))

        text = re.sub(r"(?:^|(?<==))/[\w-]+", mounted, text).replace("127.0.0.1", self.pod.loopback)
        # By name, so that Pipesight does not take it for loopback, where it would allow plaintext.
        return text.replace("0.0.0.0", self.pod.address if self._triton else f"{self.pod.name}-pod")

    def _variables(self):
        data, found = self.pod.namespace.data, {}
        for source in self.spec.get("envFrom", []):
            if "secretRef" in source:
                found |= data("Secret", source["secretRef"]["name"])
            else:
                found |= {
                    k: self._local(v) for k, v in data("ConfigMap", source["configMapRef"]["name"]).items()
                }
        labels = self.pod.template["metadata"]["labels"]
        fields = {f"metadata.labels['{key}']": value for key, value in labels.items()}
        fields["spec.nodeName"] = "van-1"
        for one in self.spec.get("env", []):
            if "value" in one:
                found[one["name"]] = self._local(one["value"])
            elif secret := one["valueFrom"].get("secretKeyRef"):
                found[one["name"]] = data("Secret", secret["name"])[secret["key"]]
            else:
                found[one["name"]] = fields[one["valueFrom"]["fieldRef"]["fieldPath"]]
        return found | self.overrides

    def words(self):
        variables, words = self._variables(), map(self._local, self.spec["command"])
        return [re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], word) for word in words]

    def command(self):
        words = self.words()
        if self._triton:
            program, *options = map(str, self._triton.command())
            words = [program, *words[1:], *(one for one in options if one.startswith("--backend-"))]
        return ["env", f"--chdir={self.pod.folder / 'root'}", *words]

    def environment(self):
        root = self.pod.folder / "root"
        runtime = {"HOME": root, "TMPDIR": self._mounts.get("/tmp", root), "OMP_NUM_THREADS": "1"}
        if self._triton:
            runtime |= {name: self._triton.environment()[name] for name in ("PATH", "LD_LIBRARY_PATH")}
        else:
            runtime |= {
                "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
                "LD_PRELOAD": conda_bin("nss_wrapper").parent / "lib/libnss_wrapper.so",
                "NSS_WRAPPER_HOSTS": self.pod.namespace.hosts,
                "GRPC_DNS_RESOLVER": "native",
            }
        return runtime | self._variables()

    def run(self, *command):
        """As `kubectl exec` would."""
        done = subprocess.run(
            command, env=self.environment(), capture_output=True, text=True, timeout=PATIENCE
        )
        assert not done.returncode, done.stderr
        return done.stdout

    def port_named(self, name):
        return next(port["containerPort"] for port in self.spec["ports"] if port["name"] == name)

    def get(self, port, path):
        """From outside the pod. None unless the answer is 200."""
        link = http.client.HTTPConnection(self.pod.address, self.port_named(port), timeout=PATIENCE)
        with closing(link), suppress(ConnectionError):
            link.request("GET", path)
            if (response := link.getresponse()).status == 200:
                return response.read().decode()
        return None

    def is_ready(self):
        probes = (self.spec[f"{kind}Probe"]["httpGet"] for kind in ("startup", "readiness", "liveness"))
        return all(self.get(**probe) is not None for probe in probes)

    def kill(self):
        super().kill()
        if self._triton:
            self._triton.kill()
