/* Keeps a ledger from commands on its standard input. The average of no entries divides by zero.

   slalom run examples/ledger.c --input stdin */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIMIT = 1000 };

int main(void) {
  long total = 0, entries = 0;
  char line[80];
  while (fgets(line, sizeof line, stdin)) {
    if (strncmp(line, "add ", 4) == 0) {
      long amount = strtol(line + 4, NULL, 10);
      if (amount < -LIMIT || amount > LIMIT) {
        puts("that is too much");
        continue;
      }
      total += amount;
      entries++;
    } else if (strcmp(line, "average\n") == 0) {
      printf("%ld\n", total / entries);
    } else if (strcmp(line, "quit\n") == 0) {
      break;
    } else if (line[0] != '#') {
      puts("say add AMOUNT, average or quit");
    }
  }
  return total < 0;
}
