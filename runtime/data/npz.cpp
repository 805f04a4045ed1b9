#include "runtime/data/npz.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "runtime/data/input_file.h"
#include "runtime/data/npy.h"
#include "runtime/data/prefixed.h"
#include "runtime/data/table.h"
#include "spool/base/file_draft.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

constexpr size_t most_arrays = 1 << 20;
constexpr size_t bytes_at_once = 1 << 30;  // Minizip counts in int.
constexpr std::string_view extension = ".npy";

Error damaged() { return error("the archive is damaged"); }

struct Member {
  std::string array;
  unz64_file_pos place;
};

Result<std::vector<Member>> members_of(unzFile archive) {
  unz_global_info64 whole{};
  unzGetGlobalInfo64(archive, &whole);
  if (whole.number_entry > most_arrays) return error("it has more than 2^20 arrays");
  std::vector<Member> members;
  for (uint64_t index = 0; index < whole.number_entry; ++index) {
    if ((index == 0 ? unzGoToFirstFile(archive) : unzGoToNextFile(archive)) != UNZ_OK) {
      return damaged();
    }
    std::array<char, 1024> letters{};
    unzGetCurrentFileInfo64(archive, nullptr, letters.data(), letters.size() - 1, nullptr, 0,
                            nullptr, 0);
    const std::string_view name = letters.data();
    // A Mac that zips files adds a twin of each.
    if (!name.ends_with(extension) || name.starts_with("__MACOSX/")) continue;
    members.push_back({std::string(name.substr(0, name.size() - extension.size()))});
    unzGetFilePos64(archive, &members.back().place);
  }
  if (members.empty()) return error("it holds no array");
  return members;
}

Result<Member> choose(const std::vector<Member>& members, const std::string& array) {
  if (array.empty() && members.size() == 1) return members[0];
  std::vector<std::string> names;
  std::vector<Member> exact, loose;
  for (const Member& member : members) {
    names.push_back(member.array);
    if (member.array == array) exact.push_back(member);
    if (lower_case(member.array) == lower_case(array)) loose.push_back(member);
  }
  if (array.empty())
    return error("it has the arrays {}; choose one with `column`", name_list(names));
  const std::vector<Member>& found = exact.empty() ? loose : exact;
  if (found.size() == 1) return found[0];
  if (!found.empty()) return error("more than one array is called {}", array);
  const auto nearest = nearest_spelling(array, names);
  return error("it has no array {}, only {}{}", array, name_list(names),
               nearest ? "; did you mean " + *nearest + "?" : "");
}

Status read_part(unzFile archive, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const int count =
        unzReadCurrentFile(archive, bytes.data(), std::min(bytes.size(), bytes_at_once));
    if (count <= 0) return damaged();
    bytes = bytes.subspan(count);
  }
  return {};
}

Result<Buffer> read_member(unzFile archive, const Member& member) {
  unz_file_info64 info{};
  if (unzGoToFilePos64(archive, &member.place) != UNZ_OK ||
      unzGetCurrentFileInfo64(archive, &info, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK) {
    return damaged();
  }
  if ((info.flag & 1) != 0) return error("it is encrypted");
  if (info.compression_method != 0 && info.compression_method != Z_DEFLATED) {
    return error("it is compressed by a method other than deflate");
  }
  if (unzOpenCurrentFile(archive) != UNZ_OK) return damaged();
  Buffer buffer = BOOTH_TRY(parse_npy(info.uncompressed_size, [&](std::span<std::byte> bytes) {
    return read_part(archive, bytes);
  }));
  if (unzCloseCurrentFile(archive) != UNZ_OK) return error("it is damaged: its CRC is wrong");
  return buffer;
}

Result<Buffer> read_archive(const std::string& path, const std::string& array) {
  const std::unique_ptr<void, decltype(&unzClose)> archive(unzOpen64(path.c_str()), unzClose);
  if (!archive) {
    return error("{}", is_npy_file(path) ? "it is a .npy file, not an archive of them"
                                         : "it is not a .npz file, or it is cut short");
  }
  const Member member = BOOTH_TRY(choose(BOOTH_TRY(members_of(archive.get())), array));
  Result<Buffer> buffer = read_member(archive.get(), member);
  if (!buffer) return prefixed(buffer.error(), "array {}", member.array);
  return buffer;
}

/// Minizip's own functions, but on a file that is open already.
zipFile open_draft(int descriptor) {
  zlib_filefunc64_def functions{};
  fill_fopen64_filefunc(&functions);
  functions.zopen64_file = [](void*, const void* number, int) -> void* {
    const int twin = dup(*static_cast<const int*>(number));
    return twin < 0 ? nullptr : fdopen(twin, "wb");
  };
  return zipOpen2_64(&descriptor, APPEND_STATUS_CREATE, nullptr, &functions);
}

Status write_archive(const Buffer& buffer, const std::string& array, int descriptor,
                     std::string_view what) {
  const auto failure = [&] { return os_error(fmt::format("write {}", what)); };
  const auto close = [](zipFile archive) { return zipClose(archive, nullptr); };
  std::unique_ptr<void, decltype(close)> archive(open_draft(descriptor));
  const zip_fileinfo dated{.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  const std::string name = array + std::string(extension);
  if (!archive || zipOpenNewFileInZip64(archive.get(), name.c_str(), &dated, nullptr, 0, nullptr, 0,
                                        nullptr, 0, 0, 1) != ZIP_OK) {
    return failure();
  }
  BOOTH_TRY(emit_npy(buffer, [&](std::string_view bytes) -> Status {
    for (size_t count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
      count = std::min(bytes.size(), bytes_at_once);
      if (zipWriteInFileInZip(archive.get(), bytes.data(), count) != ZIP_OK) return failure();
    }
    return {};
  }));
  if (close(archive.release()) != ZIP_OK) return failure();
  return {};
}

}  // namespace

Result<Buffer> read_npz(const std::string& path, const std::string& array) {
  BOOTH_TRY(InputFile::open(path));  // Minizip would not say why it cannot, or wait on a pipe.
  Result<Buffer> buffer = read_archive(path, array);
  if (!buffer) return prefixed(buffer.error(), "cannot read {}", path);
  return buffer;
}

Status write_npz(const Buffer& buffer, const std::string& array, const std::string& path) {
  return replace_file_by(path, [&](int descriptor, std::string_view what) {
    return write_archive(buffer, array, descriptor, what);
  });
}

}  // namespace booth
