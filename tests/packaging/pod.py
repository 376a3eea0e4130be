"""Does a kubelet's work for one pod of a Deployment or CronJob, in an unpacked image.

Usage: pod.py BUNDLE NAMESPACE KIND/NAME POD

The pod gets its own command, arguments, variables, volumes, user and service-account token. Its
files go in the directory POD, and the number of its first process in POD.pid. It has no network of
its own, so its --listen is changed to a free loopback port.
"""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

BUNDLE, NAMESPACE, WORKLOAD, POD = sys.argv[1:]
ACCOUNT_PATH = "/var/run/secrets/kubernetes.io/serviceaccount"


def kubectl(*arguments: str, text: str = "") -> str:
    return subprocess.check_output(
        ["kubectl", "--namespace", NAMESPACE, *arguments], input=text, text=True
    )


def admitted_pod() -> Any:
    """The pod's spec, once the API server has checked it and filled in the defaults."""
    spec = json.loads(kubectl("get", WORKLOAD, "-o", "json"))["spec"]
    template = spec.get("jobTemplate", {"spec": spec})["spec"]["template"]
    template["metadata"]["name"] = POD
    pod = json.dumps({"apiVersion": "v1", "kind": "Pod", **template})
    return json.loads(kubectl("create", "--dry-run=server", "-o=json", "-f-", text=pod))["spec"]


def secret(name: str) -> dict[str, bytes]:
    data = json.loads(kubectl("get", "secret", name, "-o", "json"))["data"]
    return {key: base64.b64decode(value) for key, value in data.items()}


def write_volume(name: str, files: dict[str, bytes], mode: int, group: int) -> Path:
    directory = Path(POD, name).absolute()
    directory.mkdir(parents=True)
    directory.chmod(0o777)
    for key, content in files.items():
        (directory / key).write_bytes(content)
        (directory / key).chmod(mode)
        os.chown(directory / key, 0, group)
    return directory


def mounts(pod: Any, authority: bytes) -> list[str]:
    group = pod["securityContext"]["fsGroup"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    token = kubectl("create", "token", pod["serviceAccountName"]).strip().encode()
    account = {"token": token, "ca.crt": authority, "namespace": NAMESPACE.encode()}
    result = [f"{write_volume('account', account, 0o640, group)}:{ACCOUNT_PATH}:ro"]
    for mount in pod["containers"][0]["volumeMounts"]:
        volume = volumes[mount["name"]]
        files, mode = {}, 0
        if "emptyDir" not in volume:
            files, mode = secret(volume["secret"]["secretName"]), volume["secret"]["defaultMode"]
        source = write_volume(mount["name"], files, mode, group)
        result.append(f"{source}:{mount['mountPath']}:{'ro' if mount.get('readOnly') else 'rw'}")
    return result


def variable(entry: Any) -> str:
    if "value" in entry:
        return f"{entry['name']}={entry['value']}"
    reference = entry["valueFrom"]["secretKeyRef"]
    return f"{entry['name']}={secret(reference['name'])[reference['key']].decode()}"


def main() -> None:
    pod = admitted_pod()
    (container,) = pod["containers"]
    image = json.loads(Path(BUNDLE, "config.json").read_bytes())["process"]
    entrypoint = image["args"][:-1]  # The last word is the image's default command.
    config = json.loads(kubectl("config", "view", "--flatten", "--minify", "-o", "json"))
    cluster = config["clusters"][0]["cluster"]
    server = urlsplit(cluster["server"])
    assert container["securityContext"]["readOnlyRootFilesystem"]

    arguments = container["args"]
    for port in container.get("ports", []):
        arguments[arguments.index(f"--listen=:{port['containerPort']}")] = "--listen=127.0.0.1:0"

    options = ["--name", POD, "--pid-file", f"{POD}.pid"]
    options += ["--user", "{runAsUser}:{runAsGroup}".format(**pod["securityContext"])]
    for mount in mounts(pod, base64.b64decode(cluster["certificate-authority-data"])):
        options += ["--mount", mount]
    for setting in [
        *image["env"],
        f"HOSTNAME={POD}",
        f"KUBERNETES_SERVICE_HOST={server.hostname}",
        f"KUBERNETES_SERVICE_PORT={server.port}",
        *map(variable, container.get("env", [])),
    ]:
        options += ["--env", setting]
    contain = str(Path(__file__).with_name("contain"))
    command = container.get("command", entrypoint) + arguments
    os.execv(contain, [contain, f"{BUNDLE}/rootfs", *options, "--", *command])


if __name__ == "__main__":
    main()
