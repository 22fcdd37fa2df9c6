CFLAGS = -O2 -Wall -Werror -D_FORTIFY_SOURCE=2 -DKEY=4242 -MD
VPATH = src

lock: main.o liblock.a
	$(CC) -o $@ main.o -L. -llock -Wl,--gc-sections

liblock.a: opens.o turns.o unused.o
	$(AR) rcs $@ $^
