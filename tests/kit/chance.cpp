#include "kit/chance.hpp"

namespace syncer::test {

std::string Chance::word(std::size_t length) {
  std::string letters;
  while (letters.size() < length) {
    letters += static_cast<char>('a' + below(26));
  }
  return letters;
}

std::string Chance::awkward_text() {
  static const Strings pieces = split(
      "on/No/null/~/0755/0x1F/1e3/1_000/1.10/.inf/1:30/2001-12-14/<</=/---/.../- /? /: /:/ "
      "#/#/&a/*a/"
      "!t/|/>/%/@/`/[/]/{/}/,/'/\"/\\/ / "
      "/\t/\n/\n/\n\n/\r\n/\x1b/\x7f/\u0085/\u00a0/\u2028/\ufeff/é/😀/"
      "text/text",
      "/");
  std::string text;
  for (auto count = below(5); count > 0; --count) {
    text += pick(pieces);
  }
  return text;
}

Json Chance::value(int depth) {
  const std::vector<Json> scalars = {true, false,          0.0,  -1.0,   0.1,
                                     1e6,  123456789012.0, 1e21, 5e-324, 1.7e308};
  const auto kind = below(depth > 2 ? 4 : 6);
  if (kind < 4) {
    return kind == 0 ? scalars[below(scalars.size())] : Json(awkward_text());
  }
  Json made = kind == 4 ? Json::array() : Json::object();
  for (auto count = below(4); count > 0; --count) {
    Json& child = kind == 4 ? made.emplace_back() : made[awkward_text()];
    child = value(depth + 1);
  }
  return made;
}

}  // namespace syncer::test
