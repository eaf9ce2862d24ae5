"""Self-signed certificates for 127.0.0.1, from the real OpenSSL."""

import subprocess


def certificate(folder, name="server"):
    """The certificate's file, and its key's."""
    request = "openssl req -x509 -newkey rsa:2048 -nodes -addext subjectAltName=IP:127.0.0.1"
    request += f" -subj /CN={name}"
    pair = folder / f"{name}.pem", folder / f"{name}.key"
    subprocess.run([*request.split(), "-out", pair[0], "-keyout", pair[1]], check=True, capture_output=True)
    return pair
