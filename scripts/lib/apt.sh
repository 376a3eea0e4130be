# shellcheck shell=bash
# Unpacks sets of packages from apt's sources into SYNCER_DEV_HOME. Nothing is installed, so no
# service starts and no root is needed. Source it after environment.sh.

# debian_directory PACKAGE...: prints where this set of packages goes.
debian_directory() {
  echo "$SYNCER_DEV_HOME/debian-$(sha256sum <<<"$*" | cut -c1-12)"
}

# unpack_debian KIND DIR PACKAGE...: fills DIR, unless that is done. KIND is one of:
#   programs  to run on this machine: the packages, and whichever dependencies the machine lacks
#   root      to be a root file system: these packages and no others, listed in dpkg's database
unpack_debian() {
  local kind=$1 directory=$2
  [[ ! -f $directory/.complete ]] || return 0
  command -v apt-get >/dev/null || return 1
  (
    flock 9
    [[ ! -f $directory/.complete ]] || exit 0
    umask 022
    rm -rf "$directory"
    download_debs "$kind" "$directory/debs" "${@:3}" &&
      "extract_$kind" "$directory" "$directory"/debs/*.deb &&
      rm -rf "$directory/debs" &&
      touch "$directory/.complete"
  ) 9>"$SYNCER_DEV_HOME/apt.lock" >&2
}

download_debs() {
  local kind=$1 directory=$2 state=$SYNCER_DEV_HOME/apt missing=()
  local apt=(apt-get -qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache"
    -o Debug::NoLocking=1 -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)")
  shift 2
  mkdir -p "$state/lists/partial" "$state/cache/archives/partial" "$directory"
  "${apt[@]}" update || return 1
  if [[ $kind == programs ]]; then
    mapfile -t missing < <("${apt[@]}" --simulate --no-install-recommends install "$@" |
      awk '$1 == "Inst" {print $2}')
  fi
  (cd "$directory" && printf '%s\n' "$@" "${missing[@]}" | sort -u | xargs "${apt[@]}" download)
}

extract_programs() {
  local deb
  for deb in "${@:2}"; do
    dpkg-deb --extract "$deb" "$1" || return 1
  done
}

extract_root() {
  local root=$1 name deb
  for name in bin lib lib64 sbin; do
    mkdir -p "$root/usr/$name" && ln -s "usr/$name" "$root/$name" || return 1
  done
  mkdir -p "$root/var/lib/dpkg" || return 1
  for deb in "${@:2}"; do
    dpkg-deb --fsys-tarfile "$deb" |
      tar --extract --keep-directory-symlink --no-same-owner --directory "$root" || return 1
    dpkg-deb --field "$deb" | sed '1a Status: install ok installed' || return 1
    echo
  done >"$root/var/lib/dpkg/status"
}
