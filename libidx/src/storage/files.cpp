#include "storage/files.hpp"

#include "idx/error.hpp"

namespace idx {

std::size_t read_fully(File& file, std::uint64_t offset, std::span<std::byte> bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const std::size_t part = file.read(offset + done, bytes.subspan(done));
    if (part == 0) break;
    done += part;
  }
  return done;
}

void write_fully(File& file, std::uint64_t offset, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const std::size_t part = file.write(offset + done, bytes.subspan(done));
    if (part == 0) throw Error(ErrorCode::io, "the file system takes no more bytes; check its free space");
    done += part;
  }
}

std::unique_ptr<File> open_if_present(Storage& storage, const std::string& path) {
  try {
    return storage.open(path, FileMode::read);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
    return nullptr;
  }
}

std::string read_text(File& file, std::uint64_t most_bytes) {
  const std::uint64_t size = file.size();
  if (size > most_bytes) {
    throw Error(ErrorCode::unsupported, "its " + std::to_string(size) + " bytes are past the limit of " +
                                            std::to_string(most_bytes >> 20) + " MiB");
  }
  std::string text(size, '\0');
  text.resize(read_fully(file, 0, std::as_writable_bytes(std::span(text))));
  return text;
}

void write_new_file(Storage& storage, const std::string& path, std::span<const std::byte> bytes, bool sync) {
  const auto file = storage.open(path, FileMode::create);
  write_fully(*file, 0, bytes);
  if (sync) file->sync();
  file->close();
}

void remove_if_present(Storage& storage, const std::string& path) {
  if (storage.status(path).kind != FileKind::absent) storage.remove(path);
}

std::optional<std::string> link_destination(Storage& storage, const std::string& path) {
  try {
    return storage.read_link(path);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found && error.code() != ErrorCode::unsupported) throw;
    return std::nullopt;
  }
}

std::string parent_of(const std::string& path) {
  const auto slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return slash == 0 ? "/" : path.substr(0, slash);
}

std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace idx
