#!/usr/bin/env bash
# Gathers what builds a binary for glibc 2.17, without root, and prints the folder that holds it:
# conda-forge's compiler and system root, Debian 12's headers and static libraries, and a small
# static libcurl built from Debian 12's source.
# Usage: toolchain.sh x86_64|aarch64
set -euo pipefail

case ${1:-} in
  x86_64) conda_platform=linux-64 debian_architecture=amd64 ;;
  aarch64) conda_platform=linux-aarch64 debian_architecture=arm64 ;;
  *)
    echo "usage: $0 x86_64|aarch64" >&2
    exit 2 ;;
esac
libraries=(libcli11-dev libfmt-dev libfmt9 libexpected-dev nlohmann-json3-dev libtomlplusplus-dev
  libre2-dev libre2-9 zlib1g-dev libarchive-dev liblzma-dev libzstd-dev
  libbz2-dev libbz2-1.0 nettle-dev libssl-dev libyaml-dev)
folder=${XDG_CACHE_HOME:-$HOME/.cache}/cudamedic-dist/$1
toolchain_file=$(realpath "$(dirname "$0")/../../cmake/old_glibc.cmake")

get_compiler() {
  local tool
  tool=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "$0: needs micromamba, mamba or conda on PATH" >&2
    exit 3
  }
  "$tool" create --yes --quiet --prefix "$folder/compiler" --override-channels \
    --channel conda-forge "gxx_impl_$conda_platform=14" "sysroot_$conda_platform=2.17"
  # The specs that come with it would put this folder into the binary's RPATH.
  "$folder/compiler/bin/$1-conda-linux-gnu-g++" -dumpspecs > "$folder/specs"
}

get_libraries() {
  local apt=$folder/apt key=/usr/share/keyrings/debian-archive-keyring.gpg
  mkdir -p "$apt/lists/partial" "$apt/none" "$folder/libraries"
  for type in deb deb-src; do
    echo "$type [signed-by=$key] http://deb.debian.org/debian bookworm main"
    echo "$type [signed-by=$key] http://deb.debian.org/debian-security bookworm-security main"
  done > "$apt/sources.list"
  local private=(-qq -o "Dir::State=$apt" -o Dir::State::status=/dev/null -o "Dir::Cache=$apt"
    -o "Dir::Etc::SourceList=$apt/sources.list" -o "Dir::Etc::SourceParts=$apt/none"
    -o "APT::Architecture=$debian_architecture" -o "APT::Architectures=$debian_architecture"
    -o "APT::Sandbox::User=$(id -un)")
  apt-get "${private[@]}" --error-on=any update
  (cd "$apt" && apt-get "${private[@]}" download "${libraries[@]}" &&
    apt-get "${private[@]}" source curl > /dev/null)
  mv "$apt"/curl-*/ "$folder/curl"
  for package in "$apt"/*.deb; do dpkg-deb --extract "$package" "$folder/libraries"; done
  rm -r "$apt"
}

# Debian's own libcurl.a needs Kerberos, which Debian has only as shared libraries. This one speaks
# HTTP, HTTPS and file, and has no built-in paths: src/os/http.cpp finds the host's certificates,
# and the host's openssl.cnf, which may name providers for another OpenSSL, is not read.
build_libcurl() {
  local source=$folder/curl
  local options=("-DBUILD_"{CURL_EXE,SHARED_LIBS,TESTING}"=OFF" -DENABLE_MANUAL=OFF
    -DCURL_USE_OPENSSL=ON -DOPENSSL_USE_STATIC_LIBS=ON -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON
    -DCURL_USE_LIBPSL=OFF -DCURL_USE_LIBSSH2=OFF -DUSE_LIBIDN2=OFF -DCURL_ZLIB=OFF
    -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none "-DCMAKE_INSTALL_LIBDIR=lib/$1-linux-gnu"
    "-DCURL_DISABLE_"{DICT,FTP,GOPHER,IMAP,LDAP,LDAPS,MQTT,POP3,RTSP,SMB,SMTP,TELNET,TFTP}"=ON"
    "-DCURL_DISABLE_"{ALTSVC,COOKIES,DOH,HSTS,NTLM}"=ON")
  cmake -S "$source" -B "$source/build" -G Ninja --toolchain "$toolchain_file" --log-level=ERROR \
    -DCUDAMEDIC_TOOLCHAIN="$folder" -DCMAKE_BUILD_TYPE=MinSizeRel "${options[@]}"
  cmake --build "$source/build"
  cmake --install "$source/build" --prefix "$folder/libraries/usr" > /dev/null
  install -D "$source/debian/copyright" "$folder/libraries/usr/share/doc/curl/copyright"
  rm -r "$source"
}

# A release must not be linked against libraries that have since had a security update.
if [ -z "$(find "$folder/done" -mtime -7 -newer "$0" 2> /dev/null)" ]; then
  rm -rf "$folder"
  get_compiler "$1" >&2
  get_libraries >&2
  build_libcurl "$1" >&2
  touch "$folder/done"
fi
echo "$folder"
