# Run at build time: writes OUTPUT, a source whose function NAME gives each of FILES.
set(rows "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND rows "    {\"${name}\", \"${escaped}\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"syncer/util/embedded.hpp\"
std::span<const syncer::embedded::File> syncer::embedded::${NAME}() {
  using namespace std::string_view_literals;
  static constexpr File kFiles[] = {
${rows}  };
  return kFiles;
}
")
