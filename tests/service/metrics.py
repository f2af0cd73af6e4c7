"""Reads Prometheus's text format."""

import json
import re
import subprocess

from support import PATIENCE, tool

_LABEL = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*")')


class Metrics:
    def __init__(self, service):
        answer = service.get("/metrics")
        assert answer.code == 200
        assert answer.headers["Content-Type"].startswith("text/plain")
        self.text = answer.body.decode()

    def samples(self, name):
        """Returns the labels and value of each sample of `edgepipe_NAME`."""
        lines = re.findall(rf"^edgepipe_{name}(\{{.*\}})? (\S+)$", self.text, re.MULTILINE)
        return [
            (
                {key: json.loads(text, strict=False) for key, text in _LABEL.findall(labels)},
                float(v),
            )
            for labels, v in lines
        ]

    def value(self, name, **labels):
        values = [value for own, value in self.samples(name) if own == labels]
        assert len(values) == 1, f"{name} {labels} in {self.samples(name)}"
        return values[0]

    def assert_valid(self):
        command = [tool("promtool"), "check", "metrics"]
        result = subprocess.run(
            command, input=self.text, capture_output=True, text=True, timeout=PATIENCE
        )
        assert result.returncode == 0, result.stdout + result.stderr
