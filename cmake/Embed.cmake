# Run at build time: writes OUTPUT, a source that holds each file of DIRECTORY.
file(GLOB names RELATIVE ${DIRECTORY} ${DIRECTORY}/*)
set(rows "")
foreach(name IN LISTS names)
  file(READ ${DIRECTORY}/${name} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND rows "    {\"${name}\", \"${escaped}\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"page_files.hpp\"
namespace syncer::server {
std::span<const PageFile> page_files() {
  using namespace std::string_view_literals;
  static constexpr PageFile kFiles[] = {
${rows}  };
  return kFiles;
}
}
")
