/* A fan controller, as firmware has them. */
#ifndef FAN_H
#define FAN_H

typedef enum { FAN_OFF, FAN_ON, FAN_FAULT } fan_state;

/* The fan starts at this many degrees. */
extern int fan_limit;

/* Called once a second. */
fan_state fan_update(void);

#endif
