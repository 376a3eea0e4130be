"""The emulated machine that is the node: its disks, and the command that runs it."""

import json
import os
import secrets
import shutil
import subprocess
from pathlib import Path

from tools.lab.cluster import Cluster
from tools.lab.sandbox import Command, write

# The machine and its pods reach the namespace's loopback here, which is also where pods look for
# the API server. guest/root has both addresses too.
HOST_ADDRESS = "10.96.0.1"
NODE_ADDRESS = "10.96.0.15"

_GUEST = Path(__file__).with_name("guest")


class Machine:
    """`host` holds the emulator's unpacked packages, and `guest` those of the machine."""

    def __init__(self, directory: Path, host: Path, guest: Path) -> None:
        self._directory = directory
        self._host = host
        self._guest = guest
        self.busybox = guest / "usr/bin/busybox"
        # Each of apt's sources may have brought a kernel, and any will do.
        self._kernel = max(path.name for path in (guest / "lib/modules").iterdir())

    def on_host(self, program: str, *arguments: str | Path) -> Command:
        """The command for one of the unpacked programs."""
        folders = [self._host / each for each in ("usr/bin", "usr/sbin", "bin", "sbin")]
        libraries = self._host / "usr/lib/x86_64-linux-gnu"
        return [
            "env",
            f"LD_LIBRARY_PATH={libraries}:{self._host}/lib/x86_64-linux-gnu",
            f"QEMU_MODULE_DIR={libraries}/qemu",
            f"PATH={os.pathsep.join(map(str, folders))}",
            *(program, *arguments),
        ]

    def _make_bootable(self, tree: Path) -> None:
        (tree / "bin/sh").symlink_to("busybox")

        subprocess.run([self.busybox, "depmod", "-b", tree, self._kernel], check=True)

    def _make_ram_disk(self) -> Path:
        tree, archive = self._directory / "boot", self._directory / "boot.cpio"
        for module in self._guest.glob(f"lib/modules/{self._kernel}/kernel/drivers/**/virtio*.ko*"):
            copy = tree / module.relative_to(self._guest)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(module, copy)
        (tree / "bin").mkdir()
        shutil.copy(self.busybox, tree / "bin")
        shutil.copy(_GUEST / "boot", tree / "init")
        self._make_bootable(tree)
        names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
        pack: Command = [self.busybox, "cpio", "-o", "-H", "newc", "-F", archive]
        subprocess.run(pack, cwd=tree, input=names, text=True, capture_output=True, check=True)
        return archive

    def _make_disk(self, cluster: Cluster) -> Path:
        tree, disk = self._directory / "root", self._directory / "root.ext4"
        shutil.copytree(self._guest, tree, symlinks=True)
        shutil.copytree(_GUEST / "root", tree, dirs_exist_ok=True)
        shutil.copy(Path(os.environ["SYNCER_DEV_TOOLS"], "bin/kubelet"), tree / "usr/bin")
        shutil.copy(cluster.authority, tree / "etc/authority.crt")
        server = {"server": f"https://{HOST_ADDRESS}", "certificate-authority": "authority.crt"}
        kubeconfig = {
            "current-context": "node",
            "contexts": [{"name": "node", "context": {"cluster": "node", "user": "node"}}],
            "clusters": [{"name": "node", "cluster": server}],
            "users": [{"name": "node", "user": {"token": cluster.token}}],
        }
        for name, text in {
            "kubeconfig": json.dumps(kubeconfig),
            "machine-id": secrets.token_hex(16),
            "passwd": "root:x:0:0::/:/bin/sh",
            "hosts": "127.0.0.1 localhost",
            "resolv.conf": "",
        }.items():
            write(tree / "etc" / name, text + "\n")
        self._make_bootable(tree)
        make = self.on_host("mkfs.ext4", "-q", "-d", tree, disk, "4G")
        subprocess.run(make, check=True, stdout=subprocess.DEVNULL)
        shutil.rmtree(tree)
        return disk

    def prepare(self, cluster: Cluster) -> Command:
        """Returns the command that runs it, and prints its console."""
        kernel = self._guest / f"boot/vmlinuz-{self._kernel}"
        kubelet = f"{NODE_ADDRESS}:10250"
        network = f"net=10.96.0.0/16,host={HOST_ADDRESS},hostfwd=tcp:{kubelet}-{kubelet}"
        return self.on_host(
            "qemu-system-x86_64",
            *("-L", self._host / "usr/share/qemu", "-L", self._host / "usr/share/seabios"),
            *("-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot"),
            *("-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "3G"),
            *("-kernel", kernel, "-initrd", self._make_ram_disk()),
            *("-append", "console=ttyS0 quiet panic=-1 mitigations=off"),
            *("-drive", f"file={self._make_disk(cluster)},format=raw,if=virtio,cache=unsafe"),
            *("-netdev", f"user,id=net,{network}", "-device", "virtio-net-pci,netdev=net,romfile="),
        )
