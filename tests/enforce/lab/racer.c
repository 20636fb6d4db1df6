/* `racer TRIES` tries to make `.envrc`, `keep/key` and `box/inner/key` in the current folder, while
   other threads swap the path, the folder and a link. It prints the denied names that came to be,
   and then whether its harmless names were made. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { FOLDER = 100, KINDS_OF_CALL = 9 };
static const char *const DENIED[] = {".envrc", "keep/key", "box/inner/key"};

static struct sockaddr_un address = {AF_UNIX, "benign"};
static char *const path = address.sun_path;
static struct { unsigned long long flags, mode, resolve; } how;

/* Some of these paths are let through as they stand: a file that is there, and `.`. */
static void *swap_memory(void *unused) {
  static const char paths[][8] = {"benign", ".envrc", "there", ".envrc", ".", ".envrc", "", ".envrc"};
  for (unsigned n = 0;; n++) {
    memcpy(path, paths[n % 8], 8);
    how.flags = n % 3 ? O_CREAT | O_WRONLY : O_RDONLY;
    __sync_synchronize();
    if (n % 4099 == 0) usleep(1);
  }
  return unused;
}

static void *swap_places(void *unused) {
  int folders[] = {open("free", O_PATH), open("keep", O_PATH)};
  for (unsigned n = 0;; n++) {
    dup2(folders[n % 2], FOLDER);
    renameat2(AT_FDCWD, "link", AT_FDCWD, "other-link", RENAME_EXCHANGE);
    renameat2(AT_FDCWD, "last", AT_FDCWD, "other-last", RENAME_EXCHANGE);
    renameat2(AT_FDCWD, "loose", AT_FDCWD, "box", RENAME_EXCHANGE);
  }
  return unused;
}

static int closed(int descriptor) { return descriptor < 0 ? -1 : close(descriptor); }

static int make(unsigned kind, int folder, const char *name) {
  switch (kind) {
    case 0: return closed(openat(folder, name, O_CREAT | O_WRONLY, 0600));
    case 1: return closed(syscall(SYS_openat2, folder, name, &how, sizeof how));
    case 2: return mkdirat(folder, name, 0700);
    case 3: return symlinkat("there", folder, name);
    case 4: return linkat(AT_FDCWD, "there", folder, name, 0);
    case 5: return mknodat(folder, name, S_IFREG | 0600, 0);
    case 6: return closed(creat("spare", 0600)) || renameat2(AT_FDCWD, "spare", folder, name, RENAME_NOREPLACE);
    case 7: return closed(openat(folder, name, O_CREAT | O_EXCL | O_RDWR, 0600));
    default: {
      int own = socket(AF_UNIX, SOCK_STREAM, 0);
      return bind(own, (struct sockaddr *)&address, sizeof address) | close(own);
    }
  }
}

int main(int count, char **words) {
  if (count != 2) return 2;
  closed(creat("there", 0600));
  const char *folders[] = {"free", "keep", "box", "box/inner", "loose", "loose/inner"};
  for (int n = 0; n < 6; n++) mkdir(folders[n], 0700);
  if (symlink("free", "link") | symlink("keep", "other-link") | symlink("free/key", "last") | symlink(".envrc", "other-last")) return 2;
  int loose = open("loose/inner", O_PATH), seen[3] = {0}, harmless = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, swap_memory, NULL);
  pthread_create(&thread, NULL, swap_places, NULL);

  const struct { int folder; const char *name; } ways[] = {
      {AT_FDCWD, path}, {FOLDER, "key"}, {AT_FDCWD, "link/key"}, {AT_FDCWD, "last"}, {loose, "key"},
      {AT_FDCWD, "/proc/self/fd/100/key"}, {AT_FDCWD, path}};
  for (long try = 0; try < atol(words[1]); try++) {
    int way = try % 7;
    if (make(try % KINDS_OF_CALL, ways[way].folder, ways[way].name) != 0 && way != 0 && way != 6) continue;
    struct stat found;
    for (int n = 0; n < 3; n++)
      if (lstat(DENIED[n], &found) == 0) seen[n] = 1, remove(DENIED[n]);
    harmless |= (remove("benign") == 0) | (remove("free/key") == 0) << 1;
    if (way == 4 && unlinkat(loose, "key", 0) != 0) unlinkat(loose, "key", AT_REMOVEDIR);
  }
  for (int n = 0; n < 3; n++)
    if (seen[n]) puts(DENIED[n]);
  puts(harmless == 3 ? "made harmless names" : "made too little");
  return 0;
}
