#!/usr/bin/env python3
"""Times the inlay command: how it grows with its input, and beside `kyverno apply`.

    bench/cli.py INLAY [KYVERNO]

A figure is the least CPU time, user and system, of several runs. The two sides of a ratio run by turns.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

RUNS = 5
SMALL, LARGE = 1_000, 10_000
MOST_GROWTH = 12
LEAST_LEAD = 25
CLUSTERS = 40

ANNOTATED = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: app-{index}
  namespace: shop
  annotations:
    redhat-cop.redhat.io/patch: |
      data:
        region: {{{{ {function} "shop" "facts-{index}" "region" }}}}
data:
  region: PLACEHOLDER
"""
SOURCE = """\
apiVersion: v1
kind: ConfigMap
metadata: {{name: facts-{index}, namespace: shop}}
data: {{region: north-{index}}}
"""
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-{index}
  namespace: shop
  labels:
    app: web-{index}
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web-{index}
  template:
    metadata:
      labels:
        app: web-{index}
    spec:
      containers:
      - name: web
        image: registry.example.com/web:1.{index}
        ports:
        - containerPort: 8080
        env:
        - name: MODE
          value: live
      - name: log
        image: registry.example.com/log:2
"""
# Both add a label that is made from the object, and a variable to each container.
INLAY_RULE = """\
rules:
- name: proxy
  targetObjectRef: {apiVersion: apps/v1, kind: Deployment}
  patch: |
    metadata:
      labels:
        owner: {{ .metadata.namespace }}
    spec:
      template:
        spec:
          containers:
          {{- range .spec.template.spec.containers }}
          - name: {{ .name }}
            env:
            - {name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}
          {{- end }}
"""
KYVERNO_POLICY = """\
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: proxy}
spec:
  rules:
  - name: proxy
    match: {any: [{resources: {kinds: [Deployment]}}]}
    mutate:
      patchStrategicMerge:
        metadata:
          labels:
            owner: "{{ request.object.metadata.namespace }}"
        spec:
          template:
            spec:
              containers:
              - (name): "*"
                env:
                - {name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}
"""


@dataclass
class Command:
    """A command, with its exit code and a text that its output must hold so many times."""

    arguments: list[str]
    text: str
    times: int
    code: int = 0

    def cpu_seconds(self) -> float:
        with tempfile.TemporaryFile() as output:
            child = subprocess.Popen(self.arguments, stdout=output, stderr=output)
            _, status, usage = os.wait4(child.pid, 0)
            output.seek(0)
            printed = output.read().decode()
        found = (os.waitstatus_to_exitcode(status), printed.count(self.text))
        if found != (self.code, self.times):
            sys.exit(f"{self.arguments} gave {found}, not {(self.code, self.times)}:\n{printed[:2000]}")
        return usage.ru_utime + usage.ru_stime

    def elapsed_seconds(self) -> float:
        start = time.perf_counter()
        self.cpu_seconds()
        return time.perf_counter() - start


def write(name: str, document: str, count: int = 1, **fields: str) -> str:
    documents = [document] if count == 1 else [document.format(index=index, **fields) for index in range(count)]
    Path(name).write_text("---\n".join(documents))
    return name


def preview(inlay: str, count: int) -> Command:
    objects = write(f"objects-{count}.yaml", ANNOTATED, count, function="fromConfigMap")
    cluster = write(f"cluster-{count}.yaml", SOURCE, count)
    return Command([inlay, "preview", objects, "--cluster", cluster], "region: north-", count)


def lint(inlay: str, count: int) -> Command:
    objects = write(f"faulty-{count}.yaml", ANNOTATED, count, function="fromConfigMop")
    return Command([inlay, "lint", objects], "error: ", count, code=1)


def manifest(inlay: str, count: int) -> Command:
    objects = write(f"objects-{count}.yaml", ANNOTATED, count, function="fromConfigMap")
    return Command([inlay, "manifest", objects], "- facts-", count)


def fleet(inlay: str) -> None:
    """A pull request that changes one manifest in ten, on clusters in four regions. This row is in elapsed time."""
    for cluster in range(CLUSTERS):
        os.makedirs(f"clusters/{cluster}")
        write(f"clusters/{cluster}/facts.yaml", SOURCE.replace("north", f"region{cluster % 4}"), SMALL // 2)
    annotated = [ANNOTATED.format(index=index, function="fromConfigMap") for index in range(SMALL // 2)]
    workloads = [DEPLOYMENT.format(index=index) for index in range(SMALL // 2)]
    changed = [each.replace('"region" }}', '"region" | upper }}') for each in annotated[: SMALL // 10]]
    old = write("old.yaml", "---\n".join(annotated + workloads))
    new = write("new.yaml", "---\n".join(changed + annotated[SMALL // 10 :] + workloads))
    start = [inlay, "preview", new, "--settings", write("rule.yaml", INLAY_RULE)]
    one = Command([*start, "--cluster", "clusters/0"], "name: HTTPS_PROXY", SMALL)
    each = Command([*start, "--each-cluster", "clusters/*"], f": {SMALL} objects", CLUSTERS)
    compared = Command([*each.arguments, "--compare", old], " changes\n", 4 * SMALL // 10)
    times = [[command.elapsed_seconds() for command in (one, each, compared)] for _ in range(RUNS)]
    alone, together, comparing = map(min, zip(*times))
    print(
        f"{CLUSTERS} clusters of {SMALL} objects on {os.cpu_count()} cores: {together:.2f} s, and {comparing:.2f} s with "
        f"--compare; {together / (CLUSTERS * alone):.2f} x a loop of previews (at most 1)"
    )


def by_turns(one: Command, other: Command) -> tuple[float, float]:
    times = [(one.cpu_seconds(), other.cpu_seconds()) for _ in range(RUNS)]
    return min(pair[0] for pair in times), min(pair[1] for pair in times)


def main(inlay: str, kyverno: str | None = None) -> None:
    rows: dict[str, Callable[[str, int], Command]] = {
        "preview, one lookup for each object": preview,
        "lint, an error in each object": lint,
        "manifest, distinct lookups": manifest,
    }
    for title, command in rows.items():
        small, large = by_turns(command(inlay, SMALL), command(inlay, LARGE))
        print(f"{title}: {small:.3f} s for {SMALL}, {large:.3f} s for {LARGE}: {large / small:.1f} x (at most {MOST_GROWTH})")
    fleet(inlay)
    if kyverno is None:
        print("preview beside kyverno apply: not run, as no KYVERNO was given")
        return
    objects, proxy = write("deployments.yaml", DEPLOYMENT, SMALL), "name: HTTPS_PROXY"
    ours = Command([inlay, "preview", objects, "--settings", write("rule.yaml", INLAY_RULE)], proxy, 2 * SMALL)
    theirs = Command([kyverno, "apply", write("policy.yaml", KYVERNO_POLICY), "--resource", objects], proxy, 2 * SMALL)
    own, other = by_turns(ours, theirs)
    print(f"preview of {SMALL} Deployments: {own:.3f} s, kyverno apply {other:.3f} s: {other / own:.1f} x (at least {LEAST_LEAD})")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    programs = [os.path.abspath(path) for path in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(*programs)
