#include "runtime/steps/kept_results.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "compiler/module/saved_module.h"
#include "runtime/data/input_file.h"
#include "spool/base/hash.h"

namespace booth {
namespace {

// A step's record is the size of its Index in 8 bytes, the Index, then each item's bytes. A failed
// job's records are kept for any later release, so a change needs a new `format`.
struct Item {
  enum class Kind : uint8_t { module, text, buffer };
  Kind kind = Kind::buffer;
  BufferName name;
  uint64_t bytes = 0;
  std::string digest;
  ScalarType type = ScalarType::u8;
  Shape shape;
  std::string unwritten;  ///< A bit for each element, or empty.
  std::string table, column;
  std::vector<uint32_t> lines;
  std::string file_name;
  BOOTH_FIELDS(kind, name.step, name.argument, name.before, bytes, digest, type, shape, unwritten,
               table, column, lines, file_name)
};

struct Index {
  uint8_t format = 1;
  uint64_t stint = 0;  ///< After a power cut, the file may still hold an earlier job's.
  std::vector<Item> items;
  BOOTH_FIELDS(format, stint, items)
};

// A larger working file gives its space back at the end of its stint.
constexpr uint64_t most_idle_bytes = 1 << 20;

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Item item_of(const BufferName& name, const Buffer& buffer) {
  Item item{
      .name = name, .type = buffer.type(), .shape = buffer.shape(), .file_name = buffer.file_name};
  item.unwritten.resize((buffer.unwritten.size() + 7) / 8);
  for (size_t at = 0; at < buffer.unwritten.size(); ++at) {
    if (buffer.unwritten[at]) item.unwritten[at / 8] |= static_cast<char>(1 << at % 8);
  }
  if (buffer.origin) {
    item.table = buffer.origin->file;
    item.column = buffer.origin->column;
    item.lines = buffer.origin->lines;
  }
  return item;
}

Error damaged() { return error("its file is damaged"); }

Result<std::string> read_text(const InputFile& file, uint64_t offset, uint64_t bytes) {
  if (bytes > file.size()) return damaged();
  std::string text(bytes, '\0');
  BOOTH_TRY(file.read(offset, std::as_writable_bytes(std::span(text))));
  return text;
}

Result<SharedBuffer> read_buffer(const InputFile& file, uint64_t offset, const Item& item) {
  if (item.type > ScalarType::u64) return damaged();
  Buffer buffer = BOOTH_TRY(Buffer::allocate(item.type, item.shape));
  BOOTH_TRY(file.read(offset, buffer.bytes()));
  if (content_hash(as_text(buffer.bytes())) != item.digest) return damaged();
  if (item.unwritten.size() == (buffer.count() + 7) / 8) buffer.unwritten.resize(buffer.count());
  for (size_t at = 0; at < buffer.unwritten.size(); ++at) {
    buffer.unwritten[at] = (item.unwritten[at / 8] >> at % 8 & 1) != 0;
  }
  buffer.file_name = item.file_name;
  if (!item.table.empty()) {
    buffer.origin = std::make_shared<TableOrigin>(TableOrigin{item.table, item.column, item.lines});
  }
  return SharedBuffer(std::make_shared<Buffer>(std::move(buffer)));
}

Status load_item(const InputFile& file, uint64_t offset, const Item& item, Workspace& work) {
  if (item.kind == Item::Kind::buffer) {
    SharedBuffer buffer = BOOTH_TRY(read_buffer(file, offset, item));
    work.buffers[item.name] = std::move(buffer);
    return {};
  }
  std::string bytes = BOOTH_TRY(read_text(file, offset, item.bytes));
  if (content_hash(bytes) != item.digest) return damaged();
  if (item.kind == Item::Kind::text) {
    work.texts[item.name] = std::move(bytes);
  } else {
    LoadModule module = BOOTH_TRY(decode_module(bytes, "its load module"));
    work.modules[item.name.step] = std::make_shared<LoadModule>(std::move(module));
  }
  return {};
}

}  // namespace

Path kept_folder_of(const Home& home, JobId job) {
  return home.kept_folder() / std::to_string(job);
}

Path kept_file_of(const Home& home, JobId job, uint64_t stint) {
  return kept_folder_of(home, job) / fmt::format("{:x}", stint);
}

Status keep_working_file(const Path& working_file, const Home& home, JobId job, uint64_t stint) {
  if (access(working_file.c_str(), F_OK) != 0) return {};
  if ((mkdir(kept_folder_of(home, job).c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      rename(working_file.c_str(), kept_file_of(home, job, stint).c_str()) != 0) {
    return os_error("keep the results of " + job_label(job));
  }
  return {};
}

std::optional<KeptResults> ResultKeeper::save(const std::string& step, uint64_t stint,
                                              const Workspace& work) {
  Index index{.stint = stint};
  std::vector<std::string_view> parts(1);
  uint64_t total = 0;
  const auto add = [&](Item item, std::string_view bytes) {
    item.bytes = bytes.size();
    index.items.push_back(std::move(item));
    parts.push_back(bytes);
    total += bytes.size();
  };
  if (const auto found = work.modules.find(step); found != work.modules.end()) {
    if (module_bytes_.empty() || found->second->hash != module_hash_) {
      module_hash_ = found->second->hash;
      module_bytes_ = encode_module(*found->second);
      module_digest_ = content_hash(module_bytes_);
    }
    add({.kind = Item::Kind::module, .name = {step}, .digest = module_digest_}, module_bytes_);
  }
  for (auto text = work.texts.lower_bound({step});
       text != work.texts.end() && text->first.step == step; ++text) {
    add({Item::Kind::text, text->first}, text->second);
  }
  for (auto buffer = work.buffers.lower_bound({step});
       buffer != work.buffers.end() && buffer->first.step == step; ++buffer) {
    add(item_of(buffer->first, *buffer->second), as_text(buffer->second->bytes()));
  }
  if (index.items.empty()) return std::nullopt;
  if (!room_.has_room_for(total)) return KeptResults{};

  for (size_t at = 0; at < index.items.size(); ++at) {
    if (index.items[at].digest.empty()) index.items[at].digest = content_hash(parts[at + 1]);
  }
  const std::string encoded = encode(index);
  const std::string head = encode<uint64_t>(encoded.size()) + encoded;
  parts[0] = head;
  const KeptResults results{stint, size_};
  return append(parts) ? results : KeptResults{};
}

Status ResultKeeper::append(std::span<const std::string_view> parts) {
  if (!file_) file_ = Descriptor(open(working_file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  uint64_t end = size_;
  // Small parts go in one write, which costs the same as one of them.
  std::string gathered;
  const auto put = [&](std::string_view bytes) -> Status {
    while (!bytes.empty()) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(pwrite(file_.get(), bytes.data(), bytes.size(), end));
      if (count < 0) return os_error("keep a step's results");
      bytes.remove_prefix(count);
      end += count;
    }
    return {};
  };
  constexpr size_t most_gathered = 64 << 10;
  Status status;
  for (const std::string_view part : parts) {
    if (gathered.size() + part.size() <= most_gathered) {
      gathered += part;
      continue;
    }
    if (status) status = put(std::exchange(gathered, {}));
    if (status) status = put(part);
  }
  if (status) status = put(gathered);
  if (status) size_ = end;
  if (!status && ftruncate(file_.get(), size_) != 0) return os_error("give back a file's room");
  return status;
}

Status ResultKeeper::load(const KeptResults& results, const std::set<BufferName>& released,
                          Workspace& work) const {
  if (results.stint == 0) return error("the disk had no room for them");
  const InputFile file = BOOTH_TRY(InputFile::open(kept_file_of(home_, work.id, results.stint)));
  uint64_t offset = results.offset;
  const auto size = BOOTH_TRY(decode<uint64_t>(BOOTH_TRY(read_text(file, offset, 8)), "its file"));
  const auto index =
      BOOTH_TRY(decode<Index>(BOOTH_TRY(read_text(file, offset + 8, size)), "its file"));
  if (index.format != Index().format || index.stint != results.stint) return damaged();
  offset += 8 + size;
  for (const Item& item : index.items) {
    if (item.kind != Item::Kind::buffer || !released.contains(item.name)) {
      BOOTH_TRY(load_item(file, offset, item, work));
    }
    offset += item.bytes;
  }
  return {};
}

Status ResultKeeper::end_stint(bool keep, JobId job, uint64_t stint) {
  const uint64_t size = std::exchange(size_, 0);
  if (size == 0 || (!keep && size <= most_idle_bytes)) return {};
  if (ftruncate(file_.get(), keep ? size : 0) != 0) return os_error("give back a file's room");
  if (!keep) return {};
  file_ = {};
  return keep_working_file(working_file_, home_, job, stint);
}

}  // namespace booth
