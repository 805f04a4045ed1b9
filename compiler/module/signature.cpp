#include "compiler/module/signature.h"

#include <algorithm>

namespace booth {

std::string declaration_of(const Parameter& parameter) {
  std::string text = parameter.spelling;
  if (parameter.name.empty()) return text;
  // A pointer to an array or function has its name inside: "float (*rows)[4]".
  const size_t place = std::min({text.find(")["), text.find(")("), text.find('['), text.size()});
  const bool after_star = place > 0 && (text[place - 1] == '*' || text[place - 1] == '&');
  return text.insert(place, after_star ? parameter.name : " " + parameter.name);
}

std::string declaration_of(const Signature& signature) {
  std::string text = signature.name + "(";
  for (const Parameter& parameter : signature.parameters) {
    if (&parameter != &signature.parameters.front()) text += ", ";
    text += declaration_of(parameter);
  }
  return text + ")";
}

}  // namespace booth
