#include "spool/catalog/pieces.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

namespace booth {
namespace {

Result<uint64_t> fill(const Descriptor& file, const Path& path, const ContentWriter& write) {
  BOOTH_TRY(
      write([&](std::string_view bytes) { return write_all(file.get(), bytes, path.native()); }));
  struct stat status{};
  if (fchmod(file.get(), S_IRUSR | S_IWUSR) != 0 || fstat(file.get(), &status) != 0) {
    return os_error("write " + path.string());
  }
  return uint64_t(status.st_size);
}

}  // namespace

std::string piece_name(int64_t job, uint64_t serial) { return fmt::format("{}-{}", job, serial); }

uint64_t next_serial(const Path& folder, int64_t job, uint64_t known) {
  for (uint64_t stride = 1;;) {
    if (access((folder / piece_name(job, known + stride - 1)).c_str(), F_OK) == 0) {
      known += stride;
      stride *= 2;
    } else if (std::exchange(stride, 1) == 1) {
      return known;
    }
  }
}

Status pour(const Path& from, const ByteSink& sink) {
  const Descriptor file(open(from.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return os_error("read " + from.string());
  constexpr size_t block_bytes = 256 << 10;
  const auto block = std::make_unique_for_overwrite<char[]>(block_bytes);
  while (const ssize_t count = read(file.get(), block.get(), block_bytes)) {
    if (count < 0 && errno != EINTR) return os_error("read " + from.string());
    if (count > 0) BOOTH_TRY(sink({block.get(), size_t(count)}));
  }
  return {};
}

ContentWriter bytes_writer(std::string_view bytes) {
  return [=](const ByteSink& sink) { return sink(bytes); };
}

ContentWriter file_writer(const Path& file) {
  return [&](const ByteSink& sink) { return pour(file, sink); };
}

ContentWriter pieces_writer(const Path& folder, std::span<const Piece> pieces) {
  return [&folder, pieces](const ByteSink& sink) -> Status {
    for (const Piece& piece : pieces) {
      BOOTH_TRY(check_piece(folder, piece));
      BOOTH_TRY(pour(folder / piece.file, sink));
    }
    return {};
  };
}

Result<Piece> write_piece(const Path& folder, int64_t job, uint64_t& serial,
                          const ContentWriter& write) {
  Descriptor file;
  Path path;
  while (!file) {
    path = folder / piece_name(job, serial);
    file = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file && errno != EEXIST) return os_error("write " + path.string());
    serial = file ? serial + 1 : next_serial(folder, job, serial + 1);
  }
  const Result<uint64_t> bytes = fill(file, path, write);
  if (bytes) return Piece{path.filename(), *bytes};
  std::ignore = ftruncate(file.get(), 0);
  return bytes.error();
}

Status check_piece(const Path& folder, const Piece& piece) {
  const Path path = folder / piece.file;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return os_error("read " + path.string());
  if (uint64_t(status.st_size) == piece.bytes) return {};
  return error("{} is damaged: it has {} bytes, and should have {}", path.string(), status.st_size,
               piece.bytes);
}

}  // namespace booth
