"""Workloads whose pods the stand-in node makes, and what tests ask about them."""

import json
from typing import Any

from jsonschema import Draft202012Validator
from kit import Case
from objects import deployment, hook_job

from tools.lab.agent import Agent
from tools.lab.cluster import Json
from tools.lab.sandbox import ROOT


def with_pods(workload: Json, fate: str, **container: Any) -> Json:
    template = workload["spec"]["template"]
    template.setdefault("metadata", {})["annotations"] = {"lab/pods": fate}
    template["spec"]["containers"][0] |= container
    return workload


def app(fate: str = "ready", tag: str = "4.1", replicas: int = 1, **container: Any) -> Json:
    workload = deployment("app", replicas=replicas)
    return with_pods(workload, fate, image=f"example.com/app:{tag}", **container)


def hook(fate: str, event: str = "pre-install", delete: str = "") -> Json:
    return with_pods(hook_job("migrate", event, delete=delete), fate)


class PodCase(Case):
    def declare(self, *objects: Json | str, **options: Any) -> None:
        self.release("app", *objects, **({"wait": True} | options))

    def deploy(self, *objects: Json | str, **options: Any) -> Json:
        self.declare(*objects, **options)
        return self.sync().step("app")

    def failure(self, *objects: Json | str, **options: Any) -> str:
        self.declare(*objects, **options)
        return str(self.sync(code=1).step("app")["error"]["message"])

    def befall(self, fate: str) -> None:
        """With no new revision, and no new pods."""
        self.kubectl("annotate", "--overwrite", "deployment", "app", f"lab/pods={fate}")

    def health_of(self, agent: Agent) -> Json:
        found = [
            each["health"] for each in agent.status()["releases"] if each["id"] == self.id("app")
        ]
        return found[0] if found else {"state": None}

    def await_health(self, agent: Agent, state: str) -> Json:
        def probe() -> Json | None:
            health = self.health_of(agent)
            return health if health["state"] == state else None

        return self.until(f"the release to be {state}", probe)

    def expect_fits(self, document: Json, schema: str) -> None:
        Draft202012Validator(json.loads((ROOT / f"schemas/{schema}.json").read_text())).validate(
            document
        )
