#include "syncer/values/secret_ref.hpp"

namespace syncer::values {

std::string to_string(const ObjectRef& ref) {
  return ref.namespace_name + "/" + ref.name + "/" + ref.key;
}

std::string SecretRef::describe() const {
  switch (kind) {
    case Kind::env:
      return "env:" + text;
    case Kind::file:
      return "file:" + text;
    case Kind::secret:
      return "secret:" + to_string(object);
    default:
      return "literal";
  }
}

}  // namespace syncer::values
