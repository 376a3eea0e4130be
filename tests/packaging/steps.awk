# Splits a composite action into files under `out`: `defaults` and ID.env hold NAME=VALUE lines,
# ID.sh holds a step's script, and `order` the ids. It reads only the layout that action.yml has,
# and fails on any other key, which a runner would obey and the test would miss.

function pair(line) {
  sub(/^ +/, "", line)
  sub(/: /, "=", line)
  return line
}

block == "run" && /^(        |$)/ { print substr($0, 9) > (out "/" id ".sh"); next }
/^ *(#|$)/ { next }
block == "env" && /^        [A-Z_]+: / { print pair($0) > (out "/" id ".env"); next }
{ block = "" }

/^[a-z]/ { section = $1; next }
section == "inputs:" && /^  [a-z]/ { input = substr($1, 1, length($1) - 1) }
section == "inputs:" && $1 == "default:" {
  sub(/^ +default: /, "")
  gsub(/^"|"$/, "")
  print input "=" $0 > (out "/defaults")
}
section != "runs:" || /^  (using: composite|steps:)$/ || /^      shell: bash$/ { next }

/^    - name: / { id = ""; next }
/^      id: / { id = $2; print id > (out "/order"); next }
id != "" && /^      env:$/ { block = "env"; next }
id != "" && /^      run: \|$/ { block = "run"; next }
{ print FILENAME ":" FNR ": the test cannot run this line: " $0 > "/dev/stderr"; exit 1 }
