#include "runtime/data/npy.h"

#include <algorithm>
#include <charconv>

#include "runtime/data/element.h"
#include "runtime/data/input_file.h"
#include "runtime/data/prefixed.h"
#include "spool/base/file_draft.h"

namespace booth {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t longest_header = 1 << 16;
constexpr size_t most_axes = 64;

// In the order of ScalarType.
constexpr std::array<std::string_view, 12> type_codes = {"f2", "",   "f4", "f8", "i1", "i2",
                                                         "i4", "i8", "u1", "u2", "u4", "u8"};

struct Header {
  ScalarType type = ScalarType::u8;
  bool complex = false;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
  uint64_t data_offset = 0;
};

std::string_view after_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\n"), text.size()));
}

// The header is a Python dictionary with three keys. Returns the text from the key's value on.
Result<std::string_view> value_of(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) return error("its header has no {}", key);
  return after_spaces(dictionary.substr(colon + 1));
}

Status parse_type(std::string_view text, Header& header) {
  if (text.starts_with('[')) return error("it holds records; save one field at a time");
  const size_t end = text.empty() ? std::string_view::npos : text.find(text[0], 1);
  if (end == std::string_view::npos) return error("its header has no type");
  const std::string_view spelling = text.substr(1, end - 1);
  std::string_view code = spelling;
  header.big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  header.complex = code == "c8" || code == "c16";
  if (header.complex) code = code == "c8" ? "f4" : "f8";
  if (code == "b1") code = "u1";
  const auto* const found = std::ranges::find(type_codes, code);
  if (code.empty() || found == type_codes.end()) {
    return error("its type {} is no integer, boolean or float of up to 64 bits",
                 spelling.substr(0, 20));
  }
  header.type = static_cast<ScalarType>(found - type_codes.begin());
  return {};
}

Result<Shape> parse_shape(std::string_view text) {
  const Error damaged = error("the shape in its header is damaged");
  if (!text.starts_with('(')) return damaged;
  Shape shape;
  for (text = after_spaces(text.substr(1)); !text.starts_with(')');) {
    const auto [stop, status] =
        std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (status != std::errc() || shape.size() > most_axes) return damaged;
    text = after_spaces(text.substr(stop - text.data()));
    if (text.starts_with('L')) text.remove_prefix(1);  // Python 2 marked its long integers.
    if (text.starts_with(',')) text = after_spaces(text.substr(1));
  }
  return shape;
}

using ReadNext = std::function<Status(std::span<std::byte>)>;

Result<Header> read_header(uint64_t size, const ReadNext& read_next) {
  constexpr size_t longest_start = 12;
  std::string bytes(std::min<uint64_t>(size, longest_start), '\0');
  BOOTH_TRY(read_next(std::as_writable_bytes(std::span(bytes))));
  if (bytes.starts_with("PK\3\4")) return error("it is an archive; call it .npz");
  if (!bytes.starts_with(magic) || size < longest_start) return error("it is not a .npy file");
  const int version = bytes[6] & 0xFF;
  if (version < 1 || version > 3) return error("its format has the unknown version {}", version);
  const size_t start = version == 1 ? 10 : 12;
  uint32_t length = 0;
  std::memcpy(&length, &bytes[8], start - 8);
  if (start + length < longest_start || start + length > std::min<uint64_t>(size, longest_header)) {
    return error("its header is cut short or too long");
  }
  bytes.resize(start + length);
  BOOTH_TRY(read_next(std::as_writable_bytes(std::span(bytes).subspan(longest_start))));
  const std::string_view dictionary = std::string_view(bytes).substr(start);

  Header header{.data_offset = start + length};
  BOOTH_TRY(parse_type(BOOTH_TRY(value_of(dictionary, "descr")), header));
  const std::string_view order = BOOTH_TRY(value_of(dictionary, "fortran_order"));
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) {
    return error("its header gives no order");
  }
  header.shape = BOOTH_TRY(parse_shape(BOOTH_TRY(value_of(dictionary, "shape"))));
  return header;
}

void swap_bytes(Buffer& buffer) {
  with_element_type(buffer.type(), [&]<class Element>(Element) {
    const std::span<std::byte> bytes = buffer.bytes();
    for (size_t at = 0; at < bytes.size(); at += sizeof(Element)) {
      std::reverse(bytes.data() + at, bytes.data() + at + sizeof(Element));
    }
  });
}

