"""Mosquitto on loopback, and a subscriber whose session it keeps across restarts."""

import getpass
import itertools
import json
import subprocess

from support import LOOPBACK, PATIENCE, end, free_port, is_listening, tool, wait_for


class Broker:
    """`settings` apply to `port`. The subscriber has a listener of its own, open to all."""

    def __init__(self, folder, *settings):
        self.port, self._own_port = free_port(), free_port()
        self._folder = folder
        self._config = folder / "mosquitto.conf"
        self._heard = folder / "heard"
        self._subscriber = None
        lines = [f"user {getpass.getuser()}", "per_listener_settings true", "persistence true"]
        lines += [f"persistence_location {folder}/"]
        lines += [f"listener {self._own_port} {LOOPBACK}", "allow_anonymous true"]
        lines += [f"listener {self.port} {LOOPBACK}", *(settings or ["allow_anonymous true"])]
        self._config.write_text("\n".join(lines) + "\n")
        self._subscribe = [tool("mosquitto_sub"), "-h", LOOPBACK, "-p", str(self._own_port)]

    def __enter__(self):
        self.start()
        session = [*self._subscribe, "-c", "-i", "witness", "-q", "1", "-t", "#", "-v"]
        subprocess.run([*session, "-E"], check=True, timeout=PATIENCE)
        with self._heard.open("w") as heard:
            self._subscriber = subprocess.Popen(session, stdout=heard)
        return self

    def __exit__(self, *_):
        end(self._subscriber)
        end(self._process)

    def start(self):
        with (self._folder / "mosquitto.log").open("a") as log:
            self._process = subprocess.Popen([tool("mosquitto"), "-c", self._config], stderr=log)
        wait_for(lambda: is_listening(self.port), "the broker")

    def stop(self):
        self._process.terminate()
        self._process.wait(PATIENCE)

    def uri(self, topic="door", scheme="mqtt"):
        return f"{scheme}://{LOOPBACK}:{self.port}/{topic}"

    def lines(self):
        """Returns all that was heard so far, as topic, space and message."""
        return self._heard.read_text(errors="replace").split("\n")[:-1]

    def messages(self, topic):
        """Returns those heard so far. At least once means that one may come twice in a row."""
        heard = [line[len(topic) + 1 :] for line in self.lines() if line.startswith(f"{topic} ")]
        return [message for message, _ in itertools.groupby(heard)]

    def events(self, topic="door"):
        return [json.loads(message) for message in self.messages(topic)]

    def all_retained(self, topics):
        command = [*self._subscribe, "-t", topics, "--retained-only", "-W", "1", "-F", "%t\t%p"]
        lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
        return dict(line.split("\t", 1) for line in lines)

    def retained(self, topic):
        command = [*self._subscribe, "-t", topic, "-C", "1", "-W", "1"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    def status(self, topic="door"):
        return self.retained(f"{topic}/status")
