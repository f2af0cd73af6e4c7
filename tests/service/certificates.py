"""Certificates for servers on loopback."""

import ssl
import subprocess
from pathlib import Path
from typing import NamedTuple

from support import LOOPBACK


class Certificate(NamedTuple):
    file: Path
    key: Path

    def fingerprint(self):
        """As openssl prints it: "sha256 Fingerprint=0A:1B:..."."""
        command = ["openssl", "x509", "-noout", "-fingerprint", "-sha256", "-in", self.file]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.file, self.key)
        return context


def make_certificate(folder, name, host=f"IP:{LOOPBACK}", authority=None):
    """It is self-signed, unless it has an authority."""
    made = Certificate(folder / f"{name}.crt", folder / f"{name}.key")
    command = ["openssl", "req", "-x509", "-nodes", "-subj", f"/CN={name}", "-newkey", "ec"]
    command += ["-pkeyopt", "ec_paramgen_curve:prime256v1", "-addext", f"subjectAltName={host}"]
    if authority:
        command += ["-CA", authority.file, "-CAkey", authority.key]
    subprocess.run(
        [*command, "-out", made.file, "-keyout", made.key], check=True, capture_output=True
    )
    return made
