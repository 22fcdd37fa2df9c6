#ifndef LOCK_H
#define LOCK_H

int lock_opens(int key);
int lock_turns(int key);

#endif
