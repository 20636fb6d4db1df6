/* `listener COMMAND...` is the least that a supervisor could do. It hears of each call that creates or
   removes a file, reads the path, and lets the call go on. It judges nothing, and is no boundary. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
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
static int listener;

static void *look_on(void *unused) {
  for (;;) {
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    char name[256], link[64], folder[256];
    struct iovec copy = {name, sizeof name}, original = {(void *)call.data.args[1], sizeof name};
    process_vm_readv(call.pid, &copy, 1, &original, 1, 0);
    snprintf(link, sizeof link, "/proc/%d/fd/%d", call.pid, (int)call.data.args[0]);
    readlink(link, folder, sizeof folder);
    struct seccomp_notif_resp answer = {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
  return unused;
}

int main(int count, char **words) {
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
  if (count < 2 || listener < 0) return 125;
  ioctl(listener, SET_FLAGS, 1);
  if (fork() == 0) return execvp(words[1], words + 1);
  pthread_t thread;
  pthread_create(&thread, NULL, look_on, NULL);
  int status;
  wait(&status);
  return status != 0;
}
