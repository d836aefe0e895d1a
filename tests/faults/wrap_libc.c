/* The C library's memory and files. */
#include "faults/injection.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* ---- Memory ---- */

static bool lacks_memory(const char *function) {
    if (!injection_strikes(function, MEMORY_CALL)) return false;
    errno = ENOMEM;
    return true;
}

static void *noted(const char *function, void *memory) {
    if (memory != MAP_FAILED) ledger_add(function, (uintptr_t)memory);
    return memory;
}

WRAP(malloc, void *, (size_t bytes)) {
    return lacks_memory("malloc") ? NULL : noted("malloc", real_malloc(bytes));
}

WRAP(calloc, void *, (size_t count, size_t size)) {
    return lacks_memory("calloc") ? NULL : noted("calloc", real_calloc(count, size));
}

WRAP(realloc, void *, (void *memory, size_t bytes)) {
    if (lacks_memory("realloc")) return NULL;
    ledger_remove((uintptr_t)memory);
    return noted("realloc", real_realloc(memory, bytes));
}

WRAP(strndup, char *, (const char *text, size_t length)) {
    return lacks_memory("strndup") ? NULL : noted("strndup", real_strndup(text, length));
}

WRAP(posix_memalign, int, (void **memory, size_t alignment, size_t bytes)) {
    int cause = lacks_memory("posix_memalign") ? ENOMEM : real_posix_memalign(memory, alignment, bytes);
    if (cause == 0) ledger_add("posix_memalign", (uintptr_t)*memory);
    return cause;
}

WRAP(free, void, (void *memory)) {
    ledger_remove((uintptr_t)memory);
    real_free(memory);
}

WRAP(mmap, void *, (void *hint, size_t bytes, int access, int flags, int descriptor, off_t offset)) {
    return lacks_memory("mmap") ? MAP_FAILED : noted("mmap", real_mmap(hint, bytes, access, flags, descriptor, offset));
}

WRAP(mremap, void *, (void *memory, size_t old_bytes, size_t bytes, int flags, ...)) {
    if (lacks_memory("mremap")) return MAP_FAILED;
    ledger_remove((uintptr_t)memory);
    return noted("mremap", real_mremap(memory, old_bytes, bytes, flags));
}

WRAP(munmap, int, (void *memory, size_t bytes)) {
    ledger_remove((uintptr_t)memory);
    return real_munmap(memory, bytes);
}

/* ---- Files ---- */

static bool disk_fails(const char *function) {
    if (!injection_strikes(function, FILE_CALL)) return false;
    errno = EIO;
    return true;
}

WRAP(open, int, (const char *path, int flags, ...)) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    int descriptor = disk_fails("open") ? -1 : real_open(path, flags, mode);
    if (descriptor >= 0) ledger_add("open", (uintptr_t)descriptor);
    return descriptor;
}

/* As on Linux, the descriptor is gone even if this fails. */
WRAP(close, int, (int descriptor)) {
    ledger_remove((uintptr_t)descriptor);
    int result = real_close(descriptor);
    return disk_fails("close") ? -1 : result;
}

WRAP(read, ssize_t, (int descriptor, void *data, size_t bytes)) {
    return disk_fails("read") ? -1 : real_read(descriptor, data, bytes);
}

WRAP(write, ssize_t, (int descriptor, const void *data, size_t bytes)) {
    return disk_fails("write") ? -1 : real_write(descriptor, data, bytes);
}

WRAP(posix_fallocate, int, (int descriptor, off_t offset, off_t bytes)) {
    return disk_fails("posix_fallocate") ? ENOSPC : real_posix_fallocate(descriptor, offset, bytes);
}

WRAP(fsync, int, (int descriptor)) {
    return disk_fails("fsync") ? -1 : real_fsync(descriptor);
}

WRAP(linkat, int, (int from_folder, const char *from, int to_folder, const char *to, int flags)) {
    return disk_fails("linkat") ? -1 : real_linkat(from_folder, from, to_folder, to, flags);
}

WRAP(rename, int, (const char *from, const char *to)) {
    return disk_fails("rename") ? -1 : real_rename(from, to);
}
