#include "stages/custom/compiler_log.hpp"

#include <algorithm>
#include <regex>
#include <sstream>

namespace edgepipe {

CompilerLog::CompilerLog(const std::string& text) {
  static const std::regex kInstantiation(R"( at line (\d{1,9}) of (.{1,300})$)");
  Complaint* latest = nullptr;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    // The outermost use is named last.
    if (std::smatch use; latest != nullptr && std::regex_search(line, use, kInstantiation)) {
      latest->used_in = use[2];
      latest->used_at = std::stoi(use[1]);
    }
    const std::size_t warning = line.find("warning");
    const std::size_t word = std::min({line.find("error"), line.find("fatal"), warning});
    const std::size_t colon = line.find(": ", word);
    if (line.starts_with(' ') || colon == std::string::npos) continue;
    std::vector<Complaint>& kind = word == warning ? warnings : errors;
    latest = &kind.emplace_back(Complaint{{}, 0, line.substr(colon + 2)});
    if (const std::size_t open = line.find('('); open < word) {
      latest->file = line.substr(0, open);
      std::istringstream(line.substr(open + 1)) >> latest->line;
    }
  }
}

}  // namespace edgepipe
