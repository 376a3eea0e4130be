# shellcheck shell=bash
# What the tests of the packages share. Source it with the directory that holds syncer and syncer-lab.
# It moves to a scratch directory, $work, and on exit ends what `background` started.

bin=$(realpath "${1:?name the directory that holds syncer and syncer-lab}")
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
# shellcheck source=scripts/lib/packaging.sh
source "$here/../../scripts/lib/packaging.sh"
# shellcheck source=tests/packaging/note-chart.sh
source "$here/note-chart.sh"

version=$("$bin/syncer" --version | cut -d ' ' -f 2)
work=$(realpath "$(mktemp -d -t syncer-packaging.XXXXXX)")
# Names this run's projects and namespaces, on a control plane that other tests use too.
id=pkg-$(openssl rand -hex 4)
cd "$work" || exit

clean_up() {
  local code=$? file
  exec 2>/dev/null # Bash would report each kill.
  for file in "$work"/*.pid; do
    # After its end, the number may belong to another process.
    [[ -f $file && $(readlink "/proc/$(<"$file")/cwd") == "$work"* ]] || continue
    kill -KILL "$(<"$file")" || true
  done
  wait
  if ((code != 0 && code != 77)); then
    tail --verbose --lines 30 "$work"/*.log || true
  fi
  rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM
set -o errtrace
trap 'echo "FAILED at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR

skip() {
  [[ -z ${CI:-} ]] || fail "$1, and CI may not skip"
  echo "skipped: $1"
  exit 77
}

need_debian_packages() {
  get_debian_tools || skip "apt cannot supply ${TOOL_PACKAGES[*]}"
  get_debian_base || skip "apt cannot supply ${BASE_PACKAGES[*]}"
}

need_containers() {
  unshare --mount --pid --uts --fork --mount-proc unshare --root / --setuid 65532 true 2>/dev/null ||
    skip "this needs root, with the right to unshare, mount and chroot"
}

# Drops every variable that could steer a tool, above all towards a real cluster.
isolate() {
  local name
  for name in $(compgen -e); do
    [[ $name =~ ^(PATH|.+SAN_OPTIONS)$ ]] || export -n "${name?}"
  done
  mkdir home tmp
  umask 022
  export SYNCER_DEV_HOME HOME=$work/home TMPDIR=$work/tmp GIT_CONFIG_NOSYSTEM=1 KUBECONFIG=/dev/null
  git config --global user.name test
  git config --global user.email test@example.com
}

# Points helm and kubectl at the tests' control plane, through a kubeconfig that names no other file.
use_control_plane() {
  local shared=$bin/lab/first/kubeconfig
  [[ -f $shared ]] || fail "there is no $shared; scripts/lib/control-plane starts one"
  kubectl --kubeconfig "$shared" config view --flatten >kubeconfig
  export KUBECONFIG=$work/kubeconfig
}

scenario() { echo "[${SECONDS}s] $1"; }

has() { grep -qF -- "$2" "$1" || fail "$1 lacks \"$2\""; }

same() { [[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: found \"$1\" in place of \"$2\""; }

# refused TEXT COMMAND...: the command must fail, and say this.
refused() {
  if "${@:2}" >refused.log 2>&1; then
    fail "line ${BASH_LINENO[0]}: $2 succeeded"
  fi
  has refused.log "$1"
}

await() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    ((SECONDS < deadline)) || fail "line ${BASH_LINENO[0]}: timed out on $*"
    sleep 0.3
  done
}

# background NAME PROGRAM...: writes NAME.log and NAME.pid.
background() {
  : >"$1.log"
  "${@:2}" </dev/null >>"$1.log" 2>&1 &
  echo $! >"$1.pid"
}

# Prints the first loopback address in NAME.log, once there is one.
address_of() { await grep -m 1 -oE '127\.0\.0\.1:[1-9][0-9]*' "$1.log"; }

# Serves www/ over HTTPS at $url, with the authority ca.crt. Git's token is in the file git-token.
start_https() {
  local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
  openssl req -x509 "${key[@]}" -subj /CN=authority -keyout ca.key -out ca.crt 2>/dev/null
  openssl req -x509 "${key[@]}" -subj /CN=server -CA ca.crt -CAkey ca.key -out server.crt \
    -keyout server.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE 2>/dev/null
  mkdir -p www
  openssl rand -hex 16 >git-token
  background https python3 "$here/https_server.py" www server.crt server.key git-token
  # shellcheck disable=SC2034 # For the tests.
  url=https://$(address_of https)
}

# The project is www/repo, and so $url/repo.
start_project() {
  git init --quiet --initial-branch main www/repo
  mkdir www/repo/releases
  printf 'version: 1\nname: %s\nstateNamespace: %s\n' "$id" "$id" >www/repo/syncer.yaml
}

commit() {
  git -C www/repo add --all
  git -C www/repo commit --quiet --message "$1"
}

# note_says NAMESPACE NAME TEXT
note_says() {
  [[ $(kubectl --namespace "$1" get configmap "$2" --ignore-not-found -o 'jsonpath={.data.text}') == "$3" ]]
}

# Checks that PREFIX has what every kind of installation has.
check_installation() {
  local file
  for file in "$1"/share/{man/man1/syncer.1*,bash-completion/completions/syncer,zsh/*/_syncer} \
    "$1"/share/{fish/vendor_completions.d/syncer.fish,doc/syncer/{THIRD-PARTY.md,syncer.env}} \
    "$1"/lib/{systemd/system/syncer{.service,-sync.service,-sync.timer},sysusers.d/syncer.conf}; do
    [[ -s $file ]] || fail "$file is missing or empty"
  done
  bash -n "$1/share/bash-completion/completions/syncer"
  diff --recursive "$ROOT/schemas" "$1/share/syncer/schemas"
}

# unpack_image [FLAG...] REFERENCE: pulls an image into bundle/, as rootfs/ and a runtime's config.json.
unpack_image() {
  with_debian_tools skopeo --insecure-policy copy --quiet "$@" oci:pulled:latest
  with_debian_tools umoci unpack --image pulled:latest bundle
}
