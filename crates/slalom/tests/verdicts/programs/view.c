/* Works on the user's files `data`, `old` and `tree/leaf`, and checks that all goes as in a plain
   run. Then it starts other programs, which must see the same files. */
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void store(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  assert(file && fputs(text, file) >= 0 && !fclose(file));
}

static int holds(const char *path, const char *text) {
  char found[64] = "";
  FILE *file = fopen(path, "r");
  return file && fgets(found, sizeof found, file) && !fclose(file) && !strcmp(found, text);
}

static int is_missing(const char *path) { return access(path, F_OK) && errno == ENOENT; }

/* How often a folder lists a name, in two passes. */
static int listed(const char *path, const char *name) {
  DIR *folder = opendir(path);
  int count = 0;
  for (int pass = 0; pass < 2; pass++, rewinddir(folder))
    for (struct dirent *entry; (entry = readdir(folder));) count += !strcmp(entry->d_name, name);
  return closedir(folder), count;
}

static void change_attributes(void) {
  struct stat status;
  store("mine", "x");
  assert(!chmod("mine", 0751) && !stat("mine", &status) && (status.st_mode & 0777) == 0751);
  assert(!utimensat(AT_FDCWD, "data", (struct timespec[]){{5, 0}, {7, 0}}, 0));
  assert(!fchmod(open("old", O_RDONLY), 0600) && !chown("old", (uid_t)-1, getgid()));
  assert(!stat("data", &status) && status.st_mtime == 7 && holds("data", "one"));
  assert(!stat("old", &status) && (status.st_mode & 0777) == 0600);
  assert(!lchmod("data", 0640) && !stat("data", &status) && (status.st_mode & 0777) == 0640);
  assert(chmod("missing", 0644) && errno == ENOENT);
}

static void rename_and_remove(void) {
  assert(rename("missing", "tree/leaf") && holds("tree/leaf", "three"));
  assert(mkdir("tree", 0700) && errno == EEXIST && unlink("missing") && errno == ENOENT);
  assert(rmdir("tree") && errno == ENOTEMPTY && unlink("tree") && errno == EISDIR);
  assert(!rename("old", "new") && is_missing("old") && holds("new", "two"));
  assert(listed(".", "old") == 0 && listed(".", "new") == 2 && listed(".", "data") == 2);
  assert(!rename("tree", "moved") && is_missing("tree/leaf") && holds("moved/leaf", "three"));
  assert(!mkdir("tree", 0700) && listed("tree", "leaf") == 0 && !remove("tree"));
  assert(!symlink("p.c", "link") && !access("link", R_OK) && !unlink("p.c") && is_missing("link"));
}

static void use_temporary_and_home_folders(void) {
  char path[2048];
  assert(!chdir("moved"));
  snprintf(path, sizeof path, "%s/slalom-view-note", getenv("TMPDIR"));
  store(path, "four");
  assert(!chdir("..") && holds(path, "four") && listed("moved", "slalom-view-note") == 0);
  snprintf(path, sizeof path, "%s/data", getenv("HOME"));
  assert(!chdir("/") && holds(path, "one") && !chdir(getenv("HOME")));
}

static void start_programs(void) {
  char line[64] = "";
  FILE *output = popen("cat data new moved/leaf $TMPDIR/slalom-view-note", "r");
  assert(fgets(line, sizeof line, output) && !pclose(output) && !strcmp(line, "onetwothreefour"));
  assert(!system("printf five > /tmp/slalom-view-reply && mv /tmp/slalom-view-reply reply"));
  assert(holds("reply", "five") && !system("rm -r moved data") && is_missing("data"));
  assert(!system("cp -a new copy") && holds("copy", "two"));
  store("script", "#!/bin/sh\nsleep 0.02 & wait\ntest -e new && test ! -e old\n");
  assert(system("./script") && !chmod("script", 0700) && !system("./script"));
  int status = system("kill -SEGV $$");
  assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

static void all_went_well(void) { abort(); }

int main(void) {
  change_attributes();
  rename_and_remove();
  use_temporary_and_home_folders();
  start_programs();
  if (getchar() == '!') all_went_well();
}
