# shellcheck shell=bash
# The chart that the tests of the packages deploy. Sourcing this only defines a function.

# write_chart DIR: a chart of one ConfigMap, which holds the value `text`.
write_chart() {
  mkdir -p "$1/templates"
  printf 'apiVersion: v2\nname: note\nversion: 1.0.0\n' >"$1/Chart.yaml"
  cat >"$1/templates/note.yaml" <<'TEMPLATE'
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  text: {{ .Values.text | quote }}
TEMPLATE
}
