#!/usr/bin/env bash
# Runs scripts/package, and uses the tarball and the .deb in a Debian root that has nothing of the
# build. Usage: tests/packaging/package.sh BUILD_DIR
set -euo pipefail
# shellcheck source=tests/packaging/lib.sh
source "$(dirname "$0")/lib.sh" "${1:-}"
need_containers
need_debian_packages
isolate
use_control_plane

name=syncer-$version-linux-amd64

# make_root DIR: a clean Debian with a helm, and the settings of a sync.
make_root() {
  make_base_root "$1"
  install -D "$SYNCER_DEV_TOOLS/bin/helm" "$1/usr/local/bin/helm"
  install -D -m 644 -t "$1/etc/syncer" kubeconfig git-token
}

# sync_in ROOT PROGRAM: syncs with an empty cache, as a user who is not root.
sync_in() {
  local scratch
  scratch=$(mktemp -d)
  chmod 777 "$scratch"
  "$here/contain" "$1" --mount "$scratch:/tmp" --env HOME=/tmp -- "$2" sync --repo "$url/repo" \
    --kubeconfig /etc/syncer/kubeconfig --git-token-file /etc/syncer/git-token
}

trust() { cat ca.crt >>"$1/etc/ssl/certs/ca-certificates.crt"; }

declare_note() {
  printf 'name: note\nnamespace: %s\nchart: note\nrepository: %s/charts\nversion: 1.0.0\nset: {text: %s}\n' \
    "$id" "$url" "$1" >www/repo/releases/note.yaml
  commit "Say $1"
}

scenario "scripts/package writes three files and their checksums"
"$ROOT/scripts/package" --bin "$bin" --out dist --fast
same "$(cd dist && sha256sum --check SHA256SUMS | wc -l)" 3
helm show chart "dist/syncer-$version-chart.tgz" >chart.log
has chart.log "appVersion: $version"

scenario "The tarball is complete, and names no path of this machine"
start_https
make_root tarball
mkdir tarball/opt
tar --extract --file "dist/$name.tar.gz" --directory tarball/opt
prefix="tarball/opt/any name"
mv "tarball/opt/$name" "$prefix"
check_installation "$prefix"
same "$(grep -rlF -e "$SYNCER_DEV_HOME/" -e "$work" "$prefix" || true)" ""

scenario "Each bundled library has its licence"
licenses=$prefix/share/doc/syncer/licenses
for library in "$prefix"/lib/syncer/*; do
  package=$(grep -F "\`${library##*/}\`" "$licenses/INDEX.md" | cut -d ' ' -f 2)
  [[ -n $(find "$licenses/${package:?}" -type f -size +0) ]] || fail "$package has no licence"
done
has "$licenses/INDEX.md" "| cli11 |"

scenario "It refuses a server that the system does not trust"
start_project
write_chart note
mkdir www/charts
"$bin/syncer-lab" publish note www/charts >/dev/null
declare_note tarball
refused certificate sync_in tarball "${prefix#tarball}/bin/syncer"

scenario "With the authority in the system's store, it syncs from git and a chart repository over HTTPS"
trust tarball
sync_in tarball "${prefix#tarball}/bin/syncer" >sync.log 2>&1
note_says "$id" note tarball
has https.log "GET /charts/note-1.0.0.tgz"

scenario "dpkg installs the .deb, which syncs too"
make_root deb
trust deb
in_deb() { PATH=$PATH:/usr/sbin:/sbin dpkg --root "$work/deb" --log /dev/null "$@" >>dpkg.log 2>&1; }
in_deb --install "dist/syncer_${version}_amd64.deb"
check_installation deb/usr
(cd deb && md5sum --check --quiet var/lib/dpkg/info/syncer.md5sums)
declare_note deb
sync_in deb syncer >sync.log 2>&1
note_says "$id" note deb

scenario "dpkg removes it all"
in_deb --purge syncer
same "$(find deb/usr -name '*syncer*')" ""
helm uninstall --namespace "$id" note >/dev/null
