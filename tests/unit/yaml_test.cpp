#include "kit/offline_test.hpp"
#include "syncer/yaml/write.hpp"

namespace syncer::test {
namespace {

// Gives each text to the real helm too, so that the tables hold helm's answers and not only ours.
class YamlBesideHelm : public OfflineTest {
 protected:
  YamlBesideHelm() {
    write_chart("chart", {{"Chart.yaml", "apiVersion: v2\nname: echo\nversion: 1.0.0\n"},
                          {"templates/echo.yaml",
                           "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: echo}\n"
                           "data: {values: {{ toJson .Values | quote }} }\n"}});
    release("api", "chart: ../chart\nvalues: [../values.yaml]");
  }

  [[nodiscard]] Json read_by_helm() const {
    const std::string object = shell({"helm", "template", "./chart", "--values=values.yaml"});
    return Json::parse(text_at(from_yaml(object), "data.values"));
  }

  void expect_read(const StringMap& cases) const {
    for (const auto& [text, expected] : cases) {
      write("values.yaml", text + "\n");
      EXPECT_EQ(read_by_helm(), Json::parse(expected)) << text;
      EXPECT_EQ(member(json({"values", "api"}), "values"), Json::parse(expected)) << text;
    }
  }

  void expect_refused(const StringMap& cases) const {
    for (const auto& [text, error] : cases) {
      write("values.yaml", text + "\n");
      EXPECT_THROW(std::ignore = read_by_helm(), std::exception) << text;
      EXPECT_THAT(output({"validate"}, 1), HasSubstr("values.yaml:" + error)) << text;
    }
  }
};

TEST_F(YamlBesideHelm, ABinaryNumberMayHaveItsSignAfterThePrefix) {
  expect_read(
      {{"l: [0b-101, 0b+101, -0b-101, 0b-, 0x-5]", R"({"l": [-5, 5, "-0b-101", "0b-", "0x-5"]})"}});
}

TEST_F(YamlBesideHelm, AFloatAsAKeyHas32Bits) {
  expect_read({{"{3.4028235e38: a, 2.5e6: b, 1e39: c, !!float 3000000: d, !!float 7: e}",
                R"({"3.4028235e+38": "a", "2.5e+06": "b", ".inf": "c", "3e+06": "d", "7": "e"})"}});
}

TEST_F(YamlBesideHelm, ANumberBeyondInt64IsNeitherAKeyNorAFloat) {
  expect_read({{"9223372036854775807: a", R"({"9223372036854775807": "a"})"}});
  expect_refused({{"10000000000000000000: a", "1:1: error: the number is too large for a key"},
                  {"a: !!float 10000000000000000000", "1:4: error: the value does not fit"}});
}

TEST_F(YamlBesideHelm, BinaryIsStrictBase64AndBecomesUtf8) {
  expect_read({{"a: !!binary |\n  w6l0\n  w6k=", R"({"a": "été"})"},
               {"a: !!binary 8J+YeA==", R"({"a": "\ufffd\ufffd\ufffdx"})"}});
  expect_refused({{"a: !!binary w6l0 w6k=", "1:4: error: the !!binary value is not base64"},
                  {"a: !!binary w6k=w6l0", "1:4: error: the !!binary value is not base64"}});
}

TEST_F(YamlBesideHelm, AnOverriddenValueMustStillFitItsTag) {
  expect_refused({{"a: !!bool maybe\na: 1", "1:4: error: the value does not fit"},
                  {"a: {!!int one: 1}\na: 1", "1:5: error: the value does not fit"}});
}

TEST_F(YamlBesideHelm, ADocumentTaggedAsNullIsEmpty) {
  expect_read({{"!!null ~", "{}"}});
}

TEST_F(YamlBesideHelm, OnlyAMergeKeyMerges) {
  expect_read({{"!!str <<: {a: 1}", R"({"<<": {"a": 1}})"},
               {"!!merge '<<': {a: 1}", R"({"a": 1})"},
               {"s: &s <<\n*s : {a: 1}", R"({"s": "<<", "<<": {"a": 1}})"}});
}

TEST_F(YamlBesideHelm, AnAliasMeansTheAnchorThatStartedLastInItsDocument) {
  expect_read({{"a: &x {b: &x 1}\nc: *x", R"({"a": {"b": 1}, "c": 1})"}});
  expect_refused({{"a: &x 1\nb: &x [*x]", "2:8: error: unknown anchor"},
                  {"a: &x 1\n---\nb: *x", "3:4: error: unknown anchor"}});
}

TEST_F(YamlBesideHelm, AFileIsCutIntoDocumentsByItsLines) {
  expect_read({{"a: 1\n---#next\nb: 2", R"({"a": 1, "b": 2})"},
               {"a: 1\r\n---\r\n\uFEFFb: 2\r\nc: 3\r", R"({"a": 1, "b": 2, "c": 3})"}});
  expect_refused({{"--- {a: 1}", "1:1: error: Helm 4 allows only a comment after ---"},
                  {"# note\n%YAML 1.1\n---\na: 1", "2:1: error: Helm 4 allows no directive"}});
}

TEST_F(YamlBesideHelm, WhereTheHelmsDifferHelm4IsFollowedWithAWarning) {
  const StringMap cases = {{"a: |\n  x", "2:1: warning: syncer ends this line with one newline"},
                           {"a: |+\n  x\r\r\n", "2:1: warning: syncer ends this line"},
                           {"---\n---\na: 1\n", "3:1: warning: syncer merges all documents"}};
  for (const auto& [text, warning] : cases) {
    write("values.yaml", text);
    EXPECT_EQ(member(json({"values", "api"}), "values"), read_by_helm()) << text;
    EXPECT_THAT(output({"validate"}), HasSubstr("values.yaml:" + warning));
  }
  for (const char* text : {"a: x", "a: |-\n  x", "---\r\na: |\r\n  x\r\n---\r\n"}) {
    write("values.yaml", text);
    EXPECT_THAT(output({"validate"}), Not(HasSubstr("Helm 3"))) << text;
  }
}

TEST_F(YamlBesideHelm, HelmReadsTheBlocksThatAreWritten) {
  const Strings texts = {"a\nb",     "a\n\n  b", "a |\n| b", "# a\n---\n...", "a\n\tb",
                         "a \nb: c", "a\nb\n",   " a\nb",    "a\nb ",         "\x01x\ny"};
  const Json value = {{"list", texts}, {"maps", Json::array({Json{{"a|", "x\ny"}}})}};
  write("values.yaml", yaml::write(value));
  EXPECT_EQ(read_by_helm(), value);
}

TEST(Yaml, LinesAreWrittenAsABlockWhereThatIsSafe) {
  const StringMap cases = {{"a\nb", "k: |-\n  a\n  b\n"},  {"a\nb\n", "k: |\n  a\n  b\n"},
                           {"|\n|", "k: |-\n  |\n  |\n"},  {" a\nb", "k: \" a\\nb\"\n"},
                           {"a\nb ", "k: \"a\\nb \"\n"},   {"a\n\n", "k: \"a\\n\\n\"\n"},
                           {"a\r\nb", "k: \"a\\r\\nb\"\n"}};
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(yaml::write(Json{{"k", text}}), expected);
  }
}

}  // namespace
}  // namespace syncer::test
