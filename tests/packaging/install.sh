#!/usr/bin/env bash
# Checks scripts/install, `cmake --install` and the systemd units.
# Usage: tests/packaging/install.sh BUILD_DIR
set -euo pipefail
# shellcheck source=tests/packaging/lib.sh
source "$(dirname "$0")/lib.sh" "${1:-}"
need_debian_packages
isolate

scenario "scripts/install refuses what it cannot do"
refused "unknown argument" "$ROOT/scripts/install" --prefx there
refused "there is no program" "$ROOT/scripts/install" --prefix there --bin nowhere
touch file
refused "cannot write to" "$ROOT/scripts/install" --prefix file/there --bin "$bin"

scenario "It replaces an earlier installation, and leaves the rest of the prefix alone"
mkdir -p "a clone/build" "a prefix"/{bin,lib/syncer}
cp -R "$ROOT"/{cmake,environment.yml,packaging,schemas,scripts,tools} "a clone"
cp "$bin/syncer" "a clone/build"
touch "a prefix"/{bin/other,bin/syncer,lib/syncer/libstale.so}
chmod 750 "a prefix/bin"
"a clone/scripts/install" --prefix "a prefix" --bin "a clone/build" >install.log
check_installation "a prefix"
[[ -f "a prefix/bin/other" && ! -f "a prefix/lib/syncer/libstale.so" ]]
same "$(stat --format %a "a prefix/bin")" 750

scenario "That works with the clone deleted, moved, and through a link"
rm -r "a clone"
mkdir root
mv "a prefix" root/usr
ln -s root/usr/bin/syncer syncer
same "$(./syncer --version)" "$("$bin/syncer" --version)"
[[ $(./syncer --version) =~ ^syncer\ [0-9.]+\ \(commit\ .+\)$ ]]
same "$(ldd root/usr/bin/syncer | grep -F -e "$SYNCER_DEV_HOME/" -e 'not found' || true)" ""
./syncer init -C project >/dev/null
./syncer lock -C project >/dev/null
./syncer render -C project >/dev/null

scenario "systemd finds no fault in the units, and can make their user"
cp -Rn "$DEBIAN_TOOLS/lib/systemd/system" root/usr/lib/systemd
verify() {
  with_debian_tools systemd-analyze verify --root "$work/root" --man=no --generators=no \
    --recursive-errors=no syncer.service syncer-sync.service syncer-sync.timer
}
verify >verify.log 2>&1
same "$(<verify.log)" ""
with_debian_tools systemd-sysusers --root "$work/root" --dry-run >sysusers.log 2>&1
has sysusers.log "Creating user 'syncer'"
mv root/usr/bin/syncer root/usr/bin/moved
refused "syncer is not executable" verify

scenario "Each setting of syncer.env is one that syncer has"
{ "$bin/syncer" --help && "$bin/syncer" run --help; } >help.log
while read -r flag; do
  has help.log "--$flag "
done < <(sed -n 's/^#\?SYNCER_\([A-Z_]*\)=.*/\1/p' "$ROOT/packaging/systemd/syncer.env" | tr A-Z_ a-z-)

if [[ -f $bin/cmake_install.cmake ]]; then
  scenario "cmake --install stages a distribution's package, with no bundled library"
  DESTDIR=$work/staged cmake --install "$bin" --prefix /usr >cmake.log
  check_installation staged/usr
  [[ -x staged/usr/bin/syncer && ! -e staged/usr/lib/syncer ]]
fi
