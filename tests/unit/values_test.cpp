#include <random>

#include "kit/sandbox.hpp"
#include "syncer/values/merge.hpp"
#include "syncer/yaml/write.hpp"

namespace syncer::test {
namespace {

TEST(Yaml, TypesScalarsAsHelmDoes) {
  const StringMap cases = {
      {"on", "true"},
      {"N", "false"},
      {"oN", R"("oN")"},
      {"~", "null"},
      {"0755", "493"},
      {"0o755", "493"},
      {"{a: [.nan, {~: 1}], a: 1}", R"({"a": 1})"},
      {"008", "8"},
      {"0x1F", "31"},
      {"0b11", "3"},
      {"1e3", "1000"},
      {"1_000", "1000"},
      {"1.10", "1.1"},
      {"1:30", R"("1:30")"},
      {".5", "0.5"},
      {"1e999", R"("1e999")"},
      {"'on'", R"("on")"},
      {"!!str 1", R"("1")"},
      {"2001-12-14", R"("2001-12-14")"},
      {"{on: 1, off: 2, 'on': 3, 0x10: 4, 1.50: 5}",
       R"({"1.5": 5, "16": 4, "false": 2, "on": 3, "true": 1})"},
      {"{a: 1, <<: [{a: 2, b: 2}, {b: 3, c: 3}], c: 4}", R"({"a": 2, "b": 2, "c": 4})"}};
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(yaml::write_flow(from_yaml(text)), expected) << text;
  }
}

TEST(Yaml, ErrorsHaveAPlace) {
  const StringMap cases = {
      {"a: 1\nb: .inf", "f:2:4: error: Helm accepts neither infinity nor NaN"},
      {"a:\n\t- b", "f:2:1: error: invalid YAML"},
      {"a: &base 1\nb: *bsae",
       "f:2:4: error: unknown anchor \"bsae\"\n  hint: did you mean \"base\"?"},
      {"a: {[x]: 1}\na: 2", "f:1:5: error: a key cannot be null, a list or a map"},
      {"a: 1\n~: 2", "f:2:1: error: a key cannot be null"},
      {"a: 1\nb: \xff", "f:2:4: error: invalid YAML"},
      {std::string(300, '['), "nested more than 200 levels"}};
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT(error_of(yaml::load(text, "f")), HasSubstr(expected));
  }
}

TEST(Yaml, WhatIsWrittenReadsBackTheSame) {
  const Strings pieces = {"on",   "~",      "1",      "0x1", "e3", "a", " ",  "\n", ":",    "#",
                          "-",    "'",      "\"",     "\\",  "{",  "&", "<<", "\t", "é",    "😀",
                          "\x7f", "\u2028", "\u0085", "|",   "?",  ",", "\r", "%",  "null", "."};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat
  for (int i = 0; i < 3000; ++i) {
    std::string text;
    for (auto count = random() % 5; count > 0; --count) {
      text += pieces[random() % pieces.size()];
    }
    const Json value = {{"list", Json::array({text, 1.5, nullptr, Json::object()})},
                        {"map", {{text, text}}}};
    ASSERT_EQ(yaml::load(yaml::write(value), "f").value_or(Json()), value) << yaml::write(value);
    ASSERT_EQ(yaml::load(yaml::write_flow(value), "f").value_or(Json()), value);
  }
}

TEST(Values, SetPathsFollowHelm) {
  struct Case {
    std::string before, path, after;
  };
  for (const auto& [before, path, after] :
       std::vector<Case>{{"{}", R"(a.b\.c)", "{a: {b.c: x}}"},
                         {"{l: [1]}", "l[2]", "{l: [1, null, x]}"},
                         {"{l: [1]}", "l[0].k", "{l: [{k: x}]}"},
                         {"{}", "l[1][0]", "{l: [null, [x]]}"},
                         {"{}", "a,b", "{'a,b': x}"}}) {
    Json values = from_yaml(before);
    must(values::assign(values, must(values::parse_path(path)), "x"));
    EXPECT_EQ(values, from_yaml(after)) << path;
  }
  Json scalar = from_yaml("a: 1");
  EXPECT_THAT(error_of(values::assign(scalar, must(values::parse_path("a.b")), 1)),
              HasSubstr("\"a\" is not a map"));
  for (const char* path : {"", "a..b", "a.", "a[", "a[-1]", "a[65537]", "a[0]b"}) {
    EXPECT_FALSE(values::parse_path(path)) << path;
  }
}

TEST(Values, CanonicalTextTellsAnIntegerFromAFloat) {
  EXPECT_NE(values::canonical({{"a", 1}}), values::canonical({{"a", 1.0}}));
  EXPECT_EQ(values::canonical(from_yaml("{a: x, b: z}")),
            values::canonical(from_yaml("b: z # note\na: 'x'")));
}

}  // namespace
}  // namespace syncer::test
