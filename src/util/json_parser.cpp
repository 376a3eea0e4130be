#include "syncer/util/json.hpp"
#include "syncer/util/limits.hpp"

namespace syncer {
namespace {

// A record wraps the deepest values in a few levels of its own.
constexpr std::size_t kDeepestJson = 2 * limits::kDeepestNesting;

// The library's own builder is bounded by nothing, and copying or printing a deep value would
// overflow the stack. Its callback could count and skip, but takes quadratic time on long lists.
class JsonBuilder {
 public:
  explicit JsonBuilder(std::string_view unwanted_key) : unwanted_key_(unwanted_key) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  static bool binary(const Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) { return open(Json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                          const Json::exception& /*error*/) {
    return false;
  }

  bool key(const std::string& name) {
    const bool is_wanted = open_.back() != nullptr && (name.empty() || name != unwanted_key_);
    slot_ = is_wanted ? &(*open_.back())[name] : nullptr;
    return count();
  }

  Json document;
  Error error{.message = "not valid JSON"};

 private:
  bool count() {
    if (++values_ > limits::kMostValues) {
      error = {.message =
                   "it holds more than " + std::to_string(limits::kMostValues) + " keys and values",
               .cause = Cause::too_large};
    }
    return values_ <= limits::kMostValues;
  }

  template <typename Value>
  bool add(const Value& value) {
    if (!open_.empty() && open_.back() != nullptr && open_.back()->is_array()) {
      slot_ = &open_.back()->emplace_back();
    }
    if (slot_ != nullptr) {
      *slot_ = Json(value);
    }
    return count();
  }

  bool open(Json::value_t type) {
    if (open_.size() >= kDeepestJson) {
      error = limits::too_deep(kDeepestJson).error();
      return false;
    }
    const bool counted = add(type);
    open_.push_back(slot_);
    return counted;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  std::string_view unwanted_key_;
  /// The maps and lists being filled, and the place of the next value. Null where it is skipped.
  std::vector<Json*> open_;
  Json* slot_ = &document;
  std::size_t values_ = 0;
};

}  // namespace

Result<Json> parse_json(std::string_view text) {
  return parse_json_without(text, "");
}

Result<Json> parse_json_without(std::string_view text, std::string_view unwanted_key) {
  JsonBuilder builder(unwanted_key);
  if (!Json::sax_parse(text, &builder)) {
    return std::unexpected(std::move(builder.error));
  }
  return std::move(builder.document);
}

}  // namespace syncer
