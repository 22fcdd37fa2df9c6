/* A sorted linked list as a set. Taking the maximum of a list that was emptied follows NULL. */
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);
extern unsigned char __VERIFIER_nondet_uchar(void);

struct node {
  int key;
  struct node *next;
};

/* The link at which `key` is, or would be. */
static struct node **find(struct node **link, int key) {
  while (*link && (*link)->key < key) link = &(*link)->next;
  return link;
}

static int insert(struct node **head, int key) {
  struct node **link = find(head, key);
  if (*link && (*link)->key == key) return 0;
  struct node *node = malloc(sizeof *node);
  if (!node) exit(1);
  *node = (struct node){key, *link};
  *link = node;
  return 1;
}

static void erase(struct node **head, int key) {
  struct node **link = find(head, key);
  struct node *node = *link;
  if (!node || node->key != key) return;
  *link = node->next;
  free(node);
}

static int maximum(const struct node *node) {
  while (node->next) node = node->next;
  return node->key;
}

int main(void) {
  struct node *head = NULL;
  int inserted = 0, largest = 0;
  for (int i = 0; i < 12; i++) {
    unsigned char command = __VERIFIER_nondet_uchar();
    if (command == 'i') {
      inserted += insert(&head, __VERIFIER_nondet_int());
    } else if (command == 'e') {
      erase(&head, __VERIFIER_nondet_int());
    } else if (command == 'm') {
      if (inserted > 0) largest = maximum(head);
    } else {
      break;
    }
  }
  while (head) erase(&head, head->key);
  return largest > 0;
}
