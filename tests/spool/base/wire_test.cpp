#include "spool/base/wire.h"

#include <gtest/gtest.h>

namespace booth {
namespace {

struct Message {
  std::string text;
  std::vector<std::optional<double>> numbers;
  std::variant<int, std::string> either;
  BOOTH_FIELDS(text, numbers, either)
};

const Message sample{std::string("a\0b", 3), {1.5, std::nullopt}, "second"};

TEST(Wire, CarriesEveryField) {
  const Result<Message> back = decode<Message>(encode(sample), "the message");
  ASSERT_TRUE(back);
  const auto as_tuple = [](const auto&... fields) { return std::tuple(fields...); };
  EXPECT_EQ(back->visit_fields(as_tuple), sample.visit_fields(as_tuple));
}

TEST(Wire, RefusesBytesThatAreCutShortOrLeftOver) {
  const std::string bytes = encode(sample);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(decode<Message>(bytes.substr(0, size), "the message")) << size;
  }
  EXPECT_EQ(decode<Message>(bytes + "x", "the message").error().message, "the message is damaged");
}

}  // namespace
}  // namespace booth
