# shellcheck shell=bash
# Unpacks the Debian packages that some tests run. Nothing is installed, so no service starts and
# no root is needed. Source it after environment.sh; it exports SYNCER_DEV_DEBIAN.

DEBIAN_PACKAGES=(docker-registry openssh-server openssh-client gpg gpg-agent gpgconf libnss-wrapper
  chromium chromium-driver fonts-dejavu-core prometheus)
SYNCER_DEV_DEBIAN=$SYNCER_DEV_HOME/debian-$(sha256sum <<<"${DEBIAN_PACKAGES[*]}" | cut -c1-12)
export SYNCER_DEV_DEBIAN

unpack_debian_packages() {
  local work=$SYNCER_DEV_DEBIAN/apt package
  local apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
    -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
  command -v apt-get >/dev/null || return 1
  mkdir -p "$work/lists/partial" "$work/cache/archives/partial" "$work/debs"
  "${apt[@]}" update || return 1
  # The named packages, and whichever of their dependencies this machine lacks.
  local needed
  mapfile -t needed < <("${apt[@]}" --simulate --no-install-recommends install "${DEBIAN_PACKAGES[@]}" |
    awk '$1 == "Inst" {print $2}')
  (cd "$work/debs" && printf '%s\n' "${DEBIAN_PACKAGES[@]}" "${needed[@]}" | sort -u |
    xargs "${apt[@]}" download) || return 1
  for package in "$work"/debs/*.deb; do
    dpkg-deb --extract "$package" "$SYNCER_DEV_DEBIAN" || return 1
  done
  rm -rf "$work"
  touch "$SYNCER_DEV_DEBIAN/.complete"
}

if [[ ! -f $SYNCER_DEV_DEBIAN/.complete ]] && ! unpack_debian_packages >&2; then
  echo "warning: cannot get ${DEBIAN_PACKAGES[*]} from apt; the tests that need them will skip" >&2
fi
