"""A real Kubernetes control plane on loopback. It has no kubelet, so its nodes are only objects."""

import json
import os
import secrets
import subprocess
from contextlib import ExitStack

from free_ports import free_port
from gateway_server import eventually
from manifests import DEPLOY, kubernetes_bin
from model_services.processes import Process


class _Program(Process):
    def __init__(self, folder, name, *arguments):
        super().__init__(folder / f"{name}.log")
        self._command = [kubernetes_bin() / name, *arguments]

    def command(self):
        return self._command

    def environment(self):
        return {"HOME": str(self.log.parent)}


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self._port, self._token = folder, free_port(), secrets.token_hex()
        self.admin = self.kubeconfig("admin", self._token)

    def start(self, *, controllers=True):
        folder, key = self.folder, self.folder / "accounts.key"
        subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
        (folder / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        etcd, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._run(
            "etcd",
            f"--data-dir={folder / 'etcd'}",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls={peers}",
        )
        server = self._run(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self._port}",
            "--endpoint-reconciler-type=none",
            f"--cert-dir={folder}",
            f"--token-auth-file={folder / 'tokens.csv'}",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=pipesight-tests",
            "--service-cluster-ip-range=10.96.0.0/24",
        )
        server.is_ready = lambda: not self.kubectl("get", "--raw=/readyz", check=False).returncode
        server.wait_until_ready()
        if controllers:
            shared = (f"--kubeconfig={self.admin}", "--secure-port=0", "--leader-elect=false")
            # The node controller would soon mark every node as lost, since none sends heartbeats.
            wanted = "deployment,replicaset,daemonset,serviceaccount,persistentvolume-binder"
            wanted += ",horizontalpodautoscaling,disruption,garbagecollector"
            self._run("kube-controller-manager", *shared, f"--controllers={wanted}", "--kube-api-qps=200")
            self._run("kube-scheduler", *shared)
        return self

    def _run(self, name, *arguments):
        return self.enter_context(_Program(self.folder, name, *arguments))

    def kubeconfig(self, user, token):
        server = {"server": f"https://127.0.0.1:{self._port}", "certificate-authority": "apiserver.crt"}
        file = self.folder / f"{user}.kubeconfig"
        content = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
            "current-context": "test",
        }
        file.write_text(json.dumps(content))
        return file

    def account(self, name):
        """A kubeconfig with only the rights of that service account."""
        return self.kubeconfig(name, self.kubectl("create", "token", name).stdout.strip())

    def run(self, *command, stdin=None, check=True):
        """Its kubectl knows this cluster and no other."""
        path = os.pathsep.join([str(kubernetes_bin()), os.environ["PATH"]])
        variables = {"PATH": path, "HOME": str(self.folder), "KUBECONFIG": str(self.admin)}
        done = subprocess.run(command, env=variables, input=stdin, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done

    def kubectl(self, *arguments, given=None, check=True):
        """`given` is a list of objects for its standard input."""
        stdin = given and json.dumps({"apiVersion": "v1", "kind": "List", "items": given})
        source = ["--filename=-"] if given else []
        return self.run("kubectl", "--namespace=pipesight", *arguments, *source, stdin=stdin, check=check)

    def apply(self, overlay, deploy=DEPLOY):
        strictly = ("--server-side", "--validate=strict", "--warnings-as-errors")
        self.kubectl("apply", *strictly, "--kustomize", deploy / "overlays" / overlay)

    def items(self, kind):
        return json.loads(self.kubectl("get", kind, "--output=json").stdout)["items"]

    def add_node(self, name, arch, cpus, memory, *, gpus=0, taints=()):
        room = {
            "cpu": cpus,
            "memory": memory,
            "pods": 110,
            "ephemeral-storage": "1Ti",
            "nvidia.com/gpu": gpus,
        }
        labels = {"kubernetes.io/arch": arch, "kubernetes.io/hostname": name}
        ready = [{"type": "Ready", "status": "True"}]
        node = {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": labels},
            "status": {"capacity": room, "allocatable": room, "conditions": ready},
        }
        self.kubectl("create", given=[node])
        # Admission taints a new node as not ready.
        self.kubectl("patch", "node", name, "--patch", json.dumps({"spec": {"taints": list(taints)}}))

    def pods(self, check):
        """Waits until `check` accepts the pods that are not being deleted."""

        def accepted():
            pods = [pod for pod in self.items("pods") if "deletionTimestamp" not in pod["metadata"]]
            return check(pods) and (pods,)

        return eventually(accepted)[0]
