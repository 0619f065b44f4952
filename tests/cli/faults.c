/* faults.c - a preload library that injects a fault into the Nth call of one kind.
 *
 *   FAULT_KIND   write, sync, rename (and every other directory modification) or alloc
 *   FAULT_AT     N, 1-based
 *   FAULT_MODE   once, always (call N and all later calls), kill or stop
 *   FAULT_PATH   if set, only calls on a path that contains this substring are counted
 *   FAULT_COUNT  path of an 8-byte file that stores the call count */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *kind;
static const char *mode;
static const char *path_filter;
static uint64_t failing_call;
static _Atomic uint64_t *calls;

[[gnu::constructor]] static void init_faults(void)
{
    const char *number = getenv("FAULT_AT");
    const char *counter = getenv("FAULT_COUNT");
    mode = getenv("FAULT_MODE");
    path_filter = getenv("FAULT_PATH");
    int fd = counter ? open(counter, O_RDWR) : -1;
    if (!number || !mode || fd < 0)
        abort();
    failing_call = strtoull(number, nullptr, 10);
    calls = mmap(nullptr, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    kind = getenv("FAULT_KIND");
}

static bool should_fail(const char *call_kind, const char *path, int number)
{
    if (!kind || strcmp(kind, call_kind) != 0 || (path_filter && !strstr(path, path_filter)))
        return false;
    uint64_t count = ++*calls;
    if (count < failing_call || (count > failing_call && strcmp(mode, "always") != 0))
        return false;
    if (strcmp(mode, "kill") == 0 || strcmp(mode, "stop") == 0) {
        raise(mode[0] == 'k' ? SIGKILL : SIGSTOP);
        return false;
    }
    errno = number;
    return true;
}

static bool should_fail_on_fd(const char *call_kind, int fd, int number)
{
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return fd > STDERR_FILENO && readlink(link, path, sizeof path - 1) > 0 && path[0] == '/' &&
           should_fail(call_kind, path, number);
}

/* Defines `name`, which returns -1 if `failure` is true and otherwise calls libc's `name`. */
#define WRAP(type, name, parameters, arguments, failure) \
    type name parameters                                 \
    {                                                    \
        typeof(name) *real;                              \
        if (failure)                                     \
            return -1;                                   \
        *(void **)&real = dlsym(RTLD_NEXT, #name);       \
        return real arguments;                           \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
WRAP(ssize_t, write, (int fd, const void *bytes, size_t size), (fd, bytes, size),
     should_fail_on_fd("write", fd, ENOSPC))
WRAP(ssize_t, pwrite, (int fd, const void *bytes, size_t size, off_t offset),
     (fd, bytes, size, offset), should_fail_on_fd("write", fd, ENOSPC))
WRAP(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off64_t offset),
     (fd, bytes, size, offset), should_fail_on_fd("write", fd, ENOSPC))
WRAP(int, ftruncate64, (int fd, off64_t size), (fd, size), should_fail_on_fd("write", fd, EIO))
WRAP(int, fsync, (int fd), (fd), should_fail_on_fd("sync", fd, EIO))
WRAP(int, fdatasync, (int fd), (fd), should_fail_on_fd("sync", fd, EIO))
WRAP(int, rename, (const char *from, const char *to), (from, to), should_fail("rename", to, EIO))
WRAP(int, symlink, (const char *to, const char *path), (to, path),
     should_fail("rename", path, ENOSPC) || should_fail("symlink", path, EPERM))
WRAP(int, link, (const char *from, const char *to), (from, to),
     should_fail("rename", to, ENOSPC) || should_fail("link", to, EPERM))
WRAP(int, mkdir, (const char *path, mode_t bits), (path, bits), should_fail("rename", path, ENOSPC))
WRAP(int, unlink, (const char *path), (path), should_fail("rename", path, EIO))
WRAP(int, remove, (const char *path), (path), should_fail("rename", path, EIO))

/* A sanitizer has its own allocator, which must not be overridden. */
#ifndef FAULTS_SANITIZED
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void *malloc(size_t size)
{
    return should_fail("alloc", "", ENOMEM) ? nullptr : __libc_malloc(size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return should_fail("alloc", "", ENOMEM) ? nullptr : __libc_memalign(alignment, size);
}

void *calloc(size_t count, size_t size)
{
    return should_fail("alloc", "", ENOMEM) ? nullptr : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return should_fail("alloc", "", ENOMEM) ? nullptr : __libc_realloc(block, size);
}
#endif
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
