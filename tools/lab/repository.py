"""A git repository with a project in it."""

from collections.abc import Mapping

from tools.lab.sandbox import Sandbox, write


class Repository:
    """`tree` is where commits are made, and `remote` is the bare repository that syncer reads."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self.tree = sandbox.directory / "project"
        self.remote = sandbox.directory / "project.git"
        sandbox.run("git", "init", "--quiet", "--initial-branch=main", self.tree)
        sandbox.run("git", "init", "--quiet", "--initial-branch=main", "--bare", self.remote)
        self.git("config", "user.name", "lab")
        self.git("config", "user.email", "lab@example.com")
        # Housekeeping in the background would disturb measurements, and outlive the run.
        self.git("config", "gc.auto", "0")
        sandbox.run("git", "-C", self.remote, "config", "receive.autogc", "false")

    def git(self, *arguments: str) -> str:
        return self._sandbox.run("git", "-C", self.tree, *arguments).strip()

    def put(self, files: Mapping[str, str | None]) -> None:
        """Writes files into the tree; None deletes one."""
        for name, text in files.items():
            if text is None:
                (self.tree / name).unlink(missing_ok=True)
            else:
                write(self.tree / name, text)

    def commit(self, subject: str) -> str:
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def publish(self, subject: str) -> str:
        commit = self.commit(subject)
        self.git("push", "--quiet", str(self.remote), "main")
        return commit
