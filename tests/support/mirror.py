"""A loopback stand-in for NVIDIA's download host, with its real layouts."""

import functools
import gzip
import hashlib
import io
import json
import os
import ssl
import subprocess
import tarfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Link(str):
    """A symbolic link's target, in place of a file's bytes."""


def tarball(files, mode="xz", extra=()):
    """`files` maps paths to contents. `extra` are entries that are added as they are."""
    output = io.BytesIO()
    with tarfile.open(
        fileobj=output, mode=f"w:{mode}", **({"preset": 0} if mode == "xz" else {})
    ) as tar:
        for path, content in files.items():
            entry = tarfile.TarInfo(path)
            # As in NVIDIA's cuDNN tarballs, which need a chmod afterwards.
            entry.mode = 0o700 if "/bin/" in "/" + path else 0o600
            if isinstance(content, Link):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            data = content.encode() if isinstance(content, str) else content
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
        for entry in extra:
            tar.addfile(entry, io.BytesIO(bytes(entry.size)))
    return output.getvalue()


def below(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def deb(name, version, files, depends="", scripts=None, conflicts=""):
    control = f"Package: {name}\nVersion: {version}\nArchitecture: amd64\nMaintainer: tests\n"
    control += f"Conflicts: {conflicts}\n" * bool(conflicts)
    control += f"Depends: {depends}\n" * bool(depends) + "Description: made for a test\n"
    folders = sorted({str(up) for path in files for up in Path(path).parents} - {"."})
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:
        for folder in folders:
            entry = tarfile.TarInfo(f"./{folder}")
            entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(entry)
        with tarfile.open(fileobj=io.BytesIO(tarball(below(".", files), ""))) as plain:
            for entry in plain:
                entry.mode |= 0o044
                tar.addfile(entry, plain.extractfile(entry) if entry.isfile() else None)
    members = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": tarball({"./control": control, **(scripts or {})}, "gz"),
        "data.tar.gz": gzip.compress(data.getvalue(), mtime=0),
    }
    archive = b"!<arch>\n"
    for member, content in members.items():
        archive += f"{member:<16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(content):<10}`\n".encode()
        archive += content + b"\n" * (len(content) % 2)
    return archive


class Signer:
    """An OpenPGP key that stands for NVIDIA's."""

    def __init__(self, home):
        self.home = home
        self.gpg("--passphrase", "", "--quick-generate-key", "tests", "ed25519", "sign", "never")
        listing = self.gpg("--list-keys", "--with-colons").decode()
        self.fingerprint = listing.split("fpr:::::::::")[1][:40]
        self.public = self.gpg("--armor", "--export")
        self.binary = self.gpg("--export")

    def gpg(self, *arguments, data=b""):
        command = ["gpg", "--homedir", self.home, "--batch", "--quiet", *arguments]
        return subprocess.run(command, input=data, check=True, stdout=subprocess.PIPE).stdout

    def close(self):
        subprocess.run(["gpgconf", "--homedir", self.home, "--kill", "gpg-agent"], check=True)


class Handler(BaseHTTPRequestHandler):
    def __init__(self, mirror, *arguments):
        self.mirror = mirror
        super().__init__(*arguments)

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.send_error(407)

    def do_HEAD(self):
        # uv then reads a wheel's metadata from the start of the file, and not by ranges.
        self.send_response(
            200 if (self.mirror.root / self.path[1:].partition("?")[0]).exists() else 404
        )
        self.send_header("Content-Length", "0")
        self.end_headers()

    def do_GET(self):
        # A proxy is given the whole address.
        path = "/" + self.path.split("/", 3)[3] if "://" in self.path else self.path
        path = os.path.normpath(path.partition("?")[0].replace("%2b", "+")).lstrip("/")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.mirror.requests.append((path, start))
        file = self.mirror.root / path
        fault = next((f for name, f in self.mirror.faults.items() if name in path), [])
        fault = fault.pop(0) if isinstance(fault, list) and fault else fault
        if isinstance(fault, int) or not file.exists():
            return self.send_error(fault or 404)
        if (file / "index.html").exists():
            body = (file / "index.html").read_bytes()
        elif file.is_dir():
            names = sorted(item.name for item in file.iterdir())
            body = "".join(f"<li><a href='{name}'>{name}</a></li>\n" for name in names).encode()
        else:
            body = file.read_bytes()
        start = 0 if fault == "no-ranges" else start
        self.send_response(206 if start else 200)
        self.send_header(
            "Content-Type", "text/html" if file.is_dir() else "application/octet-stream"
        )
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        if fault != "endless":
            self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        try:
            self.send_body(body[start:], fault)
        except OSError:
            return None

    def send_body(self, body, fault):
        half = len(body) // 2
        if fault == "corrupt":
            body = body[:half] + bytes([body[half] ^ 1]) + body[half + 1 :]
        self.wfile.write(body[: {"cut": half, "stall": half, "empty": 0}.get(fault or None)])
        while fault == "endless":
            self.wfile.write(bytes(1 << 16))
        if fault in ("stall", "empty"):
            self.mirror.has_stalled.set()
        while fault == "stall" and self.mirror.faults:
            time.sleep(0.02)