// Walks the target in C order and keeps the matching offset in the source, as an odometer does.
Result<Buffer> to_c_order(const Buffer& source, const Header& header) {
  Buffer target = BOOTH_TRY(Buffer::allocate(source.type(), source.shape()));
  const Shape& shape = source.shape();
  Shape strides(shape.size(), 1), position(shape.size());
  for (uint64_t axis = 0, stride = header.complex ? 2 : 1; axis < header.shape.size(); ++axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  with_element_type(source.type(), [&]<class Element>(Element) {
    const std::byte* const from = source.bytes().data();
    std::byte* const to = target.bytes().data();
    for (uint64_t index = 0, offset = 0; index < source.count(); ++index) {
      store_element(load_element<Element>(from, offset), to, index);
      for (size_t axis = shape.size(); axis-- > 0;) {
        offset += strides[axis];
        if (++position[axis] < shape[axis]) break;
        offset -= strides[axis] * shape[axis];
        position[axis] = 0;
      }
    }
  });
  return target;
}

// A bf16 is the upper half of the f32 with its value.
Status emit_widened(const Buffer& buffer, const std::function<Status(std::string_view)>& write) {
  constexpr size_t most_at_once = 1 << 16;
  std::string floats;
  for (std::span<const std::byte> rest = buffer.bytes(); !rest.empty();) {
    const size_t count = std::min(rest.size() / 2, most_at_once);
    floats.assign(4 * count, '\0');
    for (size_t at = 0; at < count; ++at) std::memcpy(&floats[4 * at + 2], &rest[2 * at], 2);
    BOOTH_TRY(write(floats));
    rest = rest.subspan(2 * count);
  }
  return {};
}

}  // namespace

Result<Buffer> parse_npy(uint64_t size, const ReadNext& read_next) {
  const Header header = BOOTH_TRY(read_header(size, read_next));
  Shape shape = header.shape;
  if (header.complex) shape.push_back(2);
  const uint64_t promised = BOOTH_TRY(element_count(shape)) * bytes_of(header.type);
  if (promised != size - header.data_offset) {
    return error("its header promises {} bytes of data, but it has {}", promised,
                 size - header.data_offset);
  }
  Buffer buffer = BOOTH_TRY(Buffer::allocate(header.type, shape));
  BOOTH_TRY(read_next(buffer.bytes()));
  if (header.big_endian) swap_bytes(buffer);
  if (header.fortran_order && header.shape.size() > 1) return to_c_order(buffer, header);
  return buffer;
}

Result<Buffer> read_npy(const std::string& path) {
  const InputFile file = BOOTH_TRY(InputFile::open(path));
  uint64_t offset = 0;
  Result<Buffer> buffer = parse_npy(file.size(), [&](std::span<std::byte> bytes) {
    return file.read(std::exchange(offset, offset + bytes.size()), bytes);
  });
  if (!buffer) return prefixed(buffer.error(), "cannot read {}", path);
  return buffer;
}

bool is_npy_file(const std::string& path) {
  const Result<InputFile> file = InputFile::open(path);
  const Result<std::string> start = file ? file->beginning(magic.size()) : file.error();
  return start && *start == magic;
}

Status write_npy(const Buffer& buffer, const std::string& path, Durability durability) {
  const auto write = [&](int draft, std::string_view what) {
    return emit_npy(buffer, [&](std::string_view bytes) { return write_all(draft, bytes, what); });
  };
  return replace_file_by(path, write, durability);
}

Status emit_npy(const Buffer& buffer, const std::function<Status(std::string_view)>& write) {
  const bool widens = buffer.type() == ScalarType::bf16;
  BOOTH_TRY(write(npy_header(widens ? ScalarType::f32 : buffer.type(), buffer.shape())));
  if (widens) return emit_widened(buffer, write);
  return write({reinterpret_cast<const char*>(buffer.bytes().data()), buffer.bytes().size()});
}

std::string npy_header(ScalarType type, const Shape& shape) {
  std::string extents;
  for (const uint64_t extent : shape) {
    extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
  }
  std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  bytes_of(type) == 1 ? '|' : '<', type_codes[static_cast<size_t>(type)], extents,
                  shape.size() == 1 ? "," : "");
  constexpr size_t prefix = 10, alignment = 64;
  dictionary.append(alignment - 1 - (prefix + dictionary.size()) % alignment, ' ');
  dictionary += '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(dictionary.size()),
                                          static_cast<char>(dictionary.size() >> 8)};
  return std::string(magic) + version_and_length + dictionary;
}

}  // namespace booth
