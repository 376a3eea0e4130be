# Run at build time: writes OUTPUT, a source that names the commit, whenever that has changed.
execute_process(COMMAND git -C ${SOURCE} rev-parse --short=12 HEAD
  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(COMMIT)
  set(commit ${COMMIT})
elseif(NOT commit OR NOT EXISTS ${SOURCE}/.git)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT
  "namespace syncer::cli {\nconst char* built_commit() { return \"${commit}\"; }\n}\n")
