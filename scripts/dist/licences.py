"""The licences of what is compiled into the release binary."""

import re
from pathlib import Path

# By the Debian package that holds the notice.
LIBRARIES = {
    "CLI11": "libcli11-dev",
    "fmt": "libfmt-dev",
    "tl::expected": "libexpected-dev",
    "JSON for Modern C++": "nlohmann-json3-dev",
    "toml++": "libtomlplusplus-dev",
    "libcurl": "curl",
    "RE2": "libre2-9",
    "zlib": "zlib1g-dev",
    "libarchive": "libarchive-dev",
    "liblzma": "liblzma-dev",
    "Zstandard": "libzstd-dev",
    "bzip2": "libbz2-dev",
    "Nettle": "nettle-dev",
    "OpenSSL": "libssl-dev",
    "LibYAML": "libyaml-dev",
}
COMMON = Path("/usr/share/common-licenses")
PREFACE = """\
cudamedic's binary holds the libraries below, as Debian 12 builds them, except that libcurl is built
from Debian 12's source with fewer features; https://sources.debian.org has their sources. It also
holds GCC's libstdc++ and libgcc, under the GCC Runtime Library Exception. Nettle is used under the
LGPL 3: `make dist` in cudamedic's source links the binary again, with any build of it.
"""


def third_party_licences(toolchain: Path) -> str:
    documents = toolchain / "libraries/usr/share/doc"
    texts = {name: (documents / deb / "copyright").read_text() for name, deb in LIBRARIES.items()}
    # Debian's notices only point to the texts of the common licences.
    cited = set(re.findall(r"common-licenses/([\w.-]*\w)", "".join(texts.values())))
    for path in (COMMON / name for name in sorted(cited | {"LGPL-3", "GPL-3"})):
        if path.is_file():
            texts[str(path.resolve())] = path.read_text()
    return PREFACE + "".join(f"\n{'=' * 80}\n{name}\n\n{text}" for name, text in texts.items())