class Mirror:
    """`faults` maps a part of a path to what goes wrong with it: always, or as a list, in turn."""

    def __init__(self, root):
        self.root = root
        root.mkdir()
        self.faults, self.requests = {}, []
        self.has_stalled = threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, self))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.faults = {}
        self.server.shutdown()
        self.server.server_close()

    def use_tls(self, folder):
        """Serves HTTPS from now on. Returns the self-signed certificate, in a hashed folder."""
        (folder / "certificates").mkdir()
        script = (
            "openssl req -x509 -newkey ed25519 -nodes -keyout ../key -out site.pem -subj /CN=site "
            "-addext subjectAltName=IP:127.0.0.1 && openssl rehash ."
        )
        certificate = folder / "certificates/site.pem"
        subprocess.run(script, shell=True, cwd=certificate.parent, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, folder / "key")
        accept = self.server.get_request

        def accept_securely():
            connection, address = accept()
            return context.wrap_socket(connection, server_side=True), address

        self.server.get_request = accept_securely
        self.url = self.url.replace("http", "https")
        return certificate

    def put(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def downloads(self):
        return [path for path, _ in self.requests if path.endswith((".xz", ".deb", ".rpm", ".tgz"))]

    def leaf(self, product, name, version, content, platform, suffix=""):
        stem = f"{name}-{platform}-{version}{suffix}-archive"
        if isinstance(content, dict):
            content = tarball(below(stem, {"LICENSE": name, **content}))
        path = f"{name}/{platform}/{stem}.tar.xz"
        self.put(f"{product}/redist/{path}", content)
        sha256 = hashlib.sha256(content).hexdigest()
        return {"relative_path": path, "sha256": sha256, "size": str(len(content))}

    def manifest(self, product, label, components, platforms=("linux-x86_64",)):
        """A component is its files, its archive's bytes, or a list of (CUDA, files) variants."""
        whole = {"release_date": "2024-04-03"}
        for name, content in components.items():
            entry = whole[name] = {"name": name, "license": "CUDA Toolkit", "version": label}
            for platform in platforms:
                if isinstance(content, list):
                    entry["cuda_variant"] = [cuda for cuda, _ in content]
                    entry[platform] = {
                        f"cuda{cuda}": self.leaf(
                            product, name, label, files, platform, f"_cuda{cuda}"
                        )
                        for cuda, files in content
                    }
                else:
                    entry[platform] = self.leaf(product, name, label, content, platform)
        return self.put(f"{product}/redist/redistrib_{label}.json", json.dumps(whole))

    def repository(self, folder, packages, signer, *, key="3bf863cc.pub", inline=True):
        """A flat apt repository. A package is the arguments of `deb`."""
        for package in packages:
            self.put(f"{folder}/{package[0]}_{package[1]}_amd64.deb", deb(*package))

        def index(*arguments):
            command = ["apt-ftparchive", *arguments, "."]
            return subprocess.check_output(command, cwd=self.root / folder)

        self.put(
            f"{folder}/Packages.gz",
            gzip.compress(self.put(f"{folder}/Packages", index("packages")).read_bytes()),
        )
        fields = [
            "-oAPT::FTPArchive::Release::" + x for x in ("Origin=NVIDIA", "Label=NVIDIA CUDA")
        ]
        release = self.put(f"{folder}/Release", index(*fields, "release")).read_bytes()
        self.put(f"{folder}/Release.gpg", signer.gpg("--armor", "--detach-sign", data=release))
        if inline:
            self.put(f"{folder}/InRelease", signer.gpg("--clearsign", data=release))
        self.put(f"{folder}/{key}", signer.public)
