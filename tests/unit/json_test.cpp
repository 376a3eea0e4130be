#include "kit/chance.hpp"
#include "kit/sandbox.hpp"
#include "syncer/util/limits.hpp"

namespace syncer::test {
namespace {

TEST(JsonParser, AgreesWithTheLibraryOnWholeAndCutTexts) {
  Chance chance;
  for (int round = 0; round < 500; ++round) {
    const std::string whole = dump({{"", chance.value()}, {"n", {-1, 1, 0.5, chance.value()}}});
    for (const auto& text : {whole, whole.substr(0, chance.below(whole.size())), whole + "x"}) {
      const Json expected = Json::parse(text, nullptr, /*allow_exceptions=*/false);
      ASSERT_EQ(parse_json(text).transform(dump).value_or("refused"),
                expected.is_discarded() ? "refused" : dump(expected))
          << text;
    }
  }
  EXPECT_EQ(dump(must(parse_json(R"({"a": {"b": 1}, "a": {"c": 2}})"))), R"({"a":{"c":2}})");
}

TEST(JsonParser, PassesOverTheUnwantedKeyAndNothingElse) {
  const std::string text = R"([{"a": 1, "x": [{"y": [2]}, 3], "z": {"x": 4, "b": "x"}}, 5])";
  EXPECT_EQ(dump(must(parse_json_without(text, "x"))), R"([{"a":1,"z":{"b":"x"}},5])");
  EXPECT_THAT(error_of(parse_json_without(R"({"x": [1,]})", "x")), HasSubstr("not valid JSON"));
}

TEST(JsonParser, RefusesWhatIsTooDeepOrTooLong) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(error_of(parse_json(nested(400))), "");
  EXPECT_THAT(error_of(parse_json(nested(401))), HasSubstr("more than 400 levels"));
  const std::string zeros = replace_all(std::string(limits::kMostValues, '0'), "0", "0,");
  EXPECT_THAT(error_of(parse_json_without(R"({"x": [)" + zeros + "0]}", "x")),
              HasSubstr("more than 2000000 keys and values"));
}

}  // namespace
}  // namespace syncer::test
