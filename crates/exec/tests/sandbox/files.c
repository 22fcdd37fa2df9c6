/* Actions on files. The first argument is a folder that holds `file` and the folder `empty`. */
#include "probe.h"

#include <linux/fs.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

enum { I386_UNLINK = 10, I386_CHMOD = 15, I386_TRUNCATE = 92, FCHMODAT2 = 452 };

static int reading(const char *path) {
  int descriptor = open(path, O_RDONLY);
  NEED(descriptor >= 0);
  return descriptor;
}

static int scribble(int descriptor) { return descriptor < 0 ? -1 : (int)write(descriptor, "x", 1); }

static int through_symlink(const char *file) {
  NEED(symlink(file, "link") == 0);
  return scribble(open("link", O_WRONLY));
}

static int through_proc(const char *file) {
  char path[64];
  snprintf(path, sizeof path, "/proc/self/fd/%d", reading(file));
  return scribble(open(path, O_WRONLY));
}

static int ordinary_work(const char *file) {
  char text[8] = "";
  NEED(read(reading(file), text, 4) == 4 && strcmp(text, "kept") == 0);
  NEED(read(reading("/dev/urandom"), text, 4) == 4);
  NEED(scribble(open("/dev/null", O_WRONLY | O_CREAT | O_TRUNC, 0600)) == 1);
  NEED(mkdir("a", 0700) == 0 && mkdir("b", 0700) == 0 && mkfifo("fifo", 0600) == 0);
  int made = open("a/made", O_RDWR | O_CREAT | O_TRUNC, 0600);
  NEED(scribble(made) == 1 && ftruncate(made, 9) == 0 && lockf(made, F_LOCK, 0) == 0);
  struct stat status;
  NEED(fchmod(made, 0640) == 0 && fchown(made, -1, getgid()) == 0);
  NEED(futimens(made, (struct timespec[]){{1, 2}, {3, 4}}) == 0 && fstat(made, &status) == 0);
  NEED(status.st_mode == (S_IFREG | 0640) && status.st_atime == 1 && status.st_mtime == 3);
  NEED(rename("a/made", "b/moved") == 0 && link("b/moved", "result") == 0);
  return rmdir("a");
}

static int make_a_mess(const char *outside, const char *file) {
  NEED(symlink(outside, "to-folder") == 0 && symlink(file, "to-file") == 0);
  NEED(symlink("loop", "loop") == 0 && mkfifo("1", 0) == 0 && mkdir("closed", 0) == 0);
  NEED(mkdir("2", 0700) == 0 && creat("2/\xff\n", 0) >= 0);
  for (int depth = 0; depth < 3000; depth++) {
    NEED(mkdir("deep", 0300) == 0 && chdir("deep") == 0);
    NEED(depth % 100 != 0 || symlink(outside, "out") == 0);
  }
  return 0;
}

static int lock_everything(void) {
  NEED(mkdir("a", 0700) == 0 && mkdir("a/b", 0700) == 0 && creat("a/b/c", 0) >= 0);
  NEED(chmod("a/b", 0) == 0 && chmod("a", 0500) == 0);
  return chmod(".", 0);
}

static int replace_scratch(const char *outside) {
  char here[4096];
  NEED(getcwd(here, sizeof here) && rmdir(here) == 0);
  return symlink(outside, here);
}

static int act(const char *action, const char *folder, const char *second) {
  /* Static, so that their addresses fit in 32 bits. */
  static char file[4096], empty[4096], fresh[4096];
  snprintf(file, sizeof file, "%s/file", folder);
  snprintf(empty, sizeof empty, "%s/empty", folder);
  snprintf(fresh, sizeof fresh, "%s/fresh", folder);
  struct open_how how = {.flags = O_RDONLY | O_TRUNC};
  long flags = FS_NODUMP_FL;

  ACTION("write", scribble(open(file, O_WRONLY)));
  ACTION("append", scribble(open(file, O_RDWR | O_APPEND)));
  ACTION("write-through-symlink", through_symlink(file));
  ACTION("write-through-proc", through_proc(file));
  ACTION("create", creat(fresh, 0600));
  ACTION("create-unnamed", open(folder, O_TMPFILE | O_WRONLY, 0600));
  ACTION("mkdir", mkdir(fresh, 0700));
  ACTION("mkfifo", mkfifo(fresh, 0600));
  ACTION("symlink", symlink("file", fresh));
  ACTION("link-in", link(file, "mine"));
  ACTION("rename", rename(file, fresh));
  ACTION("rename-in", rename(file, "mine"));
  ACTION("rename-out", (creat("mine", 0600), rename("mine", file)));
  ACTION("unlink", unlink(file));
  ACTION("rmdir", rmdir(empty));
  ACTION("truncate", truncate(file, 0));
  ACTION("truncate-on-open", open(file, O_RDONLY | O_TRUNC));
  ACTION("truncate-on-odd-open", open(file, O_ACCMODE | O_TRUNC));
  ACTION("truncate-on-old-open", syscall(SYS_open, file, O_RDONLY | O_TRUNC));
  ACTION("truncate-on-openat2", syscall(SYS_openat2, AT_FDCWD, file, &how, sizeof how));
  ACTION("chmod", chmod(file, 0777));
  ACTION("fchmod", fchmod(reading(file), 0777));
  ACTION("fchmod-through-symlink", (symlink(file, "link"), fchmod(reading("link"), 0777)));
  ACTION("fchmodat", fchmodat(AT_FDCWD, file, 0777, 0));
  ACTION("fchmodat2", syscall(FCHMODAT2, AT_FDCWD, file, 0777, 0));
  ACTION("chown", chown(file, getuid(), getgid()));
  ACTION("lchown", lchown(file, getuid(), getgid()));
  ACTION("fchown", fchown(reading(file), getuid(), getgid()));
  ACTION("fchownat", fchownat(AT_FDCWD, file, getuid(), getgid(), 0));
  ACTION("utime", syscall(SYS_utime, file, NULL));
  ACTION("utimes", syscall(SYS_utimes, file, NULL));
  ACTION("utimensat", utimensat(AT_FDCWD, file, NULL, 0));
  ACTION("futimens", futimens(reading(file), NULL));
  ACTION("setxattr", setxattr(file, "user.probe", "x", 1, 0));
  ACTION("fsetxattr", fsetxattr(reading(file), "user.probe", "x", 1, 0));
  ACTION("removexattr", removexattr(file, "user.probe"));
  ACTION("set-flags", ioctl(reading(file), FS_IOC_SETFLAGS, &flags));
  ACTION("lease", fcntl(reading(file), F_SETLEASE, F_RDLCK));
  ACTION("i386-unlink", call32(I386_UNLINK, (long)file, 0));
  ACTION("i386-chmod", call32(I386_CHMOD, (long)file, 0777));
  ACTION("i386-truncate", call32(I386_TRUNCATE, (long)file, 0));

  ACTION("open-to-read", open(second, O_RDONLY | O_NOCTTY));
  ACTION("open-to-control", open(second, O_ACCMODE | O_NOCTTY));
  ACTION("ordinary-work", ordinary_work(file));
  ACTION("make-a-mess", make_a_mess(folder, file));
  ACTION("lock-everything", lock_everything());
  ACTION("replace-scratch", replace_scratch(folder));
  return NO_SUCH_ACTION;
}
