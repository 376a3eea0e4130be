"""What both kinds of run start with."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tools.lab.cluster import Cluster, start_control_plane
from tools.lab.git_server import GitServer, git_server
from tools.lab.helm_spy import HelmSpy
from tools.lab.repository import Repository
from tools.lab.sandbox import Sandbox
from tools.soak.author import Author
from tools.soak.journal import Journal
from tools.soak.story import Story


@dataclass(frozen=True)
class Scene:
    sandbox: Sandbox
    cluster: Cluster
    git: GitServer
    spy: HelmSpy
    author: Author
    journal: Journal

    def agent_flags(self, interval: str) -> list[str]:
        helm = f"--helm={self.spy.program}"
        return [f"--repo={self.git.url}", f"--interval={interval}", helm, "--jobs=8"]


@contextmanager
def set_scene(sandbox: Sandbox, story: Story, helm: str) -> Iterator[Scene]:
    journal = Journal(sandbox.directory / "journal.log")
    spy = HelmSpy(sandbox.directory / "helm", helm)
    repository = Repository(sandbox)
    author = Author(repository, story, journal)
    with ExitStack() as cleanup:
        cluster = start_control_plane(sandbox, cleanup, node=True)
        git = cleanup.enter_context(git_server(sandbox, repository.remote))
        yield Scene(sandbox, cluster, git, spy, author, journal)
