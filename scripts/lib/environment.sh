# shellcheck shell=bash
# Installs the tools of environment.yml outside the checkout and puts them on PATH.
# Source it; it sets ROOT, SYNCER_DEV_TOOLS and SYNCER_DEV_HELM3.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
SYNCER_DEV_HOME=${SYNCER_DEV_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/syncer-dev}

find_installer() {
  local name
  for name in micromamba mamba conda; do
    if command -v "$name" >/dev/null; then
      echo "$name"
      return
    fi
  done
  cat >&2 <<'MESSAGE'
error: syncer's scripts install their tools with micromamba, mamba or conda, and none is on PATH.
  hint: micromamba is the smallest, a single program. Install it with your package manager, or see
        https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
MESSAGE
  return 1
}

# Prints the prefix that holds the packages of an environment file, creating it if need be.
# The prefix is named after the file's content, so checkouts that differ do not disturb each other.
ensure_prefix() {
  local name=$1 file=$2 prefix installer
  prefix=$SYNCER_DEV_HOME/$name-$(grep -v '^ *#' "$file" | sha256sum | cut -c1-12)
  if [[ ! -f $prefix/.complete ]]; then
    installer=$(find_installer) || return 1
    mkdir -p "$SYNCER_DEV_HOME"
    (
      flock 9
      [[ -f $prefix/.complete ]] && exit
      echo "Installing $(basename "$file") into $prefix (once)" >&2
      rm -rf "$prefix"
      if [[ $installer == micromamba ]]; then
        micromamba create --yes --quiet --root-prefix "$SYNCER_DEV_HOME/mamba" \
          --prefix "$prefix" --file "$file" || exit
      else
        CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
          "$installer" env create --quiet --prefix "$prefix" --file "$file" || exit
      fi
      touch "$prefix/.complete"
    ) 9>"$SYNCER_DEV_HOME/install.lock" >&2 || return 1
  fi
  echo "$prefix"
}

if [[ $(uname -sm) != "Linux x86_64" ]]; then
  echo "error: the scripts support Linux on x86-64; docs/development.md shows a plain CMake build." >&2
  exit 1
fi

SYNCER_DEV_TOOLS=$(ensure_prefix tools "$ROOT/environment.yml") || exit 1
SYNCER_DEV_HELM3=$(ensure_prefix helm3 "$ROOT/scripts/lib/helm3.yml") || exit 1
export SYNCER_DEV_TOOLS SYNCER_DEV_HELM3
export PATH=$SYNCER_DEV_TOOLS/bin:$PATH

# Relative paths in the cache's keys let a second clone reuse the first one's objects.
export CCACHE_DIR=${CCACHE_DIR:-$SYNCER_DEV_HOME/ccache} CCACHE_BASEDIR=$ROOT CCACHE_NOHASHDIR=1

# Configures a preset when it is new, or was configured with other tools or settings.
configure_preset() {
  local stamp=$ROOT/build/$1/tools.stamp wanted
  wanted="$SYNCER_DEV_TOOLS $(sha256sum <"$ROOT/CMakePresets.json")"
  if [[ ! -f $stamp || $(<"$stamp") != "$wanted" ]]; then
    (cd "$ROOT" && cmake --preset "$1" --fresh --log-level=WARNING >&2)
    echo "$wanted" >"$stamp"
  fi
}
