#pragma once

#include <gmock/gmock.h>

#include "runtime/deck/deck.h"
#include "tests/support/scratch_folder.h"

namespace booth {

class Deck : public testing::Test {
 protected:
  Deck() { folder.write("k.cu", ""); }

  Decks read(const std::string& text) {
    return Decks::read({folder.write("t.job", text)}, options);
  }

  std::string without_folder(std::string text) const {
    const std::string prefix = folder.path().string() + "/";
    for (size_t at = 0; (at = text.find(prefix)) != std::string::npos;) {
      text.erase(at, prefix.size());
    }
    return text;
  }

  std::string mistakes(const std::string& text) {
    const Decks decks = read(text);
    std::string all;
    for (const Diagnostic& diagnostic : decks.diagnostics()) all += render(diagnostic);
    EXPECT_EQ(decks.member_count() == 0, !all.empty());
    return without_folder(all);
  }

  // For a deck with exactly one mistake.
  std::string mistake(const std::string& text) {
    EXPECT_EQ(read(text).diagnostics().size(), 1) << mistakes(text);
    return mistakes(text);
  }

  Job job(const std::string& text) {
    const Decks decks = read(text);
    if (decks.member_count() == 0) throw std::runtime_error(mistakes(text));
    return decks.member(0);
  }

  std::vector<std::string> members(const std::string& keys) {
    const Decks decks = read(keys + "\n" + start);
    EXPECT_EQ(mistakes(keys + "\n" + start), "");
    std::vector<std::string> labels(decks.member_count());
    for (size_t at = 0; at < labels.size(); ++at) labels[at] = decks.member(at).member;
    return labels;
  }

  std::string running(const std::string& keys) const {
    return start + "- {name: GO, run: k, " + keys + "}\n";
  }

  Number value_of(const std::string& expression, const std::string& symbols = "{}") {
    const Job read =
        job("set: " + symbols + "\n" + running("threads: 1, args: {a: '" + expression + "'}"));
    return std::get<0>(std::get<RunStep>(read.steps[1].action).arguments[0].value)[0].constant;
  }

  const std::string start = "job: T\nsteps:\n- {name: C, compile: k.cu}\n";
  ScratchFolder folder;
  DeckOptions options;
};

}  // namespace booth
