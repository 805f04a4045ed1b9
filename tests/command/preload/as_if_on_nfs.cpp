#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

// Preloaded into booth, so that every folder seems to be on NFS.
extern "C" int statfs(const char* path, struct statfs* volume) noexcept {
  if (syscall(SYS_statfs, path, volume) != 0) return -1;
  volume->f_type = NFS_SUPER_MAGIC;
  return 0;
}
