/* The least that a supervisor could do. It hears of each call that creates or removes a file, and
   judges nothing.
   `listener look COMMAND...` reads the path and lets the call go on, which is no boundary.
   `listener make COMMAND...` also creates each file itself and hands it in, as a boundary must. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Older headers lack it. With 1, the caller and the listener take turns on one processor. */
#define SET_FLAGS _IOW('!', 4, __u64)

static struct sock_filter filter[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_unlinkat, 3, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_openat, 0, 3),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
    BPF_JUMP(BPF_JMP | BPF_JSET, O_CREAT, 0, 1),
    BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF),
    BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
};
static _Atomic int listener = -1;

/* Returns the file's number in the caller, or -1. */
static int make(const struct seccomp_notif *call, const char *link, const char *name) {
  /* The hand-over is quicker if this thread stays on the caller's processor. */
  static int last = -1;
  if (last != sched_getcpu()) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(last = sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
  }
  int folder = open(link, O_PATH);
  int file = openat(folder, name, call->data.args[2], call->data.args[3]);
  struct seccomp_notif_addfd addition = {.id = call->id, .srcfd = file};
  int number = file < 0 ? -1 : ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
  if (file >= 0) close(file);
  close(folder);
  return number;
}

static void *serve(void *way) {
  int makes = strcmp(way, "make") == 0;
  while (listener < 0) sched_yield();
  for (;;) {
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    char name[256], link[64], folder[256];
    struct iovec copy = {name, sizeof name}, original = {(void *)call.data.args[1], sizeof name};
    process_vm_readv(call.pid, &copy, 1, &original, 1, 0);
    int start = call.data.args[0];
    snprintf(link, sizeof link, start == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d", call.pid, start);
    struct seccomp_notif_resp answer = {.id = call.id};
    if (makes && call.data.nr == SYS_openat) {
      answer.val = make(&call, link, name);
      if (answer.val < 0) answer.error = -errno;
    } else {
      readlink(link, folder, sizeof folder);
      answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
  return way;
}

int main(int count, char **words) {
  if (count < 3) return 125;
  /* The thread comes before the filter, so that its own calls are not held up. */
  pthread_t thread;
  pthread_create(&thread, NULL, serve, words[1]);
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
  if (listener < 0) return 125;
  ioctl(listener, SET_FLAGS, 1);
  if (fork() == 0) return execvp(words[2], words + 2);
  int status;
  wait(&status);
  return status != 0;
}
