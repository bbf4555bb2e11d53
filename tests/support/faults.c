// Preloaded into cudamedic, to spoil its Nth call that writes. FAULT_AT is N, and FAULT is `fail`
// for that call alone, `full` for it and all later ones, or `kill`. It says when it has struck.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int is_spoilt(void) {
  static long calls;
  const char* fault = getenv("FAULT");
  if (fault == NULL || strcmp(program_invocation_short_name, "cudamedic") != 0) return 0;
  const long at = strtol(getenv("FAULT_AT"), NULL, 10);
  const long call = __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
  if (call < at || (call > at && strcmp(fault, "full") != 0)) return 0;
  fputs("struck\n", stderr);
  if (strcmp(fault, "kill") == 0) raise(SIGKILL);
  errno = ENOSPC;
  return 1;
}

#define SPOIL(type, name, parameters, arguments, applies) \
  type name parameters {                                  \
    if ((applies) && is_spoilt()) return -1;              \
    __typeof__(name)* real = dlsym(RTLD_NEXT, #name);     \
    return real arguments;                                \
  }

SPOIL(ssize_t, write, (int file, const void* bytes, size_t size), (file, bytes, size), file > 2)
SPOIL(int, fsync, (int file), (file), 1)
SPOIL(int, syncfs, (int file), (file), 1)
SPOIL(int, symlink, (const char* target, const char* name), (target, name), 1)
SPOIL(int, rename, (const char* name, const char* other), (name, other), 1)
SPOIL(int, fsetxattr, (int file, const char* name, const void* value, size_t size, int flags),
      (file, name, value, size, flags), 1)
SPOIL(int, fchmod, (int file, mode_t mode), (file, mode), 1)
SPOIL(int, fchmodat, (int at, const char* name, mode_t mode, int flags), (at, name, mode, flags), 1)
SPOIL(int, mkdir, (const char* name, mode_t mode), (name, mode), 1)
SPOIL(int, mkdirat, (int at, const char* name, mode_t mode), (at, name, mode), 1)
SPOIL(int, symlinkat, (const char* target, int at, const char* name), (target, at, name), 1)
SPOIL(int, unlinkat, (int at, const char* name, int flags), (at, name, flags), 1)
SPOIL(int, renameat, (int at, const char* name, int to, const char* other), (at, name, to, other),
      1)
SPOIL(pid_t, fork, (void), (), 1)
